"""The estimators as scikit-learn users meet them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import reference
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import make_table

from mfsknn import KNNClassifier, MFSClassifier, SequentialNNClassifier
from mfsknn.options import METRICS, SCALES

ESTIMATORS = [MFSClassifier, KNNClassifier, SequentialNNClassifier]


@parametrize_with_checks([kind() for kind in ESTIMATORS] + [KNNClassifier("auto", "distance", metric="auto")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def gaps_of(table, scale="minmax"):
    return reference.differences(table.train, table.test, table.categorical, reference.spreads_of(table.train, scale))


def assert_answers(model, table, shares, distance=None):
    probabilities = model.predict_proba(table.test)
    np.testing.assert_allclose(probabilities, shares, atol=1e-9)
    np.testing.assert_array_equal(model.predict(table.test), reference.winners(shares, table.labels, distance))
    np.testing.assert_array_equal(model.predict(table.test), probabilities.argmax(axis=1))


@pytest.mark.parametrize("seed", range(36))
def test_mfs_matches_the_reference(seed):
    table, metric, scale = make_table(seed, 150, 70, 6), METRICS[seed % 3], SCALES[seed // 3 % 3]
    prior = [None, "balanced", [1, 5, 2]][seed // 9 % 3]
    model = MFSClassifier([2, 9, 40][seed % 5 % 3], 1 + seed % 4, replace=seed % 2 == 0, metric=metric, scale=scale)
    model.set_params(class_prior=prior, categorical_features=table.categorical, random_state=seed)
    model.fit(table.train, table.labels)
    shares = reference.ensemble_shares(gaps_of(table, scale), table.labels, 3, model.subsets_, metric)
    if prior is not None:
        shares = reference.reweighted(
            shares, table.labels, np.ones(3) if prior == "balanced" else np.array(prior, float)
        )
    assert_answers(model, table, shares)
    assert model.replace or all(len(set(subset)) == len(subset) for subset in model.subsets_)


@pytest.mark.parametrize("seed", range(36))
def test_knn_matches_the_reference(seed):
    table, metric, weights = make_table(seed, 90, 70, 3), METRICS[seed % 3], ["uniform", "distance"][seed % 2]
    k = [1, 2, 4, 6, 90][seed % 5]
    model = KNNClassifier(k, weights, metric=metric, categorical_features=table.categorical)
    distance = reference.distances(gaps_of(table), metric)
    shares = reference.class_shares(reference.row_shares(distance, k, weights), table.labels, table.classes)
    assert_answers(model.fit(table.train, table.labels), table, shares, distance)


@pytest.mark.parametrize(("metric", "length"), [("euclidean", 2**0.5), ("manhattan", 2), ("chebyshev", 1)])
def test_textbook_distances(metric, length):
    distances, ids = KNNClassifier(metric=metric, scale="none").fit([[2, 2]], ["a"]).kneighbors([[1, 1]])
    assert (distances.tolist(), ids.tolist()) == ([[length]], [[0]])


def test_a_row_is_not_its_own_neighbour_but_its_twin_is():
    distances, ids = KNNClassifier(2, scale="none").fit([[0], [0], [3], [0]], list("abab")).kneighbors()
    assert ids.tolist() == [[1, 3], [0, 3], [0, 1], [0, 1]]
    assert distances.tolist() == [[0, 0], [0, 0], [3, 3], [0, 0]]


@pytest.mark.parametrize(
    "estimator",
    [MFSClassifier(15, random_state=3), KNNClassifier("auto", metric="auto"), SequentialNNClassifier(scale="standard")],
)
@pytest.mark.parametrize("rows", [120, 1500])
def test_order_threads_method_and_batching_change_nothing(estimator, rows):
    table = make_table(rows, rows, 90, 5, kinds=("grid", "tenths", "gappy", "category"))
    estimator.set_params(categorical_features=table.categorical, algorithm="auto", n_jobs=-1)
    expected, scores = estimator.fit(table.train, table.labels).predict_proba(table.test), estimator.cv_results_
    for seed, (algorithm, threads) in enumerate([("scan", 1), ("tree", 3)]):
        order = np.random.default_rng(seed).permutation(rows)
        estimator.set_params(algorithm=algorithm, n_jobs=threads).fit(table.train[order], table.labels[order])
        batches = [estimator.predict_proba(batch) for batch in np.split(table.test[::-1], [1, 4, 70])]
        np.testing.assert_array_equal(np.vstack(batches)[::-1], expected)
        np.testing.assert_array_equal(estimator.cv_results_["n_rows"], scores["n_rows"])
        np.testing.assert_allclose(estimator.cv_results_["mean_test_score"], scores["mean_test_score"])


CELLS = {
    "size": [1.5, None, 3.0, 0.5, 2.5, 1.0],
    "count": [1, 2, None, 4, 5, 9],
    "colour": ["red", "blue", None, "red", "green", "blue"],
    "ripe": [True, False, None, True, False, False],
    "day": [pd.Timestamp(2020, 1, day).to_pydatetime() if day else None for day in (1, 2, 3, 0, 11, 6)],
}
CODED = np.array(
    [
        [1.5, 1, 0, 1, 1],
        [np.nan, 2, 1, 0, 2],
        [3, *[np.nan] * 3, 3],
        [0.5, 4, 0, 1, np.nan],
        [2.5, 5, 2, 0, 11],
        [1, 9, 1, 0, 6],
    ]
)
FORMS = {
    "pandas": lambda: pd.DataFrame(CELLS),
    "nullable": lambda: pd.DataFrame(CELLS).convert_dtypes(),
    "arrow": lambda: pd.DataFrame(CELLS).convert_dtypes(dtype_backend="pyarrow"),
    "category": lambda: pd.DataFrame(CELLS).astype({"colour": "category"}),
    "polars": lambda: pl.DataFrame(CELLS),
    "polars category": lambda: pl.DataFrame(CELLS).cast({"colour": pl.Categorical, "day": pl.Date}),
    "objects": lambda: np.array(list(CELLS.values()), object).T,
    "lists": lambda: [list(row) for row in zip(*CELLS.values(), strict=True)],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_distances(form):
    gaps = reference.differences(CODED, CODED, [0, 0, 1, 1, 0], reference.spreads_of(CODED))
    distances, _ = KNNClassifier(6).fit(FORMS[form](), list("aabbcc")).kneighbors(FORMS[form]())
    np.testing.assert_allclose(distances, np.sort(reference.distances(gaps)))


def test_unseen_categories_equal_nothing_and_codes_match_across_types():
    model = KNNClassifier(3, categorical_features=["code"]).fit(
        pd.DataFrame({"code": [2**60, 2**60 + 1, 7]}), [0, 1, 2]
    )
    assert model.kneighbors(pd.DataFrame({"code": [2**60 + 1, 5]}))[0].tolist() == [[0, 1, 1], [1, 1, 1]]
    assert model.predict(pd.DataFrame({"code": [7.0]})) == model.predict(pd.DataFrame({"code": ["7"]})) == 2


def test_codes_in_an_array_of_strings_keep_their_spelling_in_any_batch():
    rows = np.array([["01"], ["1.50"], ["A"], ["A"]])
    model = KNNClassifier().fit(rows, list("pqrr"))
    assert [model.predict(row[None])[0] for row in rows] == model.predict(rows).tolist() == list("pqrr")


def test_a_category_is_the_same_in_either_precision():
    model = KNNClassifier(categorical_features="all").fit(np.array([[0.1], [0.2], [0.2]], np.float32), [0, 1, 1])
    assert model.predict([[0.1]]) == 0


def test_dates_and_numbers_are_not_taken_for_each_other():
    dates, numbers = (
        pd.DataFrame({"day": pd.period_range("2020-01-01", periods=2)}),
        pd.DataFrame({"day": [20200101, 2]}),
    )
    for train, test in ((dates, numbers), (numbers, dates)):
        with pytest.raises(ValueError, match="in training, but has"):
            KNNClassifier().fit(train, [0, 1]).predict(test)
    assert KNNClassifier().fit(dates, [0, 1]).predict(pd.DataFrame({"day": [pd.Timestamp(2021, 1, 1)]})) == 1


def test_a_fit_keeps_its_own_copy_of_the_rows():
    rows, labels = np.array([[0.0], [1.0]]), np.array([0, 1], np.uint32)
    model = KNNClassifier().fit(rows, labels)
    rows[:], labels[:] = rows[::-1].copy(), 0
    assert model.kneighbors([[0.0]])[0] == 0
    assert model.predict([[0.9]]) == 1


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_pipeline_grid_search_and_pickle(kind):
    frame = pd.DataFrame({"noise": np.arange(60) % 7, "word": ["up", "down"] * 30})
    labels = np.where(frame["word"] == "up", "high", "low")
    pipeline = make_pipeline(SequentialNNClassifier(n_features_to_select=1), kind())
    search = GridSearchCV(pipeline, {f"{pipeline.steps[-1][0]}__metric": ["euclidean", "manhattan"]}, cv=3)
    best = pickle.loads(pickle.dumps(search.fit(frame, labels).best_estimator_))
    assert best[0].get_feature_names_out().tolist() == ["word"]
    assert best.predict(frame).tolist() == labels.tolist()


@pytest.mark.parametrize(
    ("estimator", "rows", "labels", "message"),
    [
        (KNNClassifier(3), [[1], [2]], [0, 1], "n_neighbors=3 is more than the 2 training rows"),
        (KNNClassifier(), [[1], [np.inf]], [0, 1], "infinity"),
        (KNNClassifier(), [[1], [2]], [0.5, 1], "continuous"),
        (KNNClassifier(), [[1], [2]], ["a", np.nan], "NaN"),
        (KNNClassifier(), [[1], [2]], ["a", 1], "mix text"),
        (KNNClassifier(), [[float(row)] for row in range(19)] + [["12 kg"]], [0, 1] * 10, "'12 kg'"),
        (KNNClassifier(metric="cosine"), [[1], [2]], [0, 1], "metric must be"),
        (KNNClassifier(categorical_features=["age"]), [[1], [2]], [0, 1], "not a column"),
        (KNNClassifier(class_prior={0: 1}), [[1], [2]], [0, 1], "share for each"),
        (MFSClassifier(10**9), [[1], [2]], [0, 1], "to 100,000"),
        (MFSClassifier(100_000, 1000), [[1], [2]], [0, 1], "over the limit"),
        (MFSClassifier(subset_size=2, replace=False), [[1], [2]], [0, 1], "without replacement"),
        (MFSClassifier(cv=1.5), [[1], [2]], [0, 1], "cv must be"),
    ],
)
def test_bad_input_is_named(estimator, rows, labels, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(rows, labels)
