import csv
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest

from mfsknn import KNNClassifier, MFSClassifier, SequentialNNClassifier, read_table
from mfsknn.cli import classify, main, predicting
from mfsknn.estimators.auto import AutoMFSClassifier


def predictions(path="mfs.out"):
    return Path(path).read_text().splitlines()


def fitted(estimator):
    """The estimator on the penguins, with their test table."""
    train = read_table("train", "species")
    return estimator.set_params(random_state=3).fit(train.X, train.y), read_table("test", like=train.layout)


@pytest.mark.parametrize(
    ("flags", "estimator"),
    [
        ("", MFSClassifier()),
        ("--mfs -c 7 -ss 3 -swor --scale none", MFSClassifier(7, 3, replace=False, scale="none")),
        ("-c 9 -sscv -sscv_spread 2 --cv 3 --scoring auc", MFSClassifier(9, n_sizes=2, cv=3, scoring="auc")),
        ("-c 9 --cv 0.3 --balance --jobs 1", MFSClassifier(9, cv=0.3, class_prior="balanced")),
        ("-knn -k 5 --weights distance --metric manhattan", KNNClassifier(5, "distance", metric="manhattan")),
        ("-knn -kcv --metric auto --cv loo", KNNClassifier("auto", metric="auto", cv="loo")),
        ("-fss --patience 0", SequentialNNClassifier(patience=0)),
        ("-bss --scale standard", SequentialNNClassifier("backward", scale="standard")),
    ],
)
def test_flags_mean_what_the_keywords_do(run, flags, estimator):
    record = run.json(f"train test species -seed 3 --proba shares {flags}")
    estimator, test = fitted(estimator)
    assert predictions() == estimator.predict(test.X).tolist()
    shares = pd.read_csv("shares")
    assert list(shares) == ["prediction", "Adelie", "Chinstrap", "Gentoo"]
    np.testing.assert_allclose(shares.iloc[:, 1:], estimator.predict_proba(test.X), atol=1e-14)
    assert record["error_rate"] == pytest.approx(1 - estimator.score(test.X, test.y))
    scores = estimator.cv_results_["mean_test_score"]
    assert (record["tuning"] and record["tuning"]["score"]) == (pytest.approx(scores.max()) if len(scores) else None)


def test_the_learned_ensemble(run):
    assert "Mode: the learned ensemble" in run("train test species -auto --balance -seed 3 -p --proba shares")
    estimator, test = fitted(AutoMFSClassifier(class_prior="balanced"))
    np.testing.assert_allclose(pd.read_csv("shares").iloc[:, 1:], estimator.predict_proba(test.X), atol=1e-14)
    assert "negative Brier score" in run.err
    assert f"{estimator.cv_results_['mean_test_score'][0]:.4f}" in run.err


def test_summary(run):
    record, summary = run.json("train test 0 -fss"), run("train test 0 -fss")
    assert "train: 241 rows, a header, 5 numeric and 2 categorical columns" in summary
    assert f"({', '.join(record['chosen']['columns'])})" in summary
    assert f"tuning score (optimistic): {record['tuning']['score']:.2%} accuracy on 241 left-out rows" in summary
    assert f"path: +{record['path'][0]['name']} {record['path'][0]['score']:.2%}, +" in summary
    assert f"Error rate: {record['error_rate']:.2%} ({record['errors']} of 103 rows)" in summary
    assert f"Majority-class error: {57 / 103:.2%}" in summary
    assert f"Chinstrap {record['recall']['Chinstrap']:.2%}" in summary


def test_a_fresh_seed_is_printed_and_repeats_the_run(run):
    first, second = (run.json(f"train test 0 -c 5 --proba {name}")["seed"] for name in "ab")
    assert f"Seed: {first}\n" in run(f"train test 0 -c 5 --proba c -seed {first}")
    assert first != second
    assert Path("a").read_text() == Path("c").read_text()
    assert run("train test 0 -knn -kcv --cv 0.3") == run("train test 0 -knn -kcv --cv 0.3")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-k 3", "-k is for -knn and has no effect with -mfs, the default"),
        ("-fss -kcv", "-kcv is for -knn"),
        ("-knn -c 10", "-c is for -mfs"),
        ("-bss -swor", "-swor is for -mfs"),
        ("-knn --confidence 0.9", "--confidence is for -mfs"),
        ("--patience 0", "--patience is for -fss, -bss"),
        ("-auto --metric manhattan", "no effect with -auto"),
        ("-knn -fss", "different modes"),
        ("-knn -k 3 -kcv", "-k fixes what -kcv would choose"),
        ("-ss 3 -sscv", "-ss fixes"),
        ("-ss 3 -sscv_spread 4", "-ss fixes"),
        ("-knn --cv 5", "nothing is tuned"),
        ("-ss 2 --scoring auc", "nothing is tuned"),
        ("--cv 1", "needs race, loo"),
        ("--jobs 0", "--jobs needs"),
        ("-sw", "no flag -sw"),
        ("--proba ''", "name is empty"),
        ("-o - --json", "standard output can take only one"),
        ("-o - --proba -", "standard output can take only one"),
    ],
)
def test_flags_without_effect_or_in_conflict_are_refused(run, flags, words):
    assert words in run.refusal(f"train test 0 {flags}", status=2)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("-knn -k 242", "-k 242 is more than the 241 training rows"),
        ("-ss 8 -swor", "from 7 feature(s). Use a smaller -ss, or leave out -swor."),
        ("-c 999999999", "mfs: -c must be"),
        ("-ss 999999999", "mfs: -ss must be"),
        ("-c 10000 -ss 900000", "Use a smaller -c or -ss."),
        ("--scoring speed", "mfs: --scoring must be one of"),
        ("-o train", "train is an input file"),
        ("--proba test", "test is an input file"),
        ("--proba mfs.out", "named for two outputs"),
    ],
)
def test_errors_speak_of_flags_and_leave_nothing(run, flags, words):
    assert words in run.refusal(f"train test 0 {flags}")
    assert sorted(os.listdir()) == ["all", "test", "train"]


def test_standard_streams(run):
    assert run("train test 0 -knn --quiet") == run.err == ""
    assert run("train - 0 -knn -o -", Path("test").read_text()).splitlines() == predictions()
    assert "Error rate" in run.err
    assert run("train test 0 -knn -o - --quiet").splitlines() == predictions()
    assert run.err == ""
    assert "only one file can be standard input" in run.refusal("- - 0", status=2)


def test_intermediate_results(run):
    record = run.json("train test 0 -c 10 -p -tprint --proba shares")
    lines = run.err.splitlines()
    scores = record["tuning"]["candidates"]["mean_test_score"]
    assert [line.split()[2] for line in lines[2:9]] == [f"{score:.2%}" for score in scores]
    assert [line.split()[2] for line in lines[9:]] == predictions()
    assert f"Adelie {pd.read_csv('shares')['Adelie'][0]:.2%}" in lines[9]


def test_chunks_change_nothing_and_a_late_fault_leaves_the_old_outputs(run, monkeypatch):
    command = "train test 0 -c 30 -seed 1 --confidence 0.9 --proba shares -tprint"
    whole = run.json(command), run.err, predictions(), predictions("shares")
    monkeypatch.setattr(predicting, "_CHUNK_CELLS", 300)
    assert (run.json(command), run.err, predictions(), predictions("shares")) == whole
    Path("test").write_text(Path("test").read_text() + "Adelie,Dream,wide,1,1,1,male,2007\n")
    assert "line 105" in run.refusal("train test 0 -knn --proba shares")
    assert (predictions(), predictions("shares")) == whole[2:]
    assert sorted(os.listdir()) == ["all", "mfs.out", "shares", "test", "train"]


def test_confidence_shows_the_members_consulted(run):
    record = run.json("train test 0 -seed 3 --confidence 0.99 --proba shares")
    estimator, test = fitted(MFSClassifier(confidence=0.99))
    counts, shares = estimator.members_consulted(test.X), pd.read_csv("shares")
    assert shares["members"].tolist() == counts.tolist()
    np.testing.assert_allclose(shares[estimator.classes_], estimator.predict_proba(test.X), atol=1e-14)
    assert record["members_consulted"] == {"mean": counts.mean(), "fewest": counts.min(), "most": counts.max()}
    assert f"Members consulted: {counts.mean():.1f} a row" in run("train test 0 -seed 3 --confidence 0.99")


def test_test_labels_that_are_hidden_or_unknown(run):
    Path("few").write_text("0,a\n1,b\n2,b\n")
    assert run.json("few - 1 -knn", "0,?\n2,?\n")["error_rate"] is None
    assert "the test file has no labels" in run("few - 1 -knn", "0\n2\n")
    assert predictions() == ["a", "b"]
    assert "none of its labels (x, y) occurs in training" in run("few - 1 -knn", "0,x\n2,y\n")
    record = run.json("few - 1 -knn", "0,a.\n0,a\n2,y\n2,?\n")
    assert (record["error_rate"], record["majority_error"]) == (1 / 3, 1)
    assert (record["test"]["unknown_labels"], record["test"]["unlabelled"]) == (["y"], 1)


def test_users_text_stays_text(run):
    Path("odd").write_text("key,\x1b[2Jx,kind\n@a,0,=1+1\n-b,1,<script>\n")
    summary = run("odd odd kind --id key -fss --proba shares -tprint -p")
    assert predictions() == ["=1+1", "<script>"]
    assert list(csv.reader(predictions("shares"))) == [
        ["id", "prediction", "<script>", "'=1+1"],
        ["'@a", "'=1+1", "0", "1"],
        ["'-b", "<script>", "1", "0"],
    ]
    assert "\\x1b[2Jx" in summary
    assert "\x1b" not in summary + run.err


def test_a_tied_vote_shows_its_winner_in_the_probabilities(run):
    Path("few").write_text("0,a\n2,b\n9,b\n")
    run("few - 1 -knn --proba shares", "1\n")
    shares = pd.read_csv("shares").iloc[0]
    assert shares["prediction"] == "b"
    assert 0 < shares["b"] - shares["a"] < 1e-9


def test_compiling_is_announced_once_and_only_if_it_happens(run, monkeypatch, capsys):
    def train(*arguments, **keywords):
        for kernel in kernels:
            kernel(1)
        return original(*arguments, **keywords)

    run("train test 0 -knn")
    original, kernels = classify.train, [numba.njit(lambda x: x + 1), numba.njit(lambda x: x + 2)]
    monkeypatch.setattr(classify, "train", train)
    for expected in (1, 0):
        assert main(["train", "test", "0", "-knn"]) == 0
        assert capsys.readouterr().err.count("Compiling") == expected


def test_a_warm_run_compiles_nothing_and_imports_nothing_heavy(run):
    run("train test 0 -seed 1")
    script = """
import sys
from mfsknn.cli import main
assert main("train test 0 -seed 1".split()) == 0
sys.exit(", ".join({"sklearn", "scipy.stats", "rich", "matplotlib", "distributed"} & set(sys.modules)) or None)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.usefixtures("public")
def test_the_examples_of_the_manual(run):
    run("cvsplit data/glass-noid.data 9 --test 0.3 -seed 1 --out glass")
    examples = {"": {}, "-knn -k 1": {"n_neighbors": 1}, "-knn -k 5": {"n_neighbors": 5}, "-knn -kcv": {}}
    for flags, given in (examples | {"-fss": {}, "-bss": {}, "-ss 4": {"subset_size": 4}}).items():
        record = run.json(f"glass/train.0 glass/test.0 9 {flags} -seed 1")
        assert given.items() <= record["chosen"].items()
        assert (record["tuning"] is None) == bool(given)
        assert record["error_rate"] == run.json("errors glass/test.0 9")["error_rate"] < 0.45


@pytest.mark.usefixtures("public")
@pytest.mark.parametrize(
    ("name", "published"), [("optdigits", (98.00, 97.83, 97.89)), ("pendigits", (97.74, 97.80, 97.60))]
)
def test_published_accuracies(run, name, published):
    for k, accuracy in zip((1, 3, 5), published, strict=True):
        record = run.json(f"data/{name}.tra data/{name}.tes -1 -knn -k {k} --scale none")
        assert 100 * (1 - record["error_rate"]) == pytest.approx(accuracy, abs=0.2)


@pytest.mark.usefixtures("public")
def test_the_default_job_on_adult(run):
    record = run.json("data/adult.data.gz data/adult.test.gz 14 -seed 1")
    assert (record["rows"], record["test"]["unknown_labels"]) == (16281, [])
    assert record["majority_error"] == 3846 / 16281
    assert record["error_rate"] < 0.16
    assert set(predictions()) == {"<=50K", ">50K"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("flags", ["--proba /dev/full", "-o /dev/full --proba shares"])
def test_a_full_disk_names_the_output_that_failed_and_leaves_no_other(run, flags):
    assert run.refusal(f"train test species -knn {flags}").startswith("mfs: /dev/full: ")
    assert sorted(path.name for path in Path().iterdir()) == ["all", "test", "train"]


def test_a_mistyped_command_is_not_only_a_missing_file(run):
    assert run.refusal("comapre train species").endswith("did you mean mfs compare?")
    assert "did you mean" not in run.refusal("absent train species")


def test_a_test_value_that_differs_from_a_known_one_only_in_case_is_noted(run):
    Path("shouted").write_text(Path("test").read_text().replace("female", "FEMALE").replace("Dream", "Elsewhere"))
    (note,) = run.json("train shouted species -knn")["test"]["notes"]
    assert "'sex', 'FEMALE' looks like the training value 'female'" in note
    assert run.json("train test species -knn")["test"]["notes"] == []
