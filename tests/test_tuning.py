"""Every choice made by cross-validation, against the reference and against GridSearchCV."""

import numpy as np
import pandas as pd
import pytest
import reference
from sklearn.metrics import balanced_accuracy_score, brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit
from tables import make_table

from mfsknn import KNNClassifier, MFSClassifier, SequentialNNClassifier
from mfsknn.models.ensemble import spread_sizes
from mfsknn.options import METRICS
from mfsknn.tuning import racing


def own_gaps(table):
    return reference.differences(table.train, table.train, table.categorical, reference.spreads_of(table.train))


def groups_of(table, seed):
    return np.random.default_rng(seed).integers(0, 9, len(table.labels)) if seed % 2 else None


@pytest.mark.parametrize(
    ("columns", "count", "sizes"),
    [(9, 10, list(range(1, 10))), (15, 10, [2, 3, 5, 6, 8, 9, 11, 12, 14, 15]), (1, 10, [1]), (9, 2, [5, 9])],
)
def test_sizes_round_halves_up(columns, count, sizes):
    assert spread_sizes(columns, count) == sizes


@pytest.mark.parametrize("seed", range(8))
def test_leave_one_out_scores_of_subset_sizes(seed):
    table = make_table(seed, 110, 1, 5)
    groups, prior = groups_of(table, seed), "balanced" if seed > 5 else None
    model = MFSClassifier(12, cv="loo", categorical_features=table.categorical, class_prior=prior, random_state=seed)
    model.fit(table.train, table.labels, groups)
    scores = []
    for size in range(1, 6):
        subsets = MFSClassifier(12, size, random_state=seed).fit(table.train, table.labels).subsets_
        shares = reference.ensemble_shares(
            own_gaps(table), table.labels, 3, subsets, allowed=reference.left_out(110, groups)
        )
        if prior:
            winners = reference.winners(reference.reweighted(shares, table.labels, np.ones(3)), table.labels)
            scores.append(balanced_accuracy_score(table.labels, winners))
        else:
            scores.append(np.mean(reference.winners(shares, table.labels) == table.labels))
    np.testing.assert_allclose(model.cv_results_["mean_test_score"], scores)
    assert model.subset_size_ == 1 + reference.first_best(scores)


@pytest.mark.parametrize("seed", range(6))
def test_leave_one_out_scores_of_k_and_metric(seed):
    table = make_table(seed, 45, 1, 4)
    groups, weights = groups_of(table, seed), "distance" if seed > 3 else "uniform"
    model = KNNClassifier("auto", weights, metric="auto", cv="loo", categorical_features=table.categorical)
    results, allowed = (
        pd.DataFrame(model.fit(table.train, table.labels, groups).cv_results_),
        reference.left_out(45, groups),
    )
    scores = []
    for parameters in results["params"]:
        distance = reference.distances(own_gaps(table), parameters["metric"])
        shares = reference.row_shares(distance, parameters["n_neighbors"], weights, allowed)
        winners = reference.winners(reference.class_shares(shares, table.labels, 3), table.labels, distance, allowed)
        scores.append(np.mean(winners == table.labels))
    np.testing.assert_allclose(results["mean_test_score"], scores)
    assert results["params"][:4].tolist() == [
        {"n_neighbors": 1 + step // 3, "metric": METRICS[step % 3]} for step in range(4)
    ]
    assert 30 <= results["param_n_neighbors"].max() <= allowed.sum(axis=1).min()
    assert results["params"][reference.first_best(scores)] == {
        "n_neighbors": model.n_neighbors_,
        "metric": model.metric_,
    }


@pytest.mark.parametrize("algorithm", ["auto", "tree"])  # "auto" takes the incremental kernel on tables this small
@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("seed", range(12))
def test_selection_follows_the_reference_path(seed, direction, algorithm):
    table, metric, patience = make_table(seed, 50, 20, 6), METRICS[seed % 3], [0, 1, 2, 10][seed // 3]
    groups = groups_of(table, seed)
    model = SequentialNNClassifier(direction, patience=patience, metric=metric, algorithm=algorithm)
    model.set_params(categorical_features=table.categorical).fit(table.train, table.labels, groups)
    path, kept = reference.selection_path(own_gaps(table), table.labels, direction, patience, metric, groups)
    np.testing.assert_allclose([step["score"] for step in model.path_], [score for _, score in path])
    changed = set()
    for step, (columns, _) in zip(model.path_, path, strict=True):
        changed |= {step["column"]} - {None}
        assert columns == (changed if direction == "forward" else set(range(6)) - changed)
    assert np.flatnonzero(model.support_).tolist() == kept
    gaps = reference.differences(table.train, table.test, table.categorical, reference.spreads_of(table.train))
    shares = reference.ensemble_shares(gaps, table.labels, 3, [kept], metric)
    np.testing.assert_allclose(model.predict_proba(table.test), shares, atol=1e-9)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_selection_of_a_given_number_and_of_the_metric(direction):
    table = make_table(4, 70, 1, 7, kinds=("smooth", "tenths"))
    fits = {
        metric: SequentialNNClassifier(direction, 3, metric=metric).fit(table.train, table.labels) for metric in METRICS
    }
    best = METRICS[reference.first_best([fit.path_[-1]["score"] for fit in fits.values()])]
    model = SequentialNNClassifier(direction, 3, metric="auto").fit(table.train, table.labels)
    assert (model.metric_, model.path_, model.support_.sum()) == (best, fits[best].path_, 3)
    np.testing.assert_array_equal(model.transform(table.train), table.train[:, model.support_])


@pytest.mark.parametrize(
    ("scoring", "classes"),
    [
        ("accuracy", 3),
        ("balanced_accuracy", 3),
        ("neg_brier_score", 2),
        ("neg_brier_score", 3),
        ("roc_auc", 2),
        ("roc_auc_ovr", 3),
    ],
)
@pytest.mark.parametrize(
    "cv", [4, KFold(3, shuffle=True, random_state=1), ShuffleSplit(2, test_size=0.4, random_state=1), GroupKFold(3)]
)
@pytest.mark.parametrize(
    ("estimator", "name", "values"),
    [(KNNClassifier(), "n_neighbors", [1, 2, 6]), (MFSClassifier(8, random_state=0), "subset_size", [1, 3])],
)
def test_results_equal_grid_search(estimator, name, values, cv, scoring, classes):
    table = make_table(7, 120, 1, 4, classes)
    groups = groups_of(table, isinstance(cv, GroupKFold))
    estimator.set_params(categorical_features=table.categorical, scoring=scoring, cv=cv, **{name: 1})
    expected = GridSearchCV(estimator, {name: values}, scoring=scoring, cv=cv).fit(
        table.train, table.labels, groups=groups
    )
    model = estimator.set_params(**{name: values}).fit(table.train, table.labels, groups)
    for column in ("mean_test_score", "std_test_score", "split1_test_score", "rank_test_score"):
        np.testing.assert_allclose(model.cv_results_[column], expected.cv_results_[column], atol=1e-12)
    assert getattr(model, f"{name}_") == expected.best_params_[name]


@pytest.mark.parametrize(
    ("scoring", "score"), [("auc", roc_auc_score), ("brier", lambda *pair: -brier_score_loss(*pair))]
)
def test_left_out_probabilities_are_scored(scoring, score):
    table = make_table(3, 80, 1, 3, 2, kinds=("smooth",))
    model = KNNClassifier([3, 7], scoring=scoring).fit(table.train, table.labels)
    distance = reference.distances(own_gaps(table))
    expected = [
        score(table.labels, (reference.row_shares(distance, k, allowed=reference.left_out(80)) @ table.labels).round(9))
        for k in (3, 7)
    ]
    np.testing.assert_allclose(model.cv_results_["mean_test_score"], expected)


@pytest.mark.parametrize("cv", ["race", "loo", 3, 0.3, GroupKFold(3)])
@pytest.mark.parametrize("estimator", [KNNClassifier([1, 3]), MFSClassifier(5), SequentialNNClassifier()])
def test_a_group_never_vouches_for_itself(estimator, cv):
    random = np.random.default_rng(0)
    groups = random.permutation(np.repeat(np.arange(300), 4))
    rows, labels = random.random((300, 3))[groups], random.integers(0, 2, 300)[groups]
    assert estimator.set_params(cv="loo", random_state=0).fit(rows, labels).cv_results_[
        "mean_test_score"
    ].max() == pytest.approx(1)
    assert estimator.set_params(cv=cv).fit(rows, labels, groups).cv_results_["mean_test_score"].max() < 0.7


@pytest.mark.parametrize("seed", range(5))
def test_auc_ranks_the_same_ties_by_every_method(seed):
    table = make_table(seed, 200, 1, 4, kinds=("grid", "tenths"))
    for model in (SequentialNNClassifier(class_prior="balanced"), KNNClassifier([3, 9], "distance")):
        auto, tree = (
            model.set_params(scoring="auc", algorithm=algorithm).fit(table.train, table.labels).cv_results_
            for algorithm in ("auto", "tree")
        )
        np.testing.assert_array_equal(auto["mean_test_score"], tree["mean_test_score"])


def test_a_splitter_that_ignores_groups_is_refused():
    with pytest.raises(ValueError, match="both sides"):
        KNNClassifier([1, 2], cv=KFold(2)).fit(np.arange(12.0)[:, None], [0, 1] * 6, groups=[0, 1, 2] * 4)


def test_k_is_capped_by_the_smallest_fold_and_a_class_may_be_absent_from_one():
    model = KNNClassifier("auto", cv=3).fit(np.arange(9.0)[:, None], list("aaaabbbbc"))
    assert model.cv_results_["param_n_neighbors"].tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "brier", "auc"])
def test_a_race_is_leave_one_out_on_small_tables_and_saves_rows_on_large_ones(scoring):
    table = make_table(5, 6000, 1, 4, kinds=("smooth",))
    fits = {
        (cv, rows): KNNClassifier("auto", cv=cv, scoring=scoring).fit(table.train[:rows], table.labels[:rows])
        for cv in ("race", "loo")
        for rows in (racing.FULL_UP_TO, 6000)
    }
    assert pd.DataFrame(fits["race", 1000].cv_results_).equals(pd.DataFrame(fits["loo", 1000].cv_results_))
    raced, full = fits["race", 6000].cv_results_, fits["loo", 6000].cv_results_
    winner = raced["param_n_neighbors"] == fits["race", 6000].n_neighbors_
    assert raced["n_rows"].sum() < full["n_rows"].sum() / 2
    assert raced["rank_test_score"][winner] == 1
    assert full["mean_test_score"][winner] > full["mean_test_score"].max() - 0.01


@pytest.mark.parametrize("cv", ["loo", "race", 2])
def test_auc_on_more_than_memory_holds_is_refused(cv, monkeypatch):
    monkeypatch.setattr("mfsknn.tuning.scoring.MOST_PROBABILITIES", 100)
    table = make_table(0)
    with pytest.raises(ValueError, match=r"limit is 100\. Use scoring='brier'"):
        KNNClassifier([1, 3], scoring="auc", cv=cv).fit(table.train, table.labels)
    assert KNNClassifier([1, 3], scoring="brier", cv=cv).fit(table.train, table.labels).n_neighbors_ in (1, 3)
