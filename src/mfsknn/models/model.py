"""A fitted classifier of any mode: its rows, their ids, and the voter that was chosen for them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.mode import Fit, Mode
from mfsknn.models.register import Register
from mfsknn.models.settings import Settings
from mfsknn.models.stream import Stream
from mfsknn.search import Space
from mfsknn.table.schema import Schema
from mfsknn.tuning.poll import Poll, Voters
from mfsknn.tuning.scoring import SCORE_NAMES, SCORINGS

_ONLY = np.zeros(1, np.int64)


@dataclass(eq=False)
class Model:
    """Made by `training` and changed by `updating`. Any number of threads may predict at once."""

    mode: Mode
    settings: Settings
    seed: int
    schema: Schema
    classes: Array
    space: Space
    fit: Fit
    register: Register
    stream: Stream | None = None  # None if scaling and tuning stay as fitted, whatever rows come
    layout: dict[str, Any] | None = None  # how the training file was read, as JSON
    # Columns that first varied after the fit, and how many more values each needs before its scale is settled.
    settling: dict[int, int] = field(default_factory=dict)
    importances: Array | None = None  # once measured, until the rows change

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"schema": self.schema.without_unused(self.space.values)}

    @property
    def ids(self) -> Array:
        """By row of `space`, whose order removals change."""
        return self.register.ids

    @property
    def names(self) -> Array | None:
        """By row of `space`: what the user calls it, as text or None."""
        return self.register.names

    @property
    def next_id(self) -> int:
        return self.register.next_id

    def poll(self, labels_only: bool = False) -> Poll:
        if self.space.count == 0:
            raise ValueError("The model has no rows left. Add some before predicting.")
        return self.settings.poll(self.classes, self.space, labels_only)

    def run_with(self, **options: Any) -> None:
        """Change settings that change no answer: those in RUN_OPTIONS."""
        if any(getattr(self.settings, name) is not value for name, value in options.items()):
            self.settings = replace(self.settings, **options)

    def named_choices(self) -> dict[str, Any]:
        """The parameters in force, with selected columns by name."""
        chosen = dict(self.fit.chosen)
        if "columns" in chosen:
            chosen["columns"] = [self.schema.name_of(column) for column in chosen["columns"]]
        return chosen

    @property
    def scoring(self) -> str:
        """What tuning maximised, as the keyword has it."""
        scoring = SCORINGS[self.mode.own_scoring or self.settings.scoring]
        return "balanced_accuracy" if scoring == "accuracy" and isinstance(self.settings.class_prior, str) else scoring

    @property
    def score_name(self) -> str:
        """The same in words. It ends in "accuracy" just if the score is a share of rows."""
        is_weighted = self.scoring == "accuracy" and self.settings.class_prior is not None
        return "class-weighted accuracy" if is_weighted else SCORE_NAMES[self.scoring]

    def named_path(self) -> list[dict[str, Any]]:
        return [
            step | {"name": None if step["column"] is None else self.schema.name_of(step["column"])}
            for step in self.fit.path
        ]

    def encode(self, table: Any) -> Array:
        """Rows to predict."""
        return self.schema.encode(self.spelled(table), self.space.scaling.blank, self.settings.threads)

    def spelled(self, table: Any) -> Any:
        """With its categories as the training rows spelled them."""
        return table if self.layout is None else self.schema.as_read_from_a_file(table)

    def _answers(self, values: Array, labels_only: bool) -> Iterator[tuple[slice, Array]]:
        return self.poll(labels_only).ask(Voters([self.fit.voter]), _ONLY, values, None, "Predicting")

    def predict_proba(self, table: Any) -> Array:
        values = self.encode(table)
        probabilities = np.empty((len(values), len(self.classes)))
        for block, answer in self._answers(values, labels_only=False):
            probabilities[block] = answer[0]
        return probabilities

    def predict(self, table: Any) -> Array:
        values = self.encode(table)
        winners = np.empty(len(values), np.int64)
        for block, answer in self._answers(values, labels_only=True):
            winners[block] = answer[0].argmax(axis=1)
        return self.classes[winners]
