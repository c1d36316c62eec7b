"""Predictions for Dask arrays and frames."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import get_task_stream

from mfsknn import KNNClassifier, MFSClassifier

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(200, 4))
FRAME = pd.DataFrame(ROWS, np.arange(200) * 3, list("abcd")).assign(word=RANDOM.choice(["up", "down", None], 200))
CODES = (ROWS[:, 0] > 0).astype(int)


def test_an_array_in_any_chunks_gives_a_lazy_array():
    model = MFSClassifier(9, random_state=0).fit(ROWS[:80], np.array(["no", "yes"])[CODES[:80]])
    array = da.from_array(ROWS, chunks=((150, 0, 50), 3))
    for lazy, rows in ((array, ROWS), (array[array[:, 1] > 0], ROWS[ROWS[:, 1] > 0])):
        for ask in (model.predict, model.predict_proba):
            assert isinstance(ask(lazy), da.Array)
            assert ask(lazy).dtype == ask(rows).dtype
            np.testing.assert_array_equal(ask(lazy).compute(scheduler="threads"), ask(rows), strict=True)
    assert model.predict_proba(array).shape == (200, 2)


@pytest.mark.parametrize("classes", [np.array(["no", "yes"]), np.array([3, 7], object), np.array([False, True])])
def test_a_frame_gives_a_lazy_series_or_frame_with_its_index(classes):
    model = KNNClassifier(3).fit(FRAME[:80], classes[CODES[:80]])
    frame, rows = dd.from_pandas(FRAME, 4).query("index >= 160"), FRAME.query("index >= 160")  # empties a partition
    labels, shares = model.predict(frame), model.predict_proba(frame)
    assert (type(labels), type(shares)) == (dd.Series, dd.DataFrame)
    assert labels.compute(scheduler="sync").to_dict() == dict(zip(rows.index, model.predict(rows), strict=True))
    np.testing.assert_array_equal(
        shares.compute(scheduler="sync")[classes.tolist()[1]], model.predict_proba(rows)[:, 1]
    )


def test_nothing_is_read_until_asked_and_later_updates_do_not_reach_it():
    model, reads = KNNClassifier().fit(ROWS[:80], CODES[:80]), []
    array = da.from_array(ROWS, 100).map_blocks(lambda rows: reads.append(1) or rows, meta=ROWS[:0])
    lazy, expected = model.predict(array), model.predict(ROWS)
    model.partial_fit(ROWS[80:], 1 - CODES[80:])
    assert not reads
    np.testing.assert_array_equal(lazy.compute(scheduler="sync"), expected)


def test_wrong_columns_are_refused_at_once():
    with pytest.raises(ValueError, match="features"):
        KNNClassifier().fit(ROWS, CODES).predict(da.from_array(ROWS[:, :3]))
    with pytest.raises(ValueError, match="2D"):
        KNNClassifier().fit(ROWS, CODES).predict(da.from_array(ROWS[0]))
    with pytest.raises(ValueError, match="feature names"):
        KNNClassifier().fit(FRAME, CODES).predict(dd.from_pandas(FRAME[FRAME.columns[::-1]], 2))


def test_a_lazy_training_table_keeps_its_names_and_kinds():
    frame = dd.from_pandas(FRAME.assign(label=CODES), 3)
    model = KNNClassifier(3).fit(frame.drop(columns="label"), frame["label"])
    assert model.feature_names_in_.tolist() == list(FRAME)
    np.testing.assert_array_equal(model.predict_proba(FRAME), KNNClassifier(3).fit(FRAME, CODES).predict_proba(FRAME))


def test_parquet_is_classified_on_the_workers_with_one_copy_of_the_model(client, tmp_path):
    model = MFSClassifier(9, random_state=0, client=client).fit(FRAME[:80], np.array(["no", "yes"])[CODES[:80]])
    dd.from_pandas(FRAME, 8).to_parquet(tmp_path / "in", compute_kwargs={"scheduler": "sync"})
    with get_task_stream(client) as tasks:
        labels = model.predict(dd.read_parquet(tmp_path / "in")).to_frame()
        labels.to_parquet(tmp_path / "out", compute_kwargs={"scheduler": client})
    assert pd.read_parquet(tmp_path / "out")["prediction"].tolist() == model.predict(FRAME).tolist()
    assert sum("Parcel" in str(task["key"]) for task in tasks.data) == 1
