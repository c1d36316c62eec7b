"""Test files are read with the training file's decisions."""

import json

import numpy as np
import pandas as pd
import pytest

from mfsknn.files import Layout, match_labels, read_chunks, read_table

TRAINING = "kind,Body size,code,town\na,1.5,1,Rome\nb,2.5,02,Oslo\na,3,1.0,7\n"
DAY = "x,k\n" + "".join(f"{hour}:30,a\n" for hour in range(24))


@pytest.fixture
def layout(saved):
    table = read_table(saved(TRAINING), "kind", categorical=["code", "town"])
    assert list(table.X["code"]) == ["1", "2", "1"]
    return Layout.from_dict(json.loads(json.dumps(table.layout.to_dict())))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("b,4,01,7\n", ["b"]),
        ("?,4,1.0,7\n", None),
        ("4,1,7\n", None),
        ("town;extra;CODE;body_size;kind\n7;x;1,0;4,0;b\n", ["b"]),
        ("code,town,Body size\n1,7,4\n", None),
    ],
)
def test_one_row(saved, layout, text, labels):
    table = read_table(saved(text), like=layout)
    assert (table.y if table.y is None else list(table.y)) == labels
    assert table.X.to_dict("list") == {"Body size": [4], "code": ["1"], "town": ["7"]}


def test_rows_without_values_are_kept(saved, layout):
    table = read_table(saved("?,?,?,?\nb,NA,1,NA\n"), like=layout)
    assert (list(table.y), table.unlabelled) == ([None, "b"], 1)
    assert table.X.isna().to_numpy().tolist() == [[True, True, True], [True, False, False]]


def test_a_short_all_text_file_has_no_header(saved):
    layout = read_table(saved("x,o,win\no,x,lose\nx,x,win\n"), -1).layout
    assert read_table(saved("x,o,win\no,x,lose\n"), like=layout).rows == 2


def test_conventions_follow_training_unless_the_file_shows_its_own(saved):
    layout = read_table(saved("x;day;k\n1,5;13/01/2024;a\n"), -1).layout
    for text, size, month in (("1.250;01/02/2024\n", 1250, 2), ("1.25;01/22/2024\n", 1.25, 1)):
        row = read_table(saved(text), like=layout).X.iloc[0]
        assert (row["x"], row["day"].month) == (size, month)


@pytest.mark.parametrize(
    ("training", "text", "message"),
    [
        (TRAINING, "kind,code,town\na,1,Rome\n", "lacks.*'Body size'"),
        (TRAINING, "1,2\n", "2 columns but the training file has 4"),
        (TRAINING, "a,1,1,Rome\nb,big,1,Rome\n", "line 2, column 1: 'big'"),
        ("a,5 kg\nb,6 kg\n", "a,5 lb\n", "'5 lb' in a column of numbers in kg"),
        ("a,5%\nb,6%\n", "a,0.05\n", "% signs"),
        ("a,2024-01-01\n", "a,45000\n", "has dates"),
    ],
)
def test_mismatches(saved, training, text, message):
    layout = read_table(saved(training), 0, categorical=[3] * (training == TRAINING)).layout
    with pytest.raises(ValueError, match=message):
        read_table(saved(text), like=layout)


@pytest.mark.parametrize("rows", [1, 2, 3, 50])
def test_chunks_keep_records_whole_and_count_lines(saved, layout, rows):
    text = "Title\n\nkind,Body size,code,town\n" + 'a,1,1,"New\r\nYork"\r\n\r\nb,2,2,5" disk\r\n' * 4
    towns = [town for chunk in read_chunks(saved(text), like=layout, rows=rows) for town in chunk.X["town"]]
    assert towns == ["New\r\nYork", '5" disk'] * 4
    for fault in ("a,x,1,Rome\n", "a,1\n", "a,1,2,3,4\n"):
        with pytest.raises(ValueError, match=r"line 20\b"):
            list(read_chunks(saved(text + fault), like=layout, rows=rows))


def test_layout_of_a_model_fitted_in_python(saved):
    named = Layout.of_features(["x", "c"], ["numeric", "coded"])
    for text, column in (("c,k,x\n2.0,a,1\n", "k"), ("a,1,2\n", 0)):
        table = read_table(saved(text), column, like=named)
        assert (table.X.to_dict("list"), list(table.y)) == ({"x": [1], "c": ["2"]}, ["a"])
    assert read_table(saved("p,q\n1,2\n"), like=Layout.of_features(2)).X.to_dict("list") == {"0": [1], "1": [2]}
    with pytest.raises(ValueError, match="if one column is the class"):
        read_table(saved("1,2,3\n"), like=Layout.of_features(2))


@pytest.mark.parametrize(
    "damage",
    [
        {"names": "abcd"},
        {"names": ["a", "a", "b", "c"]},
        {"features": []},
        {"features": [{"column": 9, "kind": "numeric"}]},
        {"features": [{"column": 1, "kind": "other"}]},
        {"features": [{"column": [], "kind": "numeric"}]},
        {"class_column": 1},
        {"decimal": "x"},
        {"unknown": 1},
    ],
)
def test_a_damaged_layout_is_refused(layout, damage):
    with pytest.raises(ValueError, match="not a valid layout"):
        Layout.from_dict(layout.to_dict() | damage)


def test_label_matching():
    labels, unknown = match_labels(
        [">50K.", "1.0", "01", None, "new", "0", "2.0", "2.00"], [">50K", 1, "0.", "2", "2.0"]
    )
    assert list(labels) == [">50K", "1", "1", None, "new", "0.", "2.0", "2.00"]
    assert unknown == ["2.00", "new"]


@pytest.mark.parametrize(
    ("training", "text", "value"),
    [
        ('x,k\n"1,25",a\n', 'x,k\n"1,234",a\n', 1.234),
        ("x;k\n1,25;a\n", 'x,k\n"1,234",a\n', 1.234),
        ("x;k\n1,25;a\n", "x,k\n1.234,a\n", 1.234),
        ("x\tk\n1.001,25\ta\n", "x\tk\n1.234\ta\n", 1234),
        ("x,k\n1.25,a\n", 'x,k\n"1,234",a\n', 1234),
        ("x,k\n1.25,a\n", "x;k\n1.234;a\n", 1.234),
        ("x,k\n59:30,a\n1:02:11,b\n", "x,k\n58:00,a\n", 3480),
        (DAY, "x,k\n12:30:00,a\n", 45_000),
        ("x,k\n1930-01-01,a\n1999-01-01,b\n", "x,k\n1/31/40,a\n", pd.Timestamp("1940-01-31")),
    ],
)
def test_a_row_on_its_own_is_read_as_the_training_file_was(saved, training, text, value):
    assert read_table(saved(text), like=read_table(saved(training), "k").layout).X["x"][0] == value


@pytest.mark.parametrize(
    ("training", "text", "message"),
    [
        ("x,k\n1.25,a\n", "x;k\n1,234;a\n", "decimal=','"),
        (DAY, "x,k\n750,a\n", "has times"),
        (DAY, "x,k\n1:02:11,a\n", "in h:mm;"),
        ("x,k\n0:59:10,a\n", "x,k\n59:10,a\n", "in h:mm:ss;"),
    ],
)
def test_a_row_that_the_training_file_cannot_settle_is_refused(saved, training, text, message):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text), like=read_table(saved(training), "k").layout)


@pytest.mark.parametrize("unit", ["s", "ms", "ns"])
def test_parquet_durations_are_seconds(tmp_path, unit):
    waits = pd.to_timedelta([90, None, 7200], "s").as_unit(unit)
    pd.DataFrame({"wait": waits, "k": list("aba")}).to_parquet(tmp_path / "waits")
    np.testing.assert_array_equal(read_table(tmp_path / "waits", "k").X["wait"], [90, np.nan, 7200])


@pytest.mark.parametrize(
    ("text", "line"),
    [("x,z\n1,1\n,\n9,9\n,\n", 3), ("x,z\n,\n1,1\n9,9\n", 2), (",\nx,z\n1,1\n\n9,9\n", None)],
)
def test_a_row_of_empty_cells_is_left_out_with_a_note(saved, text, line):
    table = read_table(saved(text), like=read_table(saved("x,z,k\n1,2,a\n"), "k").layout)
    assert table.rows == 2
    assert [f"first at line {line};" in note for note in table.notes] == [True] * bool(line)


def test_a_lone_code_with_a_decimal_comma(saved):
    training = read_table(saved("dose;x;k\n1,5;7,1;a\n2;3;b\n"), "k", categorical="dose")
    assert read_table(saved("dose;x\n1,5;3\n"), like=training.layout).X["dose"][0] == training.X["dose"][0]
