from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectFromModel
from tables import make_table

from mfsknn import MFSClassifier
from mfsknn.models import importance
from mfsknn.models.auto import Auto
from mfsknn.models.ensemble import MFS, Ensemble
from mfsknn.models.growth import scores_by_members
from mfsknn.models.importance import column_importances
from mfsknn.models.left_out import LeftOut
from mfsknn.models.mode import Fit
from mfsknn.models.neighbours import KNN
from mfsknn.models.settings import Settings
from mfsknn.models.training import train_model
from mfsknn.models.updating import add_rows, remove_rows
from mfsknn.storage import load_model, save_model


def train(X, y, size=0.5, members=40, groups=None, **keywords):
    return train_model(MFS(members, size), Settings(**{"random_state": 0} | keywords), X, y, groups=groups)


def planted(rows=300, columns=10, shift=1.5):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(rows, columns)), random.integers(0, 2, rows)
    X[:, :3] += shift * y[:, None]
    return X, y


@pytest.fixture(params=["swapping", "contrasts"])
def either_method(request, monkeypatch):
    if request.param == "contrasts":
        monkeypatch.setattr(importance, "_WIDEST_TO_SWAP", 0)


def test_planted_columns_of_every_kind_come_first(either_method):
    X, y = planted()
    frame = pd.DataFrame(X)
    frame[1] = np.where(X[:, 1] > 0.75, "high", "low")
    frame[2] = np.where(X[:, 2] > 0.75, np.nan, X[:, 3])  # only its gaps tell
    frame[8], frame[9] = 7.0, np.nan
    shares = column_importances(train(frame, y))
    assert shares[:3].min() > 2 * shares[3:].max()
    assert shares[8] == shares[9] == shares.min() == 0
    assert shares.sum() == pytest.approx(1)


def test_the_learned_ensemble(either_method):
    shares = column_importances(train_model(Auto(), Settings(random_state=0), *planted()))
    assert shares[:3].min() > 3 * shares[3:].max()


def test_noise_earns_nothing_from_members_of_one_column():
    shares = column_importances(train(*planted(1000, shift=2), size=1))
    assert shares[3:].sum() < 0.2


def test_columns_that_tell_only_together_are_found(either_method):
    X = np.random.default_rng(0).uniform(-1, 1, (400, 6))
    shares = column_importances(train(X, X[:, 4] * X[:, 5] > 0, size=4))
    assert shares[4:].min() > 5 * shares[:4].max()


@pytest.mark.parametrize("shift", [3, 50])
def test_a_wide_table_even_if_every_vote_is_unanimous(shift):
    shares = column_importances(train(*planted(80, 1500, shift), size=1.0 if shift == 3 else 20_000, members=10))
    assert set(np.argsort(shares)[-3:]) == {0, 1, 2}


@pytest.mark.parametrize("grouped", [False, True])
def test_the_order_of_rows_changes_nothing_even_in_a_sample(either_method, monkeypatch, grouped):
    for name, rows in {"_MOST_ASKED": 70, "_FEWEST_ASKED": 70, "_MOST_VOTING": 50, "_FEWEST_VOTING": 50}.items():
        monkeypatch.setattr(importance, name, rows)
    table, results = make_table(3, rows=120), []
    for order in (np.arange(120), np.random.default_rng(0).permutation(120)):
        model = train(table.train[order], table.labels[order], categorical_features=table.categorical)
        groups = order % 9 if grouped else None
        results.append(np.append(column_importances(model, groups), scores_by_members(model, groups).scores))
    assert results[0][:5].any()
    np.testing.assert_array_equal(*results)


def test_asking_only_the_members_that_drew_a_column_is_exact():
    @dataclass
    class Opaque:
        ensemble: Ensemble

        def __getattr__(self, name):
            return getattr(self.ensemble, name)

    model, other = train(*planted()), train(*planted())
    other.fit = Fit(Opaque(other.fit.voter), {})
    np.testing.assert_allclose(column_importances(model), column_importances(other), atol=1e-9)


def test_a_column_that_only_identifies_the_group_earns_nothing(either_method):
    random = np.random.default_rng(1)
    groups = np.repeat(np.arange(100), 5)
    y = random.integers(0, 2, 100)[groups]
    X = np.column_stack([groups, random.normal(size=500) + y])
    model = train(X, y, size=1, groups=groups, categorical_features=[0])
    assert column_importances(model, np.arange(500))[0] > 0.5
    assert column_importances(model, groups)[0] == column_importances(model)[0] == 0
    assert scores_by_members(model, groups).scores.max() < 0.75 < scores_by_members(model, np.arange(500)).scores.max()


def test_a_few_groups_of_one_class_each():
    X, y = planted()
    groups = 2 * y + np.arange(300) % 2
    assert set(np.argsort(column_importances(train(X, y), groups))[-3:]) == {0, 1, 2}


def test_groups_go_by_id_after_a_removal():
    model = train(np.arange(8.0)[:, None], list("abababab"))
    remove_rows(model, [0, 1])
    sample = LeftOut.sample(model, list("xxxyyz"), 6, 6)
    for value, (start, stop) in zip(sample.values[:, 0], sample.skips, strict=True):
        assert set(sample.poll.space.values[start:stop, 0]) == next(g for g in ({2, 3, 4}, {5, 6}, {7}) if value in g)


def test_importances_follow_the_rows_and_cannot_be_changed_from_outside():
    X, y = planted()
    model = train(X, y)
    column_importances(model)[:] = 0
    assert column_importances(model).argmax() < 3
    add_rows(model, X[:, ::-1], y)
    remove_rows(model, range(300))
    assert column_importances(model).argmax() >= 7


def test_they_drive_select_from_model():
    X, y = planted()
    selector = SelectFromModel(MFSClassifier(30, random_state=0), importance_getter=MFSClassifier.column_importances)
    np.testing.assert_array_equal(selector.fit_transform(X, y), X[:, :3])


def test_tables_with_nothing_to_measure(either_method):
    assert not column_importances(train(np.ones((70, 4)), np.arange(70) % 3)).any()
    assert column_importances(train([[1, 2], [3, 4]], ["a", "a"])).tolist() == [0, 0]
    with pytest.raises(ValueError, match="No row can be left out"):
        column_importances(train([[1, 2]], ["a"]))
    with pytest.raises(ValueError, match="No row can be left out"):
        column_importances(train(*planted()), np.zeros(300))
    with pytest.raises(ValueError, match="for the ensembles"):
        column_importances(train_model(KNN(), Settings(), *planted()))


@pytest.mark.parametrize("keywords", [{}, {"scoring": "brier"}, {"class_prior": [1, 3]}])
def test_the_score_by_members_is_that_of_a_smaller_ensemble_left_out(keywords):
    growth = scores_by_members(train(*planted(), size=4, **keywords))
    assert (growth.members[0], growth.members[-1], growth.rows) == (1, 40, 300)
    for members, score in list(zip(growth.members.tolist(), growth.scores, strict=True))[::7]:
        results = train(*planted(), size=[4, 5], members=members, **keywords).fit.results
        assert score == pytest.approx(results["mean_test_score"][0])


def test_the_noise_columns_of_waveform_come_last(data_folder):
    cells = np.loadtxt(data_folder / "waveform-noise.data.gz", delimiter=",")
    shares = column_importances(train(cells[:, :-1], cells[:, -1], size="auto", members=100))
    assert shares[1:20].min() > shares[21:].max()  # all three waves are 0 in columns 0 and 20


def test_a_model_keeps_its_groups_through_updates_and_saving(tmp_path):
    random = np.random.default_rng(0)
    groups = random.permutation(np.repeat(np.arange(40), 5))
    X, y = random.normal(size=(40, 3))[groups], random.integers(0, 2, 40)[groups]
    model = train(X, y, groups=groups)
    remove_rows(model, [3, 50])
    add_rows(model, X[:2] + 1, y[:2])
    save_model(model, tmp_path / "model")
    expected = scores_by_members(model, [*np.delete(groups, [3, 50]), -1, -2]).scores
    np.testing.assert_allclose(scores_by_members(load_model(tmp_path / "model")).scores, expected)
    assert expected[-1] < 0.8
