import numpy as np
import pandas as pd
import pytest
from tables import make_table

from mfsknn.models import explanation
from mfsknn.models.auto import Auto
from mfsknn.models.ensemble import MFS
from mfsknn.models.explanation import explain
from mfsknn.models.neighbours import KNN
from mfsknn.models.selection import Selection
from mfsknn.models.settings import Settings
from mfsknn.models.training import train_model
from mfsknn.models.updating import remove_rows
from mfsknn.tuning import poll

MODES = [MFS(20), MFS(60, 2, confidence=0.9), KNN(1), KNN(4), KNN(5, "distance"), Selection(patience=1), Auto()]


def shares_by_class(why):
    sums = why.neighbours.groupby(["query", "label"])["share"].sum().unstack(fill_value=0)
    return sums.reindex(columns=why.probabilities.columns, fill_value=0).to_numpy()


@pytest.mark.parametrize("prior", [None, [1, 5, 2]])
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
@pytest.mark.parametrize("mode", MODES, ids=str)
def test_shares_add_up_to_the_probabilities(mode, metric, prior):
    for seed in range(3):
        table = make_table(seed)
        settings = Settings(metric, categorical_features=table.categorical, class_prior=prior, random_state=seed)
        model = train_model(mode, settings, table.train, table.labels)
        why = explain(model, table.test)
        np.testing.assert_allclose(shares_by_class(why), model.predict_proba(table.test), atol=1e-9)
        np.testing.assert_array_equal(why.probabilities, model.predict_proba(table.test))
        np.testing.assert_array_equal(why.predictions, model.predict(table.test))
        np.testing.assert_array_equal(why.neighbours["label"], table.labels[why.neighbours["id"]])


@pytest.fixture
def model():
    frame = pd.DataFrame(
        {
            "share": [9.0, 1.0, 1.0, 2.0, np.nan],
            "town": ["Ely", "Rye", "Rye", "Rye", None],
            "seen": pd.to_datetime(["2020-03-01"] * 5),
        }
    )
    return train_model(KNN(3), Settings(), frame, list("abaab"), names=list("vwxyz"))


QUERY = pd.DataFrame({"share": [1.75], "town": ["Wem"], "seen": pd.to_datetime(["2021-05-06"])})


def test_rows_keep_their_ids_names_and_values_after_a_removal(model):
    before = explain(model, QUERY)
    remove_rows(model, [0, 1])
    table = explain(model, QUERY).table()
    assert table.index.tolist() == ["query", 2, 3, 4]
    assert table.columns.tolist() == ["name", "label", "share", "share", "town", "seen"]
    assert table["name"].tolist()[1:] == ["x", "y", "z"]
    assert table["label"].tolist() == ["a", "a", "a", "b"]
    np.testing.assert_array_equal(table.iloc[:, 3], [1.75, 1, 2, np.nan])
    assert table["town"].fillna("missing").tolist() == ["Wem", "Rye", "Rye", "missing"]
    assert table["seen"].dt.year.tolist() == [2021, 2020, 2020, 2020]
    assert before.values["share"].to_dict() == {1: 1, 2: 1, 3: 2}
    assert model.schema.categories[1].texts == ["Ely", "Rye"]


def test_tied_rows_share_a_place_and_the_largest_share_comes_first():
    model = train_model(KNN(2), Settings(), [[1], [1], [2], [9]], list("baab"))
    why = explain(model, [[9], [1.9]])
    assert why.voters(-1)["share"].to_dict() == {2: 0.5, 0: 0.25, 1: 0.25}
    assert why.table(1, top=2).index.tolist() == ["query", 2, 0]
    assert why.vote(1).to_dict() == {"a": 0.75, "b": 0.25}
    with pytest.raises(ValueError, match="no query 2"):
        why.table(2)


def test_printing_is_short_and_accounts_for_the_whole_vote():
    model = train_model(KNN(8), Settings(), np.arange(8.0)[:, None], list("aaaaaabb"))
    text = str(explain(model, np.zeros((50, 1))))
    assert text.startswith("Query 0: a 75.0%, b 25.0%\n")
    assert text.count("and 3 more, with 37.5% of the vote") == 3
    assert "50 queries in all" in text


def test_printed_cells_are_plain(model):
    lines = str(explain(model, QUERY.assign(share=np.nan, town="\x1b[2J"))).splitlines()
    assert lines[2].split()[:3] == ["query", "b", "'\\x1b[2J'"]
    assert lines[3].split() == ["4", "z", "b", "33.3%", "2020-03-01", "00:00:00"]


def test_text_in_a_column_that_was_empty_in_training():
    model = train_model(KNN(), Settings(), pd.DataFrame({"size": [1, 2], "note": np.nan}), ["a", "b"])
    why = explain(model, pd.DataFrame({"size": [2], "note": ["new"]}))
    assert why.table().loc["query", ["label", "note"]].tolist() == ["b", "new"]


def test_no_queries(model):
    why = explain(model, QUERY.iloc[:0])
    assert (len(why), len(why.neighbours), str(why)) == (0, 0, "No queries")


def test_blocks_change_nothing_and_too_many_voters_are_refused(monkeypatch):
    table = make_table(4)
    model = train_model(MFS(10, 2), Settings(random_state=0), table.train, table.labels)
    whole = explain(model, table.test)
    monkeypatch.setattr(poll, "_CELLS", 7 * len(table.train))
    pd.testing.assert_frame_equal(explain(model, table.test).neighbours, whole.neighbours)
    monkeypatch.setattr(explanation, "MOST_SHARES", len(whole.neighbours) // 2)
    with pytest.raises(ValueError, match="fewer rows"):
        explain(model, table.test)


@pytest.mark.parametrize(
    "times",
    [
        [f"{hour}:{5 * hour:02}" for hour in range(12)],
        ["0:00:00", "9:05:10", "14:21:55.25", "26:00:01"],
        ["0:07.5", "10:00", "59:30", "1:02:11"],
    ],
)
def test_times_are_shown_as_they_were_written(times):
    table = pd.DataFrame({"time": [*times, None]})
    why = explain(train_model(KNN(), Settings(), table, np.arange(len(table)) % 2), table)
    for shown in (why.queries["time"], why.values["time"]):
        assert shown.fillna("?").tolist() == [*times, "?"]
