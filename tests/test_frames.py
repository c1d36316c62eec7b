"""What the columns of frames and arrays count as."""

import datetime
import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from mfsknn import KNNClassifier
from mfsknn.table.schema import Schema

NAN = np.nan
HOLDERS = {
    "list": lambda cells: [[cell] for cell in cells],
    "objects": lambda cells: np.array(cells, object)[:, None],
    "pandas": lambda cells: pd.DataFrame({"x": cells}),
    "polars": lambda cells: pl.DataFrame({"x": cells}),
}


def encoded(table, declared="auto"):
    schema, (values, _) = Schema.fit(table, declared, 2)
    return schema, values


@pytest.mark.parametrize("repeats", [1, 1100])
@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0.02", "1.5", "3"], [0.02, 1.5, 3]),
        (["29.85", " ", "1889.5", None], [29.85, NAN, 1889.5, NAN]),
        (["1", "10", "?"], [1, 10, NAN]),
        (["1970-01-02", "NA", "Jan 3, 1970"], [86_400, NAN, 172_800]),
        ([f"{hour}:30" for hour in range(12)], list(range(1800, 43_200, 3600))),
        (["59:30", "1:02:11"], [3570, 3731]),
        ([datetime.time(12, 30), None, datetime.time(0, 0, 1, 500_000)], [45_000, NAN, 1.5]),
    ],
)
def test_numbers_dates_and_times_held_as_text_keep_their_order(holder, cells, values, repeats):
    schema, training = encoded(HOLDERS[holder](cells * repeats))
    np.testing.assert_array_equal(training[:, 0], values * repeats)
    alone = [schema.encode(HOLDERS[holder]([cell]), np.zeros(1, bool))[0, 0] for cell in cells]
    np.testing.assert_array_equal(alone, values)


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(
    "cells", [["1", "2", "3"], ["02134", "10001", "?"], ["2", "4", "more"], ["1.5", "low", "high"], ["NA", "EU", "?"]]
)
def test_codes_stay_categories(holder, cells):
    assert encoded(HOLDERS[holder](cells))[0].categories[0].texts == sorted(cells)


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*(f"{n / 4}" for n in range(20)), "<0.1"], "numbers.*'<0.1'"),
        ([*map(str, range(20)), "many"], "numbers.*'many'"),
        (["01/02/2024", "13/02/2024"], "dates.*'01/02/2024'.*to_datetime"),
        (["15-Jan-45", "15-Jan-98"], "dates.*'15-Jan-45'"),
        (["14:21", "14:21:05"], "h:mm:ss.*'14:21'"),
    ],
)
def test_a_doubtful_text_is_refused_unless_the_column_is_declared(holder, cells, message):
    with pytest.raises(ValueError, match=message):
        encoded(HOLDERS[holder](cells))
    assert encoded(HOLDERS[holder](cells), [0])[0].categories[0].texts == sorted(cells)


@pytest.mark.parametrize("kind", [pd.Categorical, lambda cells: pl.Series(cells, dtype=pl.Categorical)])
def test_a_categorical_dtype_is_believed(kind):
    column = kind(["0.5", "1.5", None])
    schema, values = encoded((pl if isinstance(column, pl.Series) else pd).DataFrame({"x": column}))
    assert schema.categories[0].texts == ["0.5", "1.5"]
    np.testing.assert_array_equal(values[:, 0], [0, 1, NAN])


@pytest.mark.parametrize("levels", [5, 500])
def test_unused_levels_and_precision_change_no_category(levels):
    column = pd.Categorical.from_codes([3, -1, 1], (np.arange(levels) / 10).astype(np.float32))
    schema, values = encoded(pd.DataFrame({"x": column}))
    assert schema.categories[0].texts == ["0.1", "0.3"]
    np.testing.assert_array_equal(values[:, 0], [1, NAN, 0])


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_and_threads_change_no_value(threads):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(30_001, 30)).astype(np.float32)).add_prefix("x")
    frame.iloc[random.integers(0, 30_001, 50), 3] = NAN
    frame.insert(7, "word", pd.Categorical.from_codes(random.integers(-1, 3, 30_001), list("abc")))
    frame["late"] = np.append(np.full(30_000, NAN), 4)
    expected = frame.assign(word=frame["word"].cat.codes.replace(-1, NAN)).to_numpy(np.float64)
    values, extremes = Schema.fit(frame, "auto", threads)[1]
    np.testing.assert_array_equal(values, expected)
    np.testing.assert_array_equal(extremes, [np.nanmin(expected, axis=0), np.nanmax(expected, axis=0)])
    model = KNNClassifier(n_jobs=threads).fit(frame, np.arange(30_001) % 7)
    np.testing.assert_array_equal(model.kneighbors(frame[::97])[1][:, 0], np.arange(30_001)[::97])


@pytest.mark.parametrize(
    "labels",
    [
        np.array([0, 5] * 10, object),
        np.array([False, True] * 10, object),
        np.array(["a", "b"] * 10, "T"),
        pd.cut(np.arange(20) % 2, 2),
    ],
)
def test_labels_of_any_type_can_be_scored(labels):
    rows = np.arange(20)[:, None]
    assert KNNClassifier().fit(rows[:10], labels[:10]).score(rows[5:15], labels[5:15]) == 0.7


def test_what_cannot_be_a_table_says_why():
    with pytest.raises(TypeError, match="collect"):
        KNNClassifier().fit(pl.LazyFrame({"x": [1, 2]}), [0, 1])
    with pytest.raises(ValueError, match="too large"):
        KNNClassifier().fit([[10**400], [1]], [0, 1])


def test_rows_of_question_marks_decide_no_kind():
    model = KNNClassifier().partial_fit([["?"], ["?"]], [0, 1]).partial_fit([["1.5"], ["9.5"]], [0, 1])
    assert model.predict_proba([["1.6"]]).tolist() == [[1, 0]]


def test_measurements_with_many_flags_are_refused_but_bands_are_categories():
    with pytest.raises(ValueError, match=r"holds numbers, but the text '.*\*'"):
        encoded(pd.DataFrame({"x": [f"{n / 4}{'*' * (n > 40)}" for n in range(60)]}))
    assert Schema.fit(pd.DataFrame({"x": ["<0.5", "0.5", "1.5", ">2"]}), "auto", 1)[0].categorical[0]


@pytest.mark.parametrize("rows", [1, 2, 4])
def test_codes_that_pandas_took_for_numbers_in_one_batch(rows):
    codes = ["01", "250.00", "02", "V58"]
    model = KNNClassifier().fit(pd.DataFrame({"x": codes}), list("abcd"))
    batches = pd.read_csv(io.StringIO("\n".join(["x", *codes])), chunksize=rows)
    assert [label for batch in batches for label in model.predict(batch)] == list("abcd")
    assert model.kneighbors(pd.DataFrame({"x": ["1"]}))[0][0, 0] == 1  # text is taken as it is
