import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from mfsknn import KNNClassifier, read_table
from mfsknn.cli import compare as compare_command
from mfsknn.cli import cveval_main
from mfsknn.evaluation import comparison
from mfsknn.evaluation.comparison import CONTENDERS, MOST_HOURS, compare, paired_p_value
from mfsknn.evaluation.crossvalidation import cross_validate
from mfsknn.evaluation.effort import estimated_hours
from mfsknn.models.neighbours import KNN
from mfsknn.models.selection import Selection
from mfsknn.models.settings import Settings
from mfsknn.tuning.folds import make_folds


def noisy(rows=90, columns=5, classes=3, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    return (random.normal(size=(rows, columns)) + labels[:, None] / 2).round(3), labels


@pytest.fixture
def study(run):
    """Rows with a number, a patient and a day; one column has a single value, and one class a single row."""
    values, labels = noisy()
    frame = pd.DataFrame(values, columns=list("abcde")).assign(
        number=range(90), patient=np.arange(90) % 15, day=np.arange(90) // 3, kind=labels.astype(str), sparse=np.nan
    )
    frame.loc[7, "sparse"], frame.loc[50, "kind"] = 1.5, "rare"
    frame.to_csv("study", index=False)


def by_hand(run, data, column, splitting, flags):
    """The table tools and the main job, fold by fold."""
    folds = run.json(f"cvsplit {data} {column} --out folds -seed 5 {splitting}")["splits"]
    saved, chosen = "", []
    for fold in range(folds):
        run(f"trash folds/test.{fold} {column} -o hidden")
        chosen.append(run.json(f"folds/train.{fold} hidden {column} -seed 5 {flags}")["chosen"])
        saved += run(f"errors folds/test.{fold} {column}")
    return run.json("errorstat -", saved), chosen


@pytest.mark.usefixtures("study")
@pytest.mark.parametrize(
    ("roles", "flags"),
    [("", "-c 15"), ("", "-knn -kcv --balance"), ("--group patient", "-fss"), ("--time day", "-c 5 -swor --cv 3")],
)
def test_cveval_equals_the_pipeline(run, roles, flags):
    expected, chosen = by_hand(run, "study", "kind", f"--folds 3 {roles}", f"{flags} {roles}")
    record = run.json(f"cveval study kind --folds 3 -seed 5 {flags} {roles}")
    assert (record["error_rate"], record["error_rates"]) == (expected["error_rate"], expected["error_rates"])
    assert record["chosen"] == chosen
    if "--time" not in roles:
        assert record["interval"] == pytest.approx(expected["interval"])


@pytest.mark.usefixtures("public")
def test_glass_with_and_without_its_id(run):
    plain, numbered = (run.json(f"cveval data/{file} -seed 5") for file in ("glass-noid.data 9", "glass.data 10"))
    assert plain["error_rates"] == numbered["error_rates"]
    assert 0.15 < plain["error_rate"] < 0.28
    assert by_hand(run, "data/glass.data", 10, "", "")[0]["error_rate"] == plain["error_rate"]


def test_cveval_is_a_program_of_its_own_and_prints_a_seed_that_repeats(run, capsys):
    assert cveval_main(["all", "species", "-knn", "--repeats", "2", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    summary = run(f"cveval all species -knn --repeats 2 -p -seed {record['seed']}")
    assert f"Mean error rate: {record['error_rate']:.2%} over 20 folds" in summary
    assert f"Balanced accuracy: {record['balanced_accuracy']:.2%}\nAUC: {record['auc']:.4f}" in summary
    assert sum(int(line.split()[2]) for line in run.err.splitlines()) == record["errors"]
    assert run("cveval all species -knn --test 0.3 --quiet").startswith("Mean error rate")
    assert "-kcv is for -knn" in run.refusal("cveval all species -kcv", status=2)


@pytest.mark.parametrize("classes", [2, 3])
def test_figures_equal_scikit_learns(classes):
    X, y = noisy(classes=classes)
    splits = make_folds(y, seed=1, folds=4, repeats=2)
    evaluation = cross_validate(KNN(5), Settings(), X, y, splits)
    shares = [KNNClassifier(5).fit(X[training], y[training]).predict_proba(X[test]) for training, test in splits]
    truths = [y[test] for _, test in splits]
    errors = [np.mean(own.argmax(axis=1) != truth) for own, truth in zip(shares, truths, strict=True)]
    aucs = [
        roc_auc_score(truth, own[:, 1] if classes == 2 else own, multi_class="ovr")
        for own, truth in zip(shares, truths, strict=True)
    ]
    balanced = balanced_accuracy_score(np.concatenate(truths), np.concatenate(shares).argmax(axis=1))
    interval = stats.t.interval(0.95, 7, np.mean(errors), np.std(errors, ddof=1) * (1 / 8 + 1 / 3) ** 0.5)
    assert evaluation.error_rates == pytest.approx(errors)
    assert (evaluation.auc, evaluation.confusion.balanced_accuracy) == pytest.approx((np.mean(aucs), balanced))
    assert evaluation.error.interval == pytest.approx(interval)


def test_selection_on_noise_is_not_flattered():
    random = np.random.default_rng(0)
    X, y = random.random((60, 200)), np.arange(60) % 2
    assert cross_validate(Selection(patience=2), Settings(), X, y, make_folds(y, seed=0)).error.mean > 0.35


def test_groups_stop_a_leak(run):
    random = np.random.default_rng(1)
    patients = np.repeat(np.arange(40), 4)
    frame = pd.DataFrame(random.random((40, 3))[patients], columns=list("abc"))
    frame.assign(patient=patients, sick=random.integers(2, size=40)[patients]).to_csv("visits", index=False)
    assert run.json("cveval visits sick -knn -seed 1 --ignore patient")["error_rate"] == 0
    assert run.json("cveval visits sick -knn -seed 1 --group patient")["error_rate"] > 0.25


def test_a_test_set_of_one_class_has_no_auc(run):
    Path("few").write_text("0,a\n1,a\n5,b\n6,b\n")
    assert "AUC: none" in run("cveval few 1 -knn --folds 4")
    assert run.json("cveval few 1 -knn --folds 4")["majority_error"] == 1


def test_the_paired_test():
    first, second = [0.2, 0.3, 0.25, 0.35, 0.2], [0.15, 0.3, 0.2, 0.2, 0.22]
    plain = stats.ttest_rel(first, second)
    assert paired_p_value(first, second, 0) == pytest.approx(plain.pvalue)
    assert paired_p_value(second, first, 1 / 4) == pytest.approx(2 * stats.t.sf(plain.statistic / 1.5, 4))
    assert (paired_p_value(first, first, 1 / 4), paired_p_value([0.5, 0.5], [0.25, 0.25], 1)) == (1, 0)


@pytest.mark.usefixtures("study")
def test_compare_equals_cveval_for_every_mode(run):
    shared = "study kind --folds 3 -seed 2 --group patient"
    record = run.json(f"compare {shared}")
    modes, best = record["modes"], record["modes"][record["best"]]
    assert list(modes) == list(compare_command.FLAGS)
    assert best["error_rate"] == min(mode["error_rate"] for mode in modes.values())
    for name, flags in list(compare_command.FLAGS.items())[1:]:
        alone = run.json(f"cveval {shared} {flags}{' --metric auto' * (name == 'knn')}")
        assert (modes[name]["error_rates"], modes[name]["auc"]) == (alone["error_rates"], alone["auc"])
        assert modes["majority"]["error_rate"] == alone["majority_error"]
        if name != record["best"]:
            expected = paired_p_value(alone["error_rates"], best["error_rates"], 1 / 2)
            assert modes[name]["p_value"] == pytest.approx(expected)


def test_compare_table(run):
    record = run.json("compare all species --modes knn --folds 3 -seed 1")
    lines = run("compare all species --modes knn --folds 3 -seed 1 --quiet").splitlines()
    assert [line.split()[:2] for line in lines[1:3]] == [
        [name, f"{record['modes'][name]['error_rate']:.2%}"] for name in ("knn", "majority")
    ]
    assert lines[-1] == "Lowest error: knn (use it with -knn -kcv --metric auto)"
    assert "One split gives no interval" in run("compare all species --modes 1nn --test 0.3")
    for flags in ("auto --metric manhattan", "1nn,auto --cv 3"):
        assert "has no effect" in run.refusal(f"compare all species --modes {flags}", status=2)
    assert "no mode 'svm'" in run.refusal("compare all species --modes 1nn,svm", status=2)


def test_only_modes_that_could_take_hours_are_left_out():
    def slow(rows, columns):
        splits = make_folds(np.arange(rows) % 2, seed=0)
        hours = {name: estimated_hours(mode, Settings(), columns, splits) for name, mode in CONTENDERS.items()}
        return [name for name in hours if hours[name] > MOST_HOURS]

    assert slow(452, 279) == slow(48_000, 14) == slow(5620, 64) == slow(20, 1) == []
    assert slow(100, 20_000) == ["bss"]


def test_a_mode_left_out_is_named_and_runs_on_request(run, monkeypatch):
    monkeypatch.setattr(comparison, "estimated_hours", lambda mode, *_: 0 if mode in (None, KNN()) else 30)
    assert "Left out: bss, which could take 30 hours" in run("compare all species --folds 2")
    assert list(run.json("compare all species --folds 2 --modes bss")["modes"]) == ["majority", "bss"]
    table = read_table("all", "species")
    found = compare(table.X, table.y, make_folds(table.y, seed=0, folds=2))
    assert (found.best, found.left_out["fss"]) == ("1nn", 30)
