import json

import pytest

from mfsknn.cli import main
from mfsknn.files import match_labels, read_table


def test_every_file_is_read_as_its_manifest_says(data_folder):
    for entry in json.loads((data_folder / "manifest.json").read_text())["files"]:
        table = read_table(data_folder / entry["name"], entry["class_column"])
        names, name = table.layout.names, entry["name"]
        ids = {names[column] for column in entry["id_columns"]}
        assert (table.rows, table.header, len(names)) == (entry["rows"], entry["header"], entry["columns"]), name
        assert len(set(table.y)) == entry["n_classes"], name
        assert {column for column, why in table.ignored.items() if why != "no values"} <= ids, name
        texts = {names[column] for column in entry["text_categorical"]}
        if entry["format"] == "arff":
            texts |= {names[column] for column in entry["integer_coded_categorical"]}
        assert set(table.categorical) - ids == texts - set(table.ignored), name
        assert all(
            column in entry["constant_columns"] or column in entry["id_columns"] or name.endswith(".test")
            for column in map(names.index, table.ignored)
        ), name
        assert any("group_column=" in note for note in table.notes) == (name == "musk-clean1.data"), name


@pytest.mark.parametrize(
    ("name", "label", "ids"),
    [("glass.data", 10, ["0"]), ("splice.data", -1, ["0"]), ("titanic.csv", "survived", ["name"])],
)
def test_ids_are_left_out(data_folder, name, label, ids):
    assert list(read_table(data_folder / name, label).ignored) == ids


def test_adult_test_follows_its_training_file(data_folder):
    training = read_table(data_folder / "adult.data.gz", -1)
    test = read_table(data_folder / "adult.test.gz", like=training.layout)
    labels, unknown = match_labels(test.y, training.y)
    assert (test.rows, unknown, (labels == ">50K").sum()) == (16281, [], 3846)


@pytest.mark.parametrize("name", ["glass.data", "titanic.csv", "anneal.arff", "winequality-red.csv"])
def test_folds_are_read_as_the_whole_file_is(data_folder, tmp_path, name):
    label = 0 if name == "titanic.csv" else -1
    whole = read_table(data_folder / name, label)
    assert main(["cvsplit", str(data_folder / name), str(label), "--out", str(tmp_path), "-seed", "1"]) == 0
    for fold in range(10):
        training = read_table(tmp_path / f"train.{fold}", label)
        assert set(training.layout.features) <= set(whole.layout.features)
        assert {why for column, why in training.ignored.items() if column not in whole.ignored} <= {"no values"}
        assert training.rows + read_table(tmp_path / f"test.{fold}", like=training.layout).rows == whole.rows
