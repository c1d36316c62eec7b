"""A fitted classifier of any mode: its rows, their ids, and the voter that was chosen for them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.following import add_rows, remove_rows, without_lost_categories
from mfsknn.models.mode import Fit, Mode
from mfsknn.models.register import Register, row_names
from mfsknn.models.settings import Settings, UnsavedSplits
from mfsknn.models.stream import FEWEST_TO_SETTLE, SETTLES_AT, Stream, is_enough, still_settling
from mfsknn.search import Space
from mfsknn.table.labels import check_classes, encode_labels, merge_classes
from mfsknn.table.scaling import Scaling, column_extremes
from mfsknn.table.schema import Schema
from mfsknn.tuning.poll import Poll, Voters, class_weights
from mfsknn.tuning.scoring import SCORINGS
from mfsknn.tuning.tuner import Tuner

_ONLY = np.zeros(1, np.int64)


@dataclass(eq=False)
class Model:
    """Any number of threads may predict at once; an update needs the model to itself."""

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

    @classmethod
    def train(
        cls,
        mode: Mode,
        settings: Settings,
        table: Any,
        labels: Any,
        *,
        groups: Any = None,
        names: Any = None,
        classes: Any = None,
        streaming: bool = False,
    ) -> "Model":
        """`classes` are expected besides those in `labels`. With `streaming`, these rows are only the first."""
        schema, values = Schema.fit(table, settings.categorical_features)
        total = len(values)
        known, codes = _encode_classes(labels, total, None, classes)
        newest = slice(max(0, total - (settings.window or total)), None)
        values, codes = values[newest], codes[newest]
        groups = None if groups is None else encode_labels(groups, total, "groups")[1]
        register = Register(np.arange(total), total, row_names(names, total), groups)
        if newest.start:
            register = register.select(np.arange(total)[newest])
            groups = None if groups is None else np.unique(groups[newest], return_inverse=True)[1]
        space = Space.fitted(
            values.copy() if newest.start else values, codes, len(known), schema.categorical, settings.scale
        )
        # Groups and listed splits describe these rows only, so tuning can't be repeated on later ones.
        repeatable = groups is None and (isinstance(settings.cv, str) or not np.iterable(settings.cv))
        stream = None
        if repeatable and (streaming or not is_enough(space.class_counts, FEWEST_TO_SETTLE, settings.window)):
            stream = Stream(None, 0).refitted(space.class_counts, total, settings.window)
        seed, provisional = settings.seed(mode.is_random), streaming and stream is not None
        fit = _tune(mode, settings, seed, known, space, groups, provisional)
        if newest.start:
            schema = without_lost_categories(schema, fit.voter, space.values)
        return cls(mode, settings, seed, schema, known, space, fit, register, stream)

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
        return _poll(self.settings, self.classes, self.space, labels_only)

    def run_with(self, **options: Any) -> None:
        """Change settings that change no answer: those in RUN_OPTIONS."""
        if any(getattr(self.settings, name) is not value for name, value in options.items()):
            self.settings = replace(self.settings, **options)

    def named_path(self) -> list[dict[str, Any]]:
        return [
            step | {"name": None if step["column"] is None else self.schema.name_of(step["column"])}
            for step in self.fit.path
        ]

    def encode(self, table: Any) -> Array:
        """Rows to predict."""
        return self.schema.encode(self._spelled(table), self.space.scaling.blank)

    def _spelled(self, table: Any) -> Any:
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

    def add(self, table: Any, labels: Any, *, names: Any = None, classes: Any = None) -> Array:
        """Add rows, and drop those that leave the window. Returns the new ids. After an error nothing has changed."""
        schema, values = self.schema.extended(self._spelled(table), self.space.scaling.blank)
        first, count, window = self.next_id, len(values), self.settings.window
        known, codes = _encode_classes(labels, count, self.classes, classes)
        names = row_names(names, count)
        stream = self.stream
        if stream is not None:
            class_counts = np.bincount(codes, minlength=len(known))
            class_counts[np.searchsorted(known, self.classes)] += self.space.class_counts
            stream = stream.meeting(class_counts, first)
        refitting = stream is not None and stream.refit_at is not None and first + count >= stream.refit_at

        if refitting or known is not self.classes or self._changes_scaling(schema, values):
            self.settings.wanted_shares(known)  # raises if a new class has no share
            space, register = self._rebuilt(schema, known, values, codes, names, refitting)
            if refitting and stream is not None:
                stream = stream.refitted(space.class_counts, register.next_id, window)
                self.fit = _tune(self.mode, self.settings, self.seed, known, space, None, provisional=True)
            self.schema = without_lost_categories(schema, self.fit.voter, space.values)
            self.settling = (
                {} if refitting else still_settling(self.settling, self.space.scaling, space.scaling, values)
            )
            self.classes, self.space, self.register = known, space, register
        else:
            add_rows(self.space, self.fit.voter, values, codes)
            self.register.add(count, names)
            self.schema = schema
            if window is not None and self.space.count > window:
                self._drop(self.register.oldest(self.space.count - window))
        self.stream = stream
        return np.arange(first, first + count)

    def _rebuilt(
        self, schema: Schema, classes: Array, values: Array, codes: Array, names: Array | None, rescaling: bool
    ) -> tuple[Space, Register]:
        """A new table of the rows held and these, oldest first: for the rare update that changes codes or scaling."""
        settling = [column for column in self.settling if not np.isnan(values[:, column]).all()]
        register = self.register.select(np.arange(self.space.count))
        register.add(len(values), names)
        staying = np.argsort(register.ids)[-(self.settings.window or len(register.ids)) :]
        values = np.concatenate([self.space.values, values])[staying]
        codes = np.concatenate([np.searchsorted(classes, self.classes)[self.space.labels], codes])[staying]
        scaling = Scaling.fit(values, schema.categorical, self.settings.scale, column_extremes(values))
        scaling = scaling if rescaling else self.space.scaling.completed_by(scaling, settling)
        return Space(values, codes, len(classes), scaling), register.select(staying)

    def _changes_scaling(self, schema: Schema, values: Array) -> bool:
        """Whether these rows give a column its kind, its first value, its first second value, or one that it awaits."""
        if len(schema.categories) > len(self.schema.categories) or not np.isnan(values[:, list(self.settling)]).all():
            return True
        scaling = self.space.scaling
        waiting = np.flatnonzero(scaling.blank | (scaling.factors == 0))
        if len(waiting) == 0 or len(values) == 0:
            return False
        arriving, known = column_extremes(values[:, waiting]), self.space.extremes[:, waiting]
        differs = (arriving[0] < known[1]) | (arriving[1] > known[0])
        fills = ~np.isnan(arriving[0]) & np.isnan(known[0])
        return bool((differs | fills).any())

    def remove(self, ids: Any) -> None:
        """Drop the rows with these ids: all of them, or none if one is unknown."""
        rows = self.register.find(ids)
        if len(rows):
            self._drop(rows)

    def _drop(self, rows: Array) -> None:
        removed, voter = self.space.values[rows], self.fit.voter
        self.register.remove(len(rows), *remove_rows(self.space, voter, rows))
        self.schema = without_lost_categories(self.schema, voter, self.space.values, removed)


def _encode_classes(labels: Any, rows: int, known: Array | None, expected: Any) -> tuple[Array, Array]:
    """All classes (`known` itself if none is new), and the codes of `labels` among them."""
    distinct, codes = encode_labels(labels, rows)
    check_classes(distinct)
    classes = distinct if known is None else merge_classes(known, distinct)
    if expected is not None:
        classes = merge_classes(classes, np.unique(expected))
    return classes, codes if classes is distinct else np.searchsorted(classes, distinct)[codes]


def _poll(settings: Settings, classes: Array, space: Space, labels_only: bool = False) -> Poll:
    weights = class_weights(settings.wanted_shares(classes), space.class_counts)
    return Poll(settings.engine, space, weights, labels_only, bool(settings.verbose), settings.client)


def _tune(
    mode: Mode, settings: Settings, seed: int, classes: Array, space: Space, groups: Array | None, provisional: bool
) -> Fit:
    if provisional and (space.count < SETTLES_AT or isinstance(settings.cv, UnsavedSplits)):
        settings = replace(settings, cv="race")  # it needs neither a splitter nor enough rows for folds
    poll, wanted = _poll(settings, classes, space), settings.wanted_shares(classes)
    tuner = Tuner(poll, settings.cv, SCORINGS[settings.scoring], settings.scale, wanted, groups, seed)
    fit = mode.fit(tuner, settings.metrics, provisional)
    space.forget_trees()  # the losers' would fill the budget
    return fit
