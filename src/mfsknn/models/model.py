"""A fitted classifier of any mode: its rows, their ids, and the voter that was chosen for them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mfsknn.models.mode import Fit, Mode
from mfsknn.models.settings import Settings
from mfsknn.search import Array, Space
from mfsknn.table.labels import check_classes, encode_labels, merge_classes
from mfsknn.table.scaling import Scaling, column_extremes
from mfsknn.table.schema import Schema
from mfsknn.tuning.poll import Poll, Voters, class_weights
from mfsknn.tuning.scoring import SCORINGS
from mfsknn.tuning.tuner import Tuner

FEWEST_TO_SETTLE = 20  # a fit on fewer rows is the start of a stream
STREAM_SETTLES_AT = 500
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
    ids: Array  # by row of `space`, whose order removals change
    next_id: int
    # The `next_id` at which scaling and tuning are done again; None once they are settled.
    refit_at: int | None = None
    names: Array | None = None  # by row: what the user calls it, as text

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
        if groups is not None:
            groups = np.unique(encode_labels(groups, total, "groups")[1][newest], return_inverse=True)[1]
        space = Space.fitted(
            values.copy() if newest.start else values, codes, len(known), schema.categorical, settings.scale
        )
        # Groups and listed splits describe these rows only, so tuning can't be repeated on later ones.
        repeatable = groups is None and (isinstance(settings.cv, str) or not np.iterable(settings.cv))
        refit_at = _next_refit(space, settings, total, streaming) if repeatable else None
        seed = settings.seed(mode.is_random)
        fit = _tune(mode, settings, seed, known, space, groups, provisional=streaming and refit_at is not None)
        row_names = None if names is None else _row_names(names, total)[newest]
        return cls(
            mode, settings, seed, schema, known, space, fit, np.arange(total)[newest], total, refit_at, row_names
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"schema": self.schema.without_unused(self.space.values)}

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

    def _answers(self, values: Array, labels_only: bool) -> Iterator[tuple[slice, Array]]:
        return self.poll(labels_only).ask(Voters([self.fit.voter]), _ONLY, values, None, "Predicting")

    def predict_proba(self, table: Any) -> Array:
        values = self.schema.encode(table)
        probabilities = np.empty((len(values), len(self.classes)))
        for block, answer in self._answers(values, labels_only=False):
            probabilities[block] = answer[0]
        return probabilities

    def predict(self, table: Any) -> Array:
        values = self.schema.encode(table)
        winners = np.empty(len(values), np.int64)
        for block, answer in self._answers(values, labels_only=True):
            winners[block] = answer[0].argmax(axis=1)
        return self.classes[winners]

    def add(self, table: Any, labels: Any, *, names: Any = None, classes: Any = None) -> Array:
        """Add rows, and drop those that leave the window. Returns the new ids. After an error nothing has changed."""
        schema, values = self.schema.extended(table, self.space.scaling.blank)
        count = len(values)
        known, codes = _encode_classes(labels, count, self.classes, classes)
        self.settings.wanted_shares(known)
        new_ids, next_id = np.arange(self.next_id, self.next_id + count), self.next_id + count
        ids, row_names = np.concatenate([self.ids, new_ids]), None
        if names is not None or self.names is not None:
            row_names = np.concatenate([_row_names(self.names, len(self.ids)), _row_names(names, count)])
        excess = len(ids) - (self.settings.window or len(ids))
        leaving = np.argpartition(ids, excess - 1)[:excess] if excess > 0 else np.empty(0, np.int64)
        refitting = self.refit_at is not None and next_id >= self.refit_at

        if refitting or known is not self.classes or self._first_varies(schema, values):
            staying = np.delete(np.arange(len(ids)), leaving)
            staying = staying[np.argsort(ids[staying])]
            values = np.concatenate([self.space.values, values])[staying]
            codes = np.concatenate([np.searchsorted(known, self.classes)[self.space.labels], codes])[staying]
            scaling = Scaling.fit(values, schema.categorical, self.settings.scale, column_extremes(values))
            space = Space(values, codes, len(known), scaling if refitting else self.space.scaling.completed_by(scaling))
            if refitting:
                refit_at = _next_refit(space, self.settings, next_id, streaming=True)
                self.fit = _tune(self.mode, self.settings, self.seed, known, space, None, provisional=True)
                self.refit_at = refit_at
            self.space, self.ids = space, ids[staying]
            self.names = None if row_names is None else row_names[staying]
        else:
            self.space.add(values, codes)
            self.ids, self.names = ids, row_names
            if len(leaving):
                self._drop(leaving)
        self.schema, self.classes, self.next_id = schema, known, next_id
        return new_ids

    def _first_varies(self, schema: Schema, values: Array) -> bool:
        """Whether these rows give a column its kind, its first value, or its first second value."""
        scaling = self.space.scaling
        waiting = np.flatnonzero(scaling.blank | (scaling.factors == 0))
        if len(waiting) == 0 or len(values) == 0:
            return False
        arriving, known = column_extremes(values[:, waiting]), self.space.extremes[:, waiting]
        differs = (arriving[0] < known[1]) | (arriving[1] > known[0])
        fills = ~np.isnan(arriving[0]) & np.isnan(known[0])
        return bool((differs | fills).any()) or schema.categories.keys() != self.schema.categories.keys()

    def remove(self, ids: Any) -> None:
        wanted = np.unique(np.asarray(list(ids) if isinstance(ids, set | frozenset | Iterator) else ids))
        if wanted.size == 0:
            return
        if wanted.dtype.kind not in "iu":
            raise ValueError(f"Row ids are whole numbers, not {wanted.tolist()[0]!r}.")
        rows = np.flatnonzero(self.ids == wanted[0] if len(wanted) == 1 else np.isin(self.ids, wanted))
        if len(rows) < len(wanted):
            unknown = np.setdiff1d(wanted, self.ids)[:10].tolist()
            raise ValueError(f"The model has no row with id {', '.join(map(str, unknown))}. Nothing was removed.")
        self._drop(rows)

    def _drop(self, rows: Array) -> None:
        places, sources = self.space.remove(rows)

        def moved(by_row: Array) -> Array:
            kept = by_row[: self.space.count].copy()
            kept[places] = by_row[sources]
            return kept

        self.ids, self.names = moved(self.ids), None if self.names is None else moved(self.names)


def _encode_classes(labels: Any, rows: int, known: Array | None, expected: Any) -> tuple[Array, Array]:
    """All classes (`known` itself if none is new), and the codes of `labels` among them."""
    distinct, codes = encode_labels(labels, rows)
    check_classes(distinct)
    classes = distinct if known is None else merge_classes(known, distinct)
    if expected is not None:
        classes = merge_classes(classes, np.unique(expected))
    return classes, codes if classes is distinct else np.searchsorted(classes, distinct)[codes]


def _row_names(names: Any, rows: int) -> Array:
    return np.full(rows, None, object) if names is None else np.array(names, object).reshape(rows)


def _next_refit(space: Space, settings: Settings, next_id: int, streaming: bool) -> int | None:
    """A young stream is refitted each time it has grown by half."""
    enough = min(STREAM_SETTLES_AT if streaming else FEWEST_TO_SETTLE, settings.window or STREAM_SETTLES_AT)
    if space.count >= enough and np.count_nonzero(space.class_counts) > 1:
        return None
    return next_id + max(1, min(space.count // 2, enough - space.count if space.count < enough else space.count))


def _poll(settings: Settings, classes: Array, space: Space, labels_only: bool = False) -> Poll:
    weights = class_weights(settings.wanted_shares(classes), space.class_counts)
    return Poll(settings.engine, space, weights, labels_only, bool(settings.verbose))


def _tune(
    mode: Mode, settings: Settings, seed: int, classes: Array, space: Space, groups: Array | None, provisional: bool
) -> Fit:
    if provisional and space.count < STREAM_SETTLES_AT:
        settings = replace(settings, cv="loo")  # there may be too few rows for folds
    poll, wanted = _poll(settings, classes, space), settings.wanted_shares(classes)
    tuner = Tuner(poll, settings.cv, SCORINGS[settings.scoring], settings.scale, wanted, groups, seed)
    fit = mode.fit(tuner, settings.metrics, provisional)
    space.forget_trees()  # the losers' would fill the budget
    return fit
