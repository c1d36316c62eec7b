"""What goes into a model file, and what comes out."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from saved_models import ESTIMATORS, FOLDER, QUERIES, answers, fitted, make_rows
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold

from mfsknn import AutoMFSClassifier, KNNClassifier, MFSClassifier, load
from mfsknn.models.neighbours import KNN
from mfsknn.models.settings import Settings
from mfsknn.models.training import train_model
from mfsknn.models.updating import add_rows, remove_rows
from mfsknn.storage import load_model, locked, save_model


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def reloaded(estimator, path):
    estimator.save(path)
    return load(path)


@pytest.mark.parametrize("mode", ESTIMATORS)
def test_a_model_opens_whole(mode, path):
    original = fitted(mode)
    copy = reloaded(original, path)
    assert os.listdir(path.parent) == ["model"]
    assert (type(copy), copy.get_params(), copy.seed_) == (type(original), original.get_params(), original.seed_)
    assert copy.feature_names_in_.tolist() == list(QUERIES)
    assert copy._model.named_path() == original._model.named_path()
    np.testing.assert_equal(copy.cv_results_, original.cv_results_)
    np.testing.assert_array_equal(copy.predict_proba(QUERIES), original.predict_proba(QUERIES))
    copy.save(path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()
    for rows in (make_rows(34, 36), make_rows(36, 60)):  # the second brings a refit
        assert answers(copy.partial_fit(*rows)) == answers(original.partial_fit(*rows))


@pytest.mark.parametrize("fixture", sorted(FOLDER.glob("*.json")), ids=lambda path: path.stem)
def test_files_of_every_format_still_open(fixture):
    expected, found = json.loads(fixture.read_text()), answers(load(fixture.with_suffix(".npz")))
    np.testing.assert_allclose(found.pop("probabilities"), expected.pop("probabilities"), atol=1e-9)
    assert found == expected


@pytest.mark.parametrize(
    "classes",
    [
        np.array([3, 200], np.uint8),
        np.array([2**62, 2**62 + 1]),
        np.array([-1, 1], np.float32),
        np.array([False, True]),
        np.array([b"a", b"b"]),
        np.array(["01", "é\n"]),
        np.array(["1", "\ud800\0"], object),
        np.array([1, 2**70], object),
        np.array([False, True], object),
        np.fromiter([(1, "a"), (1, "b")], object),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[s]"),
    ],
    ids=lambda classes: str(classes.dtype),
)
def test_labels_keep_their_type(classes, path):
    predicted = reloaded(KNNClassifier().fit([[0], [1]], classes), path).predict([[0], [1]])
    assert (predicted.dtype, repr(predicted.tolist())) == (classes.dtype, repr(classes.tolist()))


def test_labels_that_need_a_pickle_are_refused_and_the_old_file_stays(path):
    path.write_text("old")
    with pytest.raises(TypeError, match=r"can't hold .* Period"):
        KNNClassifier().fit([[0], [1]], pd.period_range("2020", periods=2, freq="M")).save(path)
    with pytest.raises(NotFittedError):
        KNNClassifier().save(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize(
    ("keyword", "value", "stored"),
    [
        ("class_prior", {0: 1, 1: 2.5}, {0: 1, 1: 2.5}),
        ("class_prior", pd.Series([3, 1], [1, 0]), {0: 1, 1: 3}),
        ("class_prior", np.array([0.2, 0.8]), np.array([0.2, 0.8])),
        ("categorical_features", pd.Index(["b"]), ["b"]),
        ("categorical_features", np.array([False, True]), np.array([False, True])),
        ("subset_size", range(1, 3), [1, 2]),
        ("subset_size", 1.0, 1.0),
        ("subset_size", np.int32(1), 1),
        ("n_sizes", np.int64(2), 2),
        ("metric", ("manhattan", "euclidean"), ("manhattan", "euclidean")),
        ("cv", 0.25, 0.25),
    ],
)
def test_keywords_come_back(keyword, value, stored, path):
    rows, labels = pd.DataFrame({"a": np.arange(24.0), "b": np.arange(24) % 5}), np.arange(24) % 2
    original = MFSClassifier(5, random_state=1).set_params(**{keyword: value}).fit(rows, labels)
    copy = reloaded(original, path)
    assert type(getattr(copy, keyword)) is type(stored)
    np.testing.assert_equal(getattr(copy, keyword), stored)
    np.testing.assert_array_equal(clone(copy).fit(rows, labels).predict_proba(rows), original.predict_proba(rows))


def test_a_generator_is_stored_as_the_seed_that_it_gave(path):
    original = MFSClassifier(5, random_state=np.random.default_rng(0)).fit(*make_rows(0, 30))
    assert reloaded(original, path).random_state == original.seed_


def test_a_splitter_is_not_stored_and_is_asked_for_on_refitting(path):
    rows, groups = make_rows(0, 30), np.arange(30) // 5
    original = KNNClassifier("auto", cv=GroupKFold(3)).fit(*rows, groups)
    copy = reloaded(reloaded(original, path), path)
    assert answers(copy) == answers(original)
    with pytest.raises(ValueError, match="GroupKFold, could not be saved"):
        clone(copy).fit(*rows, groups)


def test_names_and_layout_pass_through_an_estimator(path):
    model = train_model(KNN(), Settings(), [[0], [1]], ["a", "b"], names=["first", None])
    model.layout = {"array": "not one", "names": ["x", None], "nested": [{"tuple": []}]}
    save_model(model, path)
    load(path).partial_fit([[2]], ["a"]).save(path)
    copy = load_model(path)
    assert (copy.layout, copy.names.tolist(), copy.next_id) == (model.layout, ["first", None, None], 3)


@pytest.mark.parametrize("secret_row", [0, 24])
@pytest.mark.parametrize("window", [None, 25])
def test_a_removed_row_is_gone_from_the_file(secret_row, window, path):
    rows, names = [[float(row), "common"] for row in range(25)], [f"row {row}" for row in range(25)]
    rows[secret_row], names[secret_row] = [12.3456789, "rare disease"], "Private Person"
    traces = [np.float64(12.3456789).tobytes(), b"rare disease", b"Private Person"]
    model = train_model(KNN(), Settings(window=window), rows, np.arange(25) % 2, names=names)
    save_model(model, path)
    assert all(trace in path.read_bytes() for trace in traces)
    if window:
        add_rows(model, [[1, "common"]] * (secret_row + 1), [0] * (secret_row + 1))
    else:
        remove_rows(model, secret_row)
    save_model(model, path)
    assert not any(trace in path.read_bytes() for trace in traces)


def test_saving_changes_no_answer_after_a_learned_category_has_gone(path):
    rows, labels = make_rows(0, 90)
    rows.loc[labels == "elm", "colour"] = "telling"
    original = AutoMFSClassifier(random_state=0).fit(rows, labels).remove(np.flatnonzero(labels == "elm"))
    copy = reloaded(original, path)
    assert b"telling" not in path.read_bytes()
    np.testing.assert_array_equal(copy.predict_proba(rows), original.predict_proba(rows))
    for model in (copy, original):
        model.partial_fit(rows[:9], labels[:9])
    np.testing.assert_array_equal(copy.predict_proba(rows), original.predict_proba(rows))


def test_a_column_that_got_its_kind_from_no_rows_is_saved_with_it(path):
    rows, labels = make_rows(0, 30)
    model = KNNClassifier().fit(rows, labels).partial_fit(rows[:0].astype({"empty": "category"}), labels[:0])
    assert answers(reloaded(model, path)) == answers(model)


def test_numpy_opens_the_file(path):
    KNNClassifier().fit([[1, 2], [3, 4]], ["a", "b"]).save(path)
    with np.load(path, allow_pickle=False) as archive:
        assert json.loads(archive["mfsknn.json"])["format"] == 1
        assert archive["values"].tolist() == [[1, 2], [3, 4]]


def test_no_update_is_lost_under_the_lock_even_through_a_link(path):
    save_model(train_model(KNN(), Settings(), np.arange(30)[:, None], np.arange(30) % 2), path)
    link, together = path.with_name("link"), threading.Barrier(2)
    link.symlink_to(path)

    def update(name):
        for _ in range(4):
            together.wait(20)
            with locked(name):
                model = load_model(name)
                add_rows(model, [[0]], [0])
                save_model(model, name)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(update, [path, link]))
    assert load_model(path).next_id == 38


def test_locking_in_a_missing_folder_leaves_nothing_behind(path):
    with pytest.raises(FileNotFoundError), locked(path / "model"):
        pass
    assert os.listdir(path.parent) == []


def test_loading_imports_neither_scikit_learn_nor_dask():
    program = (
        "import sys; from mfsknn.storage import load_model; load_model(sys.argv[1]);"
        "print({'sklearn', 'dask', 'distributed'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, FOLDER / "format1-mfs.npz"], text=True)
    assert printed.strip() == "set()"
