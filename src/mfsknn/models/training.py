"""From a table and its labels to a model."""

from dataclasses import replace
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.lost_categories import without_lost_categories
from mfsknn.models.mode import Fit, Mode
from mfsknn.models.model import Model
from mfsknn.models.register import Register, row_names
from mfsknn.models.settings import Settings, UnsavedSplits
from mfsknn.models.stream import FEWEST_TO_SETTLE, SETTLES_AT, Stream, is_enough
from mfsknn.search import Space
from mfsknn.table.labels import encode_classes, encode_labels
from mfsknn.table.scaling import column_extremes
from mfsknn.table.schema import Schema
from mfsknn.tuning.scoring import SCORINGS
from mfsknn.tuning.tuner import Tuner


def train_model(
    mode: Mode,
    settings: Settings,
    table: Any,
    labels: Any,
    *,
    groups: Any = None,
    names: Any = None,
    classes: Any = None,
    streaming: bool = False,
) -> Model:
    """`classes` are expected besides those in `labels`. With `streaming`, these rows are only the first."""
    schema, (values, extremes) = Schema.fit(table, settings.categorical_features, settings.threads)
    total = len(values)
    known, codes = encode_classes(labels, total, None, classes)
    groups = None if groups is None else encode_labels(groups, total, "groups")[1]
    register = Register(np.arange(total), total, row_names(names, total), groups)
    expired = max(0, total - (settings.window or total))
    if expired:
        values, codes, register = values[expired:].copy(), codes[expired:], register.select(np.arange(expired, total))
        groups = None if groups is None else np.unique(groups[expired:], return_inverse=True)[1]
        extremes = column_extremes(values)
    space = Space.fitted(values, codes, len(known), schema.categorical, settings.scale, extremes, settings.threads)
    # Groups and listed splits describe these rows only, so tuning can't be repeated on later ones.
    repeatable = groups is None and (isinstance(settings.cv, str) or not np.iterable(settings.cv))
    stream = None
    if repeatable and (streaming or not is_enough(space.class_counts, FEWEST_TO_SETTLE, settings.window)):
        stream = Stream(None, 0).refitted(space.class_counts, total, settings.window)
    seed, provisional = settings.seed(mode.is_random), streaming and stream is not None
    fit = tune(mode, settings, seed, known, space, groups, provisional)
    if expired:
        schema = without_lost_categories(schema, fit.voter, space.values)
    return Model(mode, settings, seed, schema, known, space, fit, register, stream)


def tune(
    mode: Mode, settings: Settings, seed: int, classes: Array, space: Space, groups: Array | None, provisional: bool
) -> Fit:
    if provisional and (space.count < SETTLES_AT or isinstance(settings.cv, UnsavedSplits)):
        settings = replace(settings, cv="race")  # it needs neither a splitter nor enough rows for folds
    poll, wanted = settings.poll(classes, space), settings.wanted_shares(classes)
    tuner = Tuner(poll, settings.cv, SCORINGS[settings.scoring], settings.scale, wanted, groups, seed)
    fit = mode.fit(tuner, settings.metrics, provisional)
    space.forget_trees()  # the losers' would fill the budget
    return fit
