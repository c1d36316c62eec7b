import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mfsknn
from mfsknn import KNNClassifier, MFSClassifier, read_table
from mfsknn.cli import main
from mfsknn.storage import load_model, locked

SHOP = "key,size,colour,kind\na-1,1,red,small\n7,2,blue,small\n8,8,red,large\n8,9,blue,large\n"


@pytest.mark.parametrize("flags", ["-c 20", "-c 30 --confidence 0.9", "-knn -kcv --balance", "-bss", "-auto"])
def test_fit_and_predict_equal_the_main_job(run, flags):
    whole = run.json(f"train test species -seed 4 --proba whole {flags}")
    assert run.json(f"fit train species --model saved -seed 4 {flags}")["chosen"] == whole["chosen"]
    record = run.json("predict saved test --proba parts")
    assert Path("parts").read_text() == Path("whole").read_text()
    assert {key: record[key] for key in whole if key != "train"} == {key: whole[key] for key in whole if key != "train"}
    assert f"Error rate: {whole['error_rate']:.2%}" in run("predict saved test")
    test = read_table("test", like=read_table("train", "species").layout)
    assert mfsknn.load("saved").predict(test.X).tolist() == Path("mfs.out").read_text().split()


def test_confidence_can_be_chosen_when_predicting(run):
    run("fit train 0 --model saved -seed 4")
    expected = run.json("train test 0 -seed 4 --confidence 0.99")["members_consulted"]
    assert run.json("predict saved test --confidence 0.99")["members_consulted"] == expected
    run("fit train 0 --model saved -knn")
    assert "fitted with -knn" in run.refusal("predict saved test --confidence 0.99", status=2)


def test_update_equals_the_same_steps_in_python(run):
    run("fit train species --model saved -c 10 -seed 1")
    estimator, test = mfsknn.load("saved"), read_table("test", like=read_table("train", "species").layout)
    summary = run("update saved --remove 0-4,9 --remove 240 --add test")
    assert summary.splitlines()[:2] == ["Removed 7 rows", "Added 103 rows from test as ids 241 to 343"]
    estimator.remove([0, 1, 2, 3, 4, 9, 240]).partial_fit(test.X, test.y)
    assert mfsknn.load("saved").row_ids_.tolist() == estimator.row_ids_.tolist()
    np.testing.assert_array_equal(mfsknn.load("saved").predict_proba(test.X), estimator.predict_proba(test.X))


def test_rows_go_by_name(run):
    run("fit - kind --id key --model saved -knn", SHOP)
    record = run.json("update saved --remove 8,a-1 --add -", 'kind,key,colour,size\nhuge,"b, c",green,50\n?,d,red,1\n')
    assert (record["removed"], record["added"], record["new_classes"]) == (3, 1, ["huge"])
    assert sorted(load_model("saved").names) == ["7", "b, c"]
    assert run("predict saved - -o - --quiet", "size,colour\n40,green\n9,blue\n") == "huge\nsmall\n"
    assert "no row named '1'" in run.refusal("update saved --remove 1")
    run("update saved --remove 'b, c'")
    assert load_model("saved").names.tolist() == ["7"]


def test_a_window_keeps_the_newest_rows(run):
    assert run.json("fit train 0 --model saved -knn --window 200")["rows"] == 200
    assert "Dropped from the window: 103 rows" in run("update saved --add test")
    assert sorted(load_model("saved").ids) == list(range(144, 344))


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("update saved", 2, "give --add"),
        ("update saved --remove 1 --header", 2, "no effect without --add"),
        ("update saved --remove 3,241", 1, "no row with id '241'"),
        ("update saved --remove 0-999999999999", 1, "no row with id '241'"),
        ("update saved --remove 5-3", 1, "no row with id '5-3'"),
        ("update saved --remove 3 --add test --add hidden", 1, "hidden has no labels"),
        ("update saved --remove 3 --add absent", 1, "No such file"),
        ("update saved --add test --id year", 1, "go by number"),
        ("update saved --add saved", 1, "is an input file"),
        ("update test --remove 1", 1, "model"),
        ("predict test test", 1, "model"),
        ("predict saved test -o saved", 1, "is an input file"),
        ("predict - test", 2, "must be a file"),
        (f"fit train 0 --model {os.devnull}", 2, "must be a file"),
        ("fit train 0 --model train", 1, "is an input file"),
        ("fit train 0 --model saved -knn -k 999", 1, "-k 999"),
        ("explain saved test --row 103", 1, "no row 103: its 103 are numbered from 0"),
        ("explain saved test --name x", 1, "have no names"),
    ],
)
def test_a_refusal_changes_nothing(run, command, status, words):
    run("fit train 0 --model saved -knn")
    run("trash test 0 -o hidden")
    before = {name: Path(name).read_bytes() for name in ("saved", "train", "test")}
    assert words in run.refusal(command, status)
    assert before == {name: Path(name).read_bytes() for name in before}


def test_a_model_from_a_frame_in_python(run):
    frame = pd.read_csv("train").astype({"year": "category"})
    X, y = frame.drop(columns="species"), frame["species"]
    estimator = MFSClassifier(10, subset_size=np.array([2, 3]), random_state=0).fit(X, y)
    estimator.save("saved")
    test = pd.read_csv("test")
    test.astype({"year": float}).iloc[:, ::-1].to_csv("other", index=False)
    record = run.json("predict saved other --class species --proba shares")
    np.testing.assert_allclose(pd.read_csv("shares").iloc[:, 1:], estimator.predict_proba(test[list(X)]), atol=1e-14)
    assert record["error_rate"] == pytest.approx(1 - estimator.score(test[list(X)], test["species"]))
    assert "--class" in run.refusal("update saved --add other")
    assert run.json("update saved --add other --class species")["rows"] == 344


def test_a_model_from_an_array_keeps_its_kind_of_label(run):
    KNNClassifier().fit(np.array([[0.0, 0], [1, 1]]), [10, 2]).save("saved")
    assert run("predict saved - -o - --quiet", "0,0.1\n1,0.9\n") == "10\n2\n"
    run("update saved --add - --class 0", "2.0,3,3\n7,9,9\n")
    assert mfsknn.load("saved").predict(np.array([[3.0, 3], [9, 8]])).tolist() == [2, 7]
    Path("more").write_text("4,4,2\n5,5,cat\n")
    assert "'cat' is not of the model's kind" in run.refusal("update saved --add more --class 2")


def test_explain(run):
    run("fit train species --model saved -c 20 -ss 2 -seed 1 --balance")
    run("predict saved test --proba shares")
    record, expected = run.json("explain saved test --row 1"), pd.read_csv("shares").iloc[1]
    assert (record["prediction"], record["label"]) == (expected["prediction"], "Adelie")
    assert record["values"] == dict.fromkeys(record["values"]) | {"island": "Torgersen", "sex": "NA", "year": 2007}
    neighbours, train = pd.DataFrame(record["neighbours"]), pd.read_csv("train")
    for label, share in neighbours.groupby("label")["share"].sum().items():
        assert share == pytest.approx(expected[label]) == record["probabilities"][label]
    assert neighbours["label"].tolist() == train["species"][neighbours["id"]].tolist()
    assert [row["island"] for row in neighbours["values"]] == train["island"][neighbours["id"]].tolist()
    assert f"Not shown: {len(neighbours) - 2} rows" in run("explain saved test --row 1 --top 2")


def test_explain_names_the_rows(run):
    run("fit - kind --id key --model saved -knn -k 2", SHOP)
    lines = run("explain saved - --name q --quiet", "key,size,colour\np,9,red\nq,1.5,green\n").splitlines()
    assert lines[:2] == ["Row 1 (q) of standard input: predicted small", "Vote: small 100.00%"]
    assert lines[3].split()[-2:] == ["a-1", "7"]
    assert [line.split() for line in lines[-2:]] == [["size", "1.5", "1", "2"], ["colour", "green", "red", "blue"]]


def test_two_updates_at_once_both_land(run):
    run("fit train 0 --model saved -knn")
    commands = ["update saved --add test --quiet", "update saved --remove 0-9 --quiet"]
    updates = [threading.Thread(target=main, args=[command.split()]) for command in commands]
    with locked("saved"):  # Both start before either may go on.
        for update in updates:
            update.start()
        time.sleep(0.2)
        assert all(update.is_alive() for update in updates)
    for update in updates:
        update.join()
    assert sorted(load_model("saved").ids) == list(range(10, 344))


# Each update is a fork of one warm process, so the moments fall in the update rather than in Python's start.
KILLER = """
import os, random, shutil, signal, sys, time
from mfsknn.cli import main

def update(path, delay):
    shutil.copy("old", path)
    started, child = time.perf_counter(), os.fork()
    if child == 0:
        os._exit(main(["update", path, "--add", "test", "--remove", "0-9", "--quiet"]))
    if delay is not None:
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return time.perf_counter() - started

shutil.copy("old", "new")
assert main("update new --add test --remove 0-9 --quiet".split()) == 0
span, moments = update("model.whole", None), random.Random(0)
for number in range(25):
    update(f"model.{number}", 1.3 * span * moments.random() if number else 0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_killed_update_leaves_the_old_model_or_the_new(run):
    def state(path):
        model = load_model(path)
        return model.ids.tobytes(), model.space.values.tobytes()

    run("fit train 0 --model old -knn")
    subprocess.run([sys.executable, "-c", KILLER], check=True)
    assert {state(path) for path in Path().glob("model.*")} == {state("old"), state("new")}
    for path in Path().glob("model.*"):  # No lock outlives its process.
        run(f"update {path} --remove 20")


def test_a_file_means_to_a_model_from_python_what_it_meant_to_pandas(run):
    rows = [" a,NA, low", " b,NA, high", " ?,NA, odd", " a,EU, far", " b,EU, near", " ?,EU, off", " a,US, west"]
    Path("padded").write_text("\n".join(["grade,region,kind", *rows, ""]))
    X = pd.read_csv("padded")
    y = X.pop("kind")
    KNNClassifier().fit(X, y).save("saved")
    assert "name it with --class" in run("predict saved padded")
    assert Path("mfs.out").read_text().splitlines() == y.tolist()
    assert run.json("predict saved padded --class kind")["error_rate"] == 0
    assert run.json("update saved --add padded --class kind")["new_classes"] == []
    categories = load_model("saved").schema.categories
    assert (categories[0].texts, categories[1].texts) == ([" ?", " a", " b"], ["EU", "US"])


def test_a_stray_text_in_a_later_file_suggests_no_training_flag(run):
    run("fit train species --model saved -knn")
    Path("stray").write_text(Path("test").read_text().replace(",2009", ",soon"))
    assert run.refusal("predict saved stray").endswith("--missing, or train without this column")
