"""Adding rows to a model, and removing them. An update needs the model to itself."""

from typing import Any, NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.lost_categories import are_many_lost, without_lost_categories
from mfsknn.models.model import Model
from mfsknn.models.register import row_names
from mfsknn.models.stream import still_settling
from mfsknn.models.training import tune
from mfsknn.search import Space
from mfsknn.table.labels import encode_classes
from mfsknn.table.scaling import Scaling, column_extremes
from mfsknn.table.schema import Schema


class _Arrival(NamedTuple):
    """New rows, encoded under the schema and the classes that the model is about to have."""

    schema: Schema
    classes: Array
    values: Array
    codes: Array
    names: Array | None


def add_rows(model: Model, table: Any, labels: Any, *, names: Any = None, classes: Any = None) -> Array:
    """Add rows, and drop those that leave the window. Returns the new ids. After an error nothing has changed."""
    schema, values = model.schema.extended(model.spelled(table), model.space.scaling.blank)
    first, count, window = model.next_id, len(values), model.settings.window
    known, codes = encode_classes(labels, count, model.classes, classes)
    arrival = _Arrival(schema, known, values, codes, row_names(names, count))
    stream = model.stream
    if stream is not None:
        class_counts = np.bincount(codes, minlength=len(known))
        class_counts[np.searchsorted(known, model.classes)] += model.space.class_counts
        stream = stream.meeting(class_counts, first)

    if stream is not None and stream.refit_at is not None and first + count >= stream.refit_at:
        _rebuild(model, arrival, refitting=True)
        stream = stream.refitted(model.space.class_counts, model.next_id, window)
    elif known is not model.classes or _changes_scaling(model, arrival) or _wastes_codes(model, arrival):
        _rebuild(model, arrival, refitting=False)
    else:
        model.space.add(values, codes)
        model.register.add(count, arrival.names)
        model.schema = schema
        if window is not None and model.space.count > window:
            _drop(model, model.register.oldest(model.space.count - window))
    model.stream, model.importances = stream, None
    return np.arange(first, first + count)


def remove_rows(model: Model, ids: Any) -> None:
    """Drop the rows with these ids: all of them, or none if one is unknown."""
    rows = model.register.find(ids)
    if len(rows):
        _drop(model, rows)


def _drop(model: Model, rows: Array) -> None:
    removed, model.importances = model.space.values[rows], None
    model.register.remove(len(rows), *model.space.remove(rows))
    model.schema = without_lost_categories(model.schema, model.fit.voter, model.space.values, removed)


def _rebuild(model: Model, arrival: _Arrival, refitting: bool) -> None:
    """A new table of the rows held and these, oldest first: for the rare update that changes codes or scaling."""
    schema, classes, settings, before = arrival.schema, arrival.classes, model.settings, model.space
    settings.wanted_shares(classes)  # raises if a new class has no share
    register = model.register.select(np.arange(before.count))
    register.add(len(arrival.values), arrival.names)
    staying = np.argsort(register.ids)[-(settings.window or len(register.ids)) :]
    values = np.concatenate([before.values, arrival.values])[staying]
    codes = np.concatenate([np.searchsorted(classes, model.classes)[before.labels], arrival.codes])[staying]
    if _wastes_codes(model, arrival):
        schema = schema.compacted(values, model.fit.voter.learned_codes)
    extremes = column_extremes(values)
    scaling = Scaling.fit(values, schema.categorical, settings.scale, extremes)
    if not refitting:
        fed = [column for column in model.settling if not np.isnan(arrival.values[:, column]).all()]
        scaling = before.scaling.completed_by(scaling, fed)
    space = Space(values, codes, len(classes), scaling, extremes)
    if refitting:
        model.fit = tune(model.mode, settings, model.seed, classes, space, None, provisional=True)
    model.schema = without_lost_categories(schema, model.fit.voter, space.values)
    model.settling = {} if refitting else still_settling(model.settling, before.scaling, scaling, arrival.values)
    model.classes, model.space, model.register = classes, space, register.select(staying)


def _wastes_codes(model: Model, arrival: _Arrival) -> bool:
    return are_many_lost(arrival.schema, model.fit.voter, model.space.count + len(arrival.values))


def _changes_scaling(model: Model, arrival: _Arrival) -> bool:
    """Whether these rows give a column its kind, its first value, its first second value, or one that it awaits."""
    values, scaling = arrival.values, model.space.scaling
    gives_a_kind = len(arrival.schema.categories) > len(model.schema.categories)
    if gives_a_kind or not np.isnan(values[:, list(model.settling)]).all():
        return True
    waiting = np.flatnonzero(scaling.blank | (scaling.factors == 0))
    if len(waiting) == 0 or len(values) == 0:
        return False
    arriving, known = column_extremes(values[:, waiting]), model.space.extremes[:, waiting]
    differs = (arriving[0] < known[1]) | (arriving[1] > known[0])
    fills = ~np.isnan(arriving[0]) & np.isnan(known[0])
    return bool((differs | fills).any())
