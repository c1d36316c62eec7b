"""The learned ensemble: what it learns, and that it keeps the promises of the other modes."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import make_table
from threadpoolctl import threadpool_limits

from mfsknn import AutoMFSClassifier, MFSClassifier, load
from mfsknn.models.auto import components, sample, voter


@parametrize_with_checks([AutoMFSClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def fitted(table, **keywords):
    model = AutoMFSClassifier(categorical_features=table.categorical, random_state=0, **keywords)
    return model.fit(table.train, table.labels)


def error(model, values, labels, train):
    return np.mean(model.fit(values[:train], labels[:train]).predict(values[train:]) != labels[train:])


def best_brier(model):
    return -model.cv_results_["mean_test_score"].max()


def naive_probabilities(model, queries, allowed=None):
    """The blend by brute force on the derived columns. `allowed` is (queries, rows)."""
    space, blend = model._model.space, model._model.fit.voter
    train, test = (blend.derivation.apply(rows, space.scaling.categorical) for rows in (space.values, queries))
    gaps = np.abs(test[:, None] - train)
    categories = np.flatnonzero(space.scaling.categorical[blend.derivation.recoding.columns])
    gaps[:, :, categories] = gaps[:, :, categories] > 0
    gaps = np.where(np.isnan(test[:, None]) | np.isnan(train), np.isnan(test[:, None]) != np.isnan(train), gaps)
    credits = np.zeros(gaps.shape[:2])
    for family in blend.families:
        for draw in family.draws:
            distances = np.linalg.norm(gaps[:, :, draw], 1 if family.metric == "manhattan" else 2, axis=2)
            distances = distances if allowed is None else np.where(allowed, distances, np.inf)
            for k, weight in zip(family.ks, family.weights, strict=True):
                last = np.sort(distances)[:, k - 1, None]
                inner = distances < last * (1 - 1e-9)
                tied = ~inner & (distances <= last * (1 + 1e-9))
                shares = inner + tied * (k - inner.sum(axis=1, keepdims=True)) / tied.sum(axis=1, keepdims=True)
                credits += weight * shares / (k * len(family.draws))
    return credits @ np.eye(len(model.classes_))[space.labels]


@pytest.mark.parametrize("seed", range(8))
def test_votes_are_those_of_the_nearest_rows(seed):
    table = make_table(seed, 120, 40, 6)
    model = fitted(table, class_prior=[None, "balanced"][seed % 2])
    poll, queries = model._model.poll(), model._model.encode(table.test)
    shares = naive_probabilities(model, queries)
    probabilities = model.predict_proba(table.test)
    np.testing.assert_allclose(probabilities, shares * poll.weights / (shares @ poll.weights)[:, None], atol=2e-9)
    np.testing.assert_array_equal(model.predict(table.test), probabilities.argmax(axis=1))
    credits = model._model.fit.voter.credits(poll, poll.space.queries(queries))
    np.testing.assert_allclose(credits @ np.eye(table.classes)[poll.space.labels], shares, atol=1e-9)


def test_skipped_rows_cast_no_vote(monkeypatch):
    monkeypatch.setattr(voter, "_CELLS", 500)
    model = fitted(make_table(1, 120, 1, 6))
    poll, blend, rows = model._model.poll(), model._model.fit.voter, np.arange(120)
    queries = poll.space.queries(poll.space.values, rows[:, None] // 4 * 4 + [0, 4])
    allowed = rows[:, None] // 4 != rows // 4
    expected = naive_probabilities(model, poll.space.values, allowed)
    np.testing.assert_allclose(blend.probabilities(poll, queries), expected, atol=2e-9)
    assert not blend.credits(poll, queries)[~allowed].any()


@pytest.fixture(params=["all rows", "a sample"])
def sample_size(request, monkeypatch):
    if request.param == "a sample":
        monkeypatch.setattr(sample, "_LESSON_ROWS", (100, 100))
        monkeypatch.setattr(sample, "_MOST_TO_JUDGE_ON", 40)
        monkeypatch.setattr(sample, "_MOST_NEIGHBOURS", 200)
        monkeypatch.setattr(components, "_MOST_IN_REACH", 60)


@pytest.mark.usefixtures("sample_size")
@pytest.mark.parametrize("grouped", [False, True])
def test_order_batches_threads_and_search_method_change_nothing(grouped):
    table, order = make_table(3, 400, 30, 24, 10), np.random.default_rng(0).permutation(400)
    groups = np.arange(400) // 3 if grouped else None
    first = AutoMFSClassifier(categorical_features=table.categorical, random_state=5, n_jobs=1, algorithm="scan")
    expected = first.fit(table.train, table.labels, groups).predict_proba(table.test)
    with threadpool_limits(2):
        second = first.set_params(n_jobs=2, algorithm="tree")
        second.fit(table.train[order], table.labels[order], groups[order] if grouped else None)
    np.testing.assert_array_equal(second.predict_proba(table.test[::-1]), expected[::-1])
    np.testing.assert_array_equal(np.vstack([second.predict_proba(row[None]) for row in table.test]), expected)


def test_copies_answer_alike(tmp_path):
    table = make_table(2, 100, 30, 8)
    model = fitted(table)
    expected = model.predict_proba(table.test)
    model.save(tmp_path / "model.npz")
    for copy in load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model)):
        np.testing.assert_array_equal(copy.predict_proba(table.test), expected)


def test_added_rows_vote_and_removed_rows_do_not():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"size": random.normal(size=200), "colour": random.choice(["red", "blue"], 200)})
    model = AutoMFSClassifier(random_state=0).fit(frame, np.where(frame["size"] > 0, "large", "small"))
    before = model.predict_proba(frame)
    later = pd.DataFrame({"size": 9 + random.random(60), "colour": "green"})
    model.partial_fit(later[:50], ["huge"] * 50)
    assert set(model.predict(later[50:])) == {"huge"}
    model.remove(range(200, 250))
    np.testing.assert_allclose(model.predict_proba(frame), np.column_stack([np.zeros(200), before]), atol=1e-12)


def test_noise_columns_matter_less_than_in_classic_mfs():
    values = np.random.default_rng(0).normal(size=(1000, 30))
    labels = (values[:, 0] > 0) ^ (values[:, 1] > 0)  # neither column says anything alone
    model = AutoMFSClassifier(random_state=0)
    assert error(model, values, labels, 500) < 0.08 < 0.2 < error(MFSClassifier(random_state=0), values, labels, 500)
    assert set(np.argsort(model.column_importances())[-2:]) == {0, 1}


def test_a_slanted_boundary_is_learned():
    random = np.random.default_rng(0)
    values = random.normal(size=(800, 8)) + 4 * random.normal(size=(800, 1))
    assert error(AutoMFSClassifier(random_state=0), values, values[:, 0] > values[:, 1], 400) < 0.08


@pytest.mark.parametrize(("columns", "categorical"), [(20_000, "auto"), (1000, "all")])
def test_a_few_informative_columns_are_found_among_thousands(columns, categorical):
    labels, values = np.arange(160) % 2, np.random.default_rng(0).normal(size=(160, columns))
    values[:, 500:550] += labels[:, None]
    values = values if categorical == "auto" else np.digitize(values, [0, 1])
    assert error(AutoMFSClassifier(categorical_features=categorical, random_state=0), values, labels, 100) < 0.06


@pytest.mark.parametrize("columns", [40, 3000])
def test_scores_are_not_flattered_by_learning(columns):
    """Guessing scores 0.25. Judged on the rows that it learned from, the ensemble would seem nearly perfect."""
    values = np.random.default_rng(0).normal(size=(100, columns))
    assert best_brier(AutoMFSClassifier(random_state=0).fit(values, np.arange(100) % 2)) > 0.21


def test_rows_of_a_group_do_not_judge_each_other():
    random, groups = np.random.default_rng(0), np.arange(400) % 100
    values, labels = random.normal(size=(100, 6))[groups] + random.normal(size=(400, 6)) / 100, groups % 2
    model = AutoMFSClassifier(random_state=0)
    assert best_brier(model.fit(values, labels)) < 0.02
    assert best_brier(model.fit(values, labels, groups)) > 0.21
    with pytest.raises(ValueError, match="one group"):
        model.fit(values, labels, np.zeros(400))


def test_a_balanced_prior_finds_the_rare_class():
    labels = np.arange(3000) % 20 == 0
    values = np.random.default_rng(0).normal(size=(3000, 4)) + 0.7 * labels[:, None]
    plain, balanced = (
        AutoMFSClassifier(class_prior=prior, random_state=0).fit(values[:1500], labels[:1500]).predict(values[1500:])
        for prior in (None, "balanced")
    )
    assert plain[labels[1500:]].mean() < 0.3 < 0.55 < balanced[labels[1500:]].mean()


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([[1.0]], ["a"]),
        ([[1.0], [2.0]], ["a", "b"]),
        ([[1.0], [2.0], [3.0], [4.0]], ["a", "b", "c", "d"]),
        ([[1.0, 5.0], [2.0, 3.0], [3.0, 4.0]], ["a", "a", "a"]),
        ([[0.0], [1.0], [2.0], [3.0], [10.0], [11.0]], ["a"] * 4 + ["b"] * 2),
        ([[7.0, np.nan]] * 9, ["a"] * 9),
        ([[np.nan]] * 3, ["a"] * 3),
        ([[7.0, np.nan]] * 10 + [[7.0, 1.0]] * 10, ["a"] * 10 + ["b"] * 10),
        ([[-1e150, 0.0]] * 10 + [[1e150, 1e-299]] * 10, ["a"] * 10 + ["b"] * 10),
    ],
)
@pytest.mark.filterwarnings("error")
def test_tiny_and_degenerate_tables(values, labels):
    model = AutoMFSClassifier(random_state=0).fit(values, labels)
    assert model.predict(values).tolist() == labels
    assert model.predict_proba(np.full((1, len(values[0])), 1e150)).sum() == pytest.approx(1)
    model._model.fit.voter.check(len(values[0]))


def test_a_thousand_classes():
    random, labels = np.random.default_rng(0), np.arange(3300) % 1000
    values = random.normal(size=(1000, 6))[labels] + random.normal(size=(3300, 6)) / 50
    assert error(AutoMFSClassifier(random_state=0), values, labels, 3000) < 0.02


def test_a_column_of_many_categories_still_counts():
    random = np.random.default_rng(0)
    codes = random.integers(300, size=2400)
    frame = pd.DataFrame({"place": codes.astype(str), "id": np.arange(2400).astype(str), "x": random.random(2400)})
    assert error(AutoMFSClassifier(random_state=0), frame, random.integers(2, size=300)[codes], 2000) < 0.05


def test_one_telling_column_among_many_in_a_tall_table():
    """Its terms, which are collinear, are then sized far above the ridge penalty."""
    values = np.random.default_rng(0).random((4200, 120))
    assert error(AutoMFSClassifier(random_state=0), values, np.sin(12 * values[:, 7]) > 0, 4000) < 0.03


def damaged(record, path, change):
    name, *rest = path
    if isinstance(record, tuple):
        return (damaged(record[0], rest, change), *record[1:])
    part = getattr(record, name)
    return replace(record, **{name: damaged(part, rest, change) if rest else change(part)})


@pytest.fixture(scope="module")
def blend():
    return fitted(make_table(2, 100, 1, 8))._model.fit.voter


ARRAYS = [
    *(f"derivation.recoding.{name}" for name in ("columns", "origins", "factors", "knots", "ranks")),
    *(f"derivation.terms.{name}" for name in ("sources", "kinds", "bounds", "centres")),
    *(f"derivation.{name}" for name in ("scores", "components", "offsets")),
    *(f"families.0.{name}" for name in ("draws", "ks", "weights")),
]
OTHERS = ["derivation", "derivation.recoding", "derivation.terms", "derivation.sharpness", "families"]


@pytest.mark.parametrize("path", [*ARRAYS, *OTHERS, "families.0.name", "families.0.metric"])
def test_check_refuses_damage(blend, path):
    blend.check(8)
    changes = [lambda part: None, lambda part: ()]
    if path in ARRAYS:
        changes += [lambda part: part[None], lambda part: part + (10**6 if part.dtype.kind == "i" else np.nan)]
        changes += [lambda part: part[1:]] * (not path.endswith("draws"))
    for change in changes:
        with pytest.raises(ValueError, match=r"\w"):
            damaged(blend, path.split("."), change).check(8)
