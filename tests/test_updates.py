"""Adding and removing rows, windows and streams."""

import pickle
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from sklearn.base import clone
from sklearn.model_selection import KFold

from mfsknn import AutoMFSClassifier, KNNClassifier, MFSClassifier, SequentialNNClassifier, load
from mfsknn.models.neighbours import KNN
from mfsknn.models.settings import Settings
from mfsknn.models.training import train_model
from mfsknn.models.updating import add_rows, remove_rows
from mfsknn.options import METRICS, SCALES

WORDS, CLASSES = np.array([*"mzbqa", None], object), np.array([*"kdxae"])
CATEGORICAL = np.array([False, False, True, False, False, True])
MODES = {
    "mfs": lambda: MFSClassifier(7, n_sizes=2, random_state=1),
    "knn": lambda: KNNClassifier("auto"),
    "weighted knn": lambda: KNNClassifier([1, 3], "distance"),
    "selection": lambda: SequentialNNClassifier(patience=1),
    "auto": lambda: AutoMFSClassifier(random_state=1),
}


def draw_rows(seed, count, reach):
    """As `reach` grows from 0 to 4, so do the classes and categories; column 3 varies, and 4 and 5 get values."""
    random = np.random.default_rng(seed)
    rows = np.column_stack(
        [
            random.normal(size=count) * (1 + reach),
            random.integers(0, 4, count),
            random.integers(0, 1 + reach, count),
            7 + random.integers(0, 3, count) * (reach >= 2),
            random.integers(0, 9, count) if reach >= 3 else np.full(count, np.nan),
            random.integers(0, 3, count) if reach >= 4 else np.full(count, np.nan),
        ]
    )
    rows[random.random(rows.shape) < 0.1] = np.nan
    return rows, CLASSES[random.integers(0, max(2, 1 + reach), count)]


def as_frame(rows):
    words = WORDS[np.where(CATEGORICAL & ~np.isnan(rows), rows, -1).astype(int)]
    return pd.DataFrame({name: (words if CATEGORICAL[at] else rows)[:, at] for at, name in enumerate("uvwxyz")})


QUERIES = np.vstack([draw_rows(0, 8, 0)[0], draw_rows(1, 12, 4)[0]])
QUERY_FRAME = as_frame(QUERIES)
SEEDS = st.integers(0, 10**6)


def blend_shares(model, rows, codes, classes):
    """The learned columns are the product's own; the search among them is the reference's."""
    derivation, categorical = model.fit.voter.derivation, model.schema.categorical
    train, test = model.encode(as_frame(rows)), np.where(model.space.scaling.blank, np.nan, model.encode(QUERY_FRAME))
    space, test = derivation.space(train, codes, classes, categorical), derivation.apply(test, categorical)
    gaps = reference.differences(space.values, test, space.scaling.categorical, np.ones(test.shape[1]))
    by_row = sum(
        reference.row_shares(reference.distances(gaps, family.metric, draw), k) * weight / len(family.draws)
        for family in model.fit.voter.families
        for draw in family.draws
        for k, weight in zip(family.ks, family.weights, strict=True)
    )
    return reference.class_shares(by_row, codes, classes)


class Updates(RuleBasedStateMachine):
    """Keeps its own books of the rows, their ids and their scaling."""

    @initialize(
        mode=st.sampled_from(list(MODES)),
        metric=st.sampled_from(METRICS),
        scale=st.sampled_from(SCALES),
        algorithm=st.sampled_from(["scan", "tree"]),
        prior=st.sampled_from([None, "balanced"]),
        window=st.sampled_from([None, None, 1, 6, 34]),
        count=st.sampled_from([1, 3, 31, 40]),
        streaming=st.booleans(),
        seed=SEEDS,
    )
    def start(self, mode, metric, scale, algorithm, prior, window, count, streaming, seed):
        self.model, self.scale = MODES[mode]().set_params(algorithm=algorithm, class_prior=prior, window=window), scale
        if mode != "auto":
            self.model.set_params(metric=metric, scale=scale)
        self.rows, self.labels, self.ids, self.next_id = np.empty((0, 6)), CLASSES[:0], np.arange(0), 0
        rows, labels = draw_rows(seed, count, 0)
        (self.model.partial_fit if streaming else self.model.fit)(as_frame(rows), labels)
        self.met = set()
        self._note(rows, labels, refitted=True)

    def _note(self, rows, labels, refitted):
        self.rows, self.labels = np.vstack([self.rows, rows]), np.append(self.labels, labels)
        self.ids, self.next_id = np.append(self.ids, self.next_id + np.arange(len(rows))), self.next_id + len(rows)
        self.met |= set(labels.tolist())
        self._keep(slice(-(self.model.window or len(self.ids)), None))
        now = reference.spreads_of(self.rows, self.scale)
        if refitted:
            self.spreads, self.needed = now, np.zeros(6, int)
            return
        arrived = (~np.isnan(rows)).sum(axis=0)
        self.needed[~(self.spreads > 0) & (now > 0) & ~CATEGORICAL] = 30
        self.spreads = np.where((self.spreads > 0) | np.isnan(now), self.spreads, now)
        self.spreads = np.where((self.needed > 0) & (arrived > 0) & (now > 0), now, self.spreads)
        self.needed -= arrived

    def _keep(self, which):
        self.rows, self.labels, self.ids = self.rows[which], self.labels[which], self.ids[which]

    @rule(seed=SEEDS, count=st.sampled_from([0, 1, 1, 2, 9, 35]), reach=st.integers(0, 4))
    def add(self, seed, count, reach):
        rows, labels = draw_rows(seed, count, reach)
        before, could_refit = self.model._model.fit, self.model._model.stream is not None
        self.model.partial_fit(as_frame(rows), labels)
        refitted = self.model._model.fit is not before
        assert could_refit or not refitted
        self._note(rows, labels, refitted)

    @rule(seed=SEEDS, share=st.sampled_from([0.05, 0.5, 1]))
    def remove(self, seed, share):
        random = np.random.default_rng(seed)
        leaving = random.random(len(self.ids)) < share
        self.model.remove(random.permutation(self.ids[leaving]))
        self._keep(~leaving)

    @rule(seed=SEEDS)
    def fail_to_update(self, seed):
        rows, labels = draw_rows(seed, 30, 4)
        with pytest.raises(ValueError, match="infinity"):
            self.model.partial_fit(as_frame(rows).assign(u=np.inf), labels)
        with pytest.raises(ValueError, match="NaN"):
            self.model.partial_fit(as_frame(rows), [*labels[1:], None])
        with pytest.raises(ValueError, match="no row with id"):
            self.model.remove([*self.ids[:2], self.next_id])

    @rule()
    def save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            self.model.save(Path(folder, "model"))
            self.model = load(Path(folder, "model"))

    @rule()
    def pickle_and_unpickle(self):
        self.model = pickle.loads(pickle.dumps(self.model))

    @invariant()
    def answers_as_the_reference(self):
        model = self.model
        assert model.row_ids_.tolist() == self.ids.tolist()
        assert model.classes_.tolist() == sorted(self.met)
        if len(self.ids) == 0:
            with pytest.raises(ValueError, match="no rows left"):
                model.predict(QUERY_FRAME)
            return
        gaps, distance = reference.differences(self.rows, QUERIES, CATEGORICAL, self.spreads), None
        codes, classes = np.searchsorted(model.classes_, self.labels), len(self.met)
        if isinstance(model, AutoMFSClassifier):
            shares = blend_shares(model._model, self.rows, codes, classes)
        elif isinstance(model, MFSClassifier):
            shares = reference.ensemble_shares(gaps, codes, classes, model.subsets_, model.metric)
        elif isinstance(model, KNNClassifier):
            distance = reference.distances(gaps, model.metric)
            by_row = reference.row_shares(distance, model.n_neighbors_, model.weights)
            shares = reference.class_shares(by_row, codes, classes)
        else:
            distance = reference.distances(gaps, model.metric, np.flatnonzero(model.support_))
            shares = reference.class_shares(reference.row_shares(distance), codes, classes)
        if model.class_prior:
            shares = reference.reweighted(shares, codes, np.ones(classes))
        np.testing.assert_allclose(model.predict_proba(QUERY_FRAME), shares, atol=1e-9)
        winners = model.classes_[reference.winners(shares, codes, distance)]
        assert model.predict(QUERY_FRAME).tolist() == winners.tolist()


TestUpdates = Updates.TestCase
TestUpdates.settings = settings(max_examples=40, stateful_step_count=14, deadline=None, derandomize=True, database=None)


def clouds(seed, rows):
    """Six classes. The first two differ in column 0 alone, and in column 1 they hardly vary."""
    random, centres = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(6, 8)) * 1.5
    centres[1], centres[1, 0] = centres[0], centres[0, 0] + 9
    labels = random.integers(0, 6, rows)
    cells = centres[labels] + random.normal(size=(rows, 8))
    cells[:, 1] = random.normal(size=rows) * np.where(labels < 2, 1e-3, 1)
    return cells * 10.0 ** np.arange(8), labels


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize(
    "make", [lambda: MFSClassifier(25, random_state=0), lambda: KNNClassifier("auto"), SequentialNNClassifier]
)
def test_a_stream_from_one_row_ends_as_good_as_a_batch_fit(make, by_class):
    (rows, labels), test = clouds(1, 2100), clouds(2, 2000)
    order = np.argsort(labels, kind="stable") if by_class else np.arange(len(rows))
    stream = make()
    for batch in np.split(order, [*range(1, 30), *range(30, len(rows), 10)]):
        stream.partial_fit(rows[batch], labels[batch])
    assert stream.score(*test) > make().fit(rows, labels).score(*test) - 0.03
    assert stream._model.stream.refit_at is None


@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_settled_scaling_and_parameters_stay(start):
    rows, labels = clouds(1, 2000)
    model = getattr(KNNClassifier("auto"), start)(rows[:600], labels[:600])
    scores, nearest = model.cv_results_["mean_test_score"], model.kneighbors(rows[:5], 3)
    model.partial_fit(rows[600:] * 1e3, labels[600:])
    np.testing.assert_array_equal(model.cv_results_["mean_test_score"], scores)
    np.testing.assert_array_equal(model.kneighbors(rows[:5], 3), nearest)


@pytest.mark.parametrize("cv", [5, 0.25, KFold(4)])
def test_a_stream_outlives_too_few_rows_for_its_folds_and_saving(cv, tmp_path):
    rows, labels = clouds(1, 700)
    model = KNNClassifier([3, 5], cv=cv).partial_fit(rows[:1], labels[:1])
    model.save(tmp_path / "model")
    model = load(tmp_path / "model")
    for batch in np.split(np.arange(1, 700), [1, 3, 50, 400]):
        model.partial_fit(rows[batch], labels[batch])
    assert model.score(*clouds(2, 300)) > 0.8


def test_a_failed_refit_changes_nothing():
    rows, labels = clouds(1, 600)
    model = KNNClassifier("auto", cv=1000).partial_fit(rows[:400], labels[:400])
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="fewer folds"):
        model.partial_fit(rows[400:], labels[400:] + 1)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (lambda model: add_rows(model, [[1, "new"]], ["c"]), "share for each"),
        (lambda model: add_rows(model, [[1, "new"]], [3]), "mix text"),
        (lambda model: add_rows(model, [[1, "new"]], ["a", "b"]), "inconsistent"),
        (lambda model: add_rows(model, [[1, "new"]], ["a"], names=["x", "y"]), "names"),
        (lambda model: add_rows(model, [["one", "new"]], ["a"]), "'one'"),
        (lambda model: add_rows(model, [[1]], ["a"]), "expecting 2"),
        (lambda model: remove_rows(model, [0, -1]), "id -1"),
        (lambda model: remove_rows(model, [0, 2**70]), "whole numbers|no row"),
        (lambda model: remove_rows(model, [0.5]), "whole numbers"),
        (lambda model: remove_rows(model, [True, False]), "whole numbers"),
        (lambda model: remove_rows(model, "0"), "whole numbers"),
    ],
)
def test_a_refused_update_changes_nothing(update, message):
    model = train_model(KNN(), Settings(class_prior={"a": 1, "b": 2}), [[1, "p"], [2, "q"]] * 15, ["a", "b"] * 15)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=message):
        update(model)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("ids", [[1, 3, 1], {1, 3}, range(1, 4, 2), iter([3, 1]), pd.Series([1, 3], dtype=object)])
def test_ids_come_in_any_collection_and_are_never_reused(ids):
    model = KNNClassifier().fit([[0], [1], [2], [3]], list("abab")).remove(ids).partial_fit([[3]], ["a"])
    assert model.row_ids_.tolist() == [0, 2, 4]
    assert model.remove(4).remove([]).kneighbors([[3]])[1] == 2


def test_names_follow_their_rows():
    def add(model, first, count, label, named):
        numbers = np.arange(first, first + count)
        assert add_rows(model, numbers[:, None], [label] * count, names=numbers if named else None).tolist() == list(
            numbers
        )

    model = train_model(KNN(), Settings(window=50), np.arange(40)[:, None], ["b", "c"] * 20)
    add(model, 40, 5, "b", named=True)
    remove_rows(model, [3, 41])
    add(model, 45, 30, "b", named=False)
    add(model, 75, 2, "a", named=True)
    remove_rows(model, 30)
    assert model.ids.tolist() == model.space.values[:, 0].tolist()
    assert sorted(model.ids) == [id for id in range(26, 77) if id not in (30, 41)]
    assert model.names.tolist() == [str(id) if 40 <= id < 45 or id >= 75 else None for id in model.ids]


def test_the_learned_ensemble_derives_only_the_rows_that_arrive(monkeypatch):
    rows, labels = clouds(1, 200)
    model = AutoMFSClassifier(window=150, random_state=0).fit(rows[:150], labels[:150])
    model.predict(rows[:1])
    with monkeypatch.context() as patch:
        patch.setattr(type(model._model.fit.voter.derivation), "space", lambda *_: pytest.fail("all were derived"))
        shares = model.partial_fit(rows[150:], labels[150:]).remove([60, 199]).predict_proba(rows)
    np.testing.assert_allclose(shares, pickle.loads(pickle.dumps(model)).predict_proba(rows), atol=1e-12)


def test_an_update_allocates_less_than_a_copy_of_the_ids_and_keeps_nothing():
    rows, labels = clouds(1, 20_400)
    model = train_model(KNN(), Settings(window=20_000), rows[:20_000], labels[:20_000], names=range(20_000))
    add_rows(model, rows[:1], labels[:1])  # makes room to grow
    peaks = np.empty(400)
    tracemalloc.start()
    try:
        for turn, row in enumerate(range(20_000, 20_400)):
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            new = add_rows(model, rows[row : row + 1], labels[row : row + 1], names=[row])
            remove_rows(model, new if row % 2 else [])
            peaks[turn] = tracemalloc.get_traced_memory()[1] - before
        # Tracing covers the whole process, in which other tests' threads may live on.
        kept = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/mfsknn/*")])
    finally:
        tracemalloc.stop()
    assert sum(trace.size for trace in kept.traces) < 50_000
    assert np.quantile(peaks, 0.9) < model.ids.nbytes


def test_a_late_column_is_not_scaled_by_its_first_tiny_step():
    random = np.random.default_rng(0)
    signal, noise = random.random(400), np.append(np.zeros(100), [1e-4, *random.random(299)])
    rows, labels = np.column_stack([signal, noise]), signal > 0.5
    model = KNNClassifier().fit(rows[:100], labels[:100])
    for row in range(100, 200):
        model.partial_fit(rows[row : row + 1], labels[row : row + 1])
    assert model._model.space.scaling.factors[1] == 1 / noise[:130].max()
    assert model.score(rows[200:], labels[200:]) > 0.9


@pytest.mark.parametrize("estimator", [KNNClassifier(3), AutoMFSClassifier(random_state=0)])
def test_a_window_over_ever_new_categories_does_not_grow(estimator, monkeypatch):
    random = np.random.default_rng(0)
    numbers = np.arange(6000)
    rows = pd.DataFrame({"visitor": [f"v{number // 2}" for number in numbers], "size": random.random(6000)})
    rows["shade"] = random.choice(np.array(["dark", "light", None], object), 6000)
    labels = (rows["size"] > 0.5) ^ (rows["shade"] == "dark")

    def streamed():
        model = clone(estimator).set_params(window=100).fit(rows[:100], labels[:100])
        for start in range(100, 6000, 50):
            model.partial_fit(rows[start : start + 50], labels[start : start + 50])
        return len(model._model.schema.categories[0].texts), model.predict_proba(rows[-200:])

    codes, shares = streamed()
    monkeypatch.setattr("mfsknn.models.lost_categories._HARMLESS", 10_000)
    all_codes, expected = streamed()
    assert codes < 1400 < all_codes == 3000
    np.testing.assert_array_equal(shares, expected)
