"""Predictions for a Dask array or frame, as another. Each chunk or partition is one task on one thread."""

from dataclasses import replace
from typing import Any

import dask
import numpy as np
import pandas as pd

from mfsknn.arrays import Array
from mfsknn.cluster import Parcel
from mfsknn.models.model import Model


def predict_lazily(model: Model, table: Any, probabilities: bool) -> Any:
    """The graph holds the model as it is now, so later updates don't reach it and a lost worker can fetch it again."""
    if table.ndim != 2:
        raise ValueError(f"Expected 2D array, got {table.ndim}D array instead.")
    model.poll()  # raises now, rather than in a task, if there are no rows
    parcel = Parcel.of(replace(model, settings=replace(model.settings, n_jobs=1, verbose=False)))
    shared, classes = dask.delayed(Parcel, pure=False)(parcel.content, parcel.version), model.classes
    nothing = np.empty((0, len(classes))) if probabilities else classes[:0]
    if hasattr(table, "map_partitions"):
        meta = _labelled(nothing, table._meta.index, classes)
        return table.map_partitions(predict_partition, shared, probabilities, meta=meta)
    table = table.rechunk({1: -1})
    shape = {"chunks": (table.chunks[0], (len(classes),))} if probabilities else {"drop_axis": 1}
    return table.map_blocks(predict_chunk, shared, probabilities, dtype=nothing.dtype, meta=nothing, **shape)


def predict_chunk(rows: Any, parcel: Parcel, probabilities: bool) -> Array:
    model: Model = parcel.open()
    return model.predict_proba(rows) if probabilities else model.predict(rows)


def predict_partition(rows: pd.DataFrame, parcel: Parcel, probabilities: bool) -> Any:
    return _labelled(predict_chunk(rows, parcel, probabilities), rows.index, parcel.open().classes)


def _labelled(answers: Array, index: Any, classes: Array) -> Any:
    """The type comes from all the classes, so that it is the same for every partition, even an empty one."""
    labels = pd.Index(classes).infer_objects()
    if answers.ndim == 2:
        return pd.DataFrame(answers, index, labels)
    return pd.Series(answers, index, labels.dtype, "prediction")
