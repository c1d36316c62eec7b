"""Tuning and prediction on a real cluster of worker processes."""

import gc
import os
import pickle
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cloudpickle
import numpy as np
import pytest
from dask import config
from distributed import Client, LocalCluster, get_task_stream
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from tables import make_table

from mfsknn import AutoMFSClassifier, KNNClassifier, MFSClassifier, SequentialNNClassifier, load
from mfsknn.cluster import connect, dispatch, parcel
from mfsknn.cluster.dispatch import divide

TABLE = make_table(0, 1200, 400, 6, kinds=("smooth", "grid", "gappy", "category"))
ONLY = np.zeros(1, np.int64)


def fitted(client):
    return MFSClassifier(11, random_state=0, client=client).fit(TABLE.train, TABLE.labels)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def held(client):
    """By worker, the keys of the tables in its memory."""
    return {worker: {key for key in keys if "unpack_table" in key} for worker, keys in client.has_what().items()}


@pytest.mark.parametrize(
    ("estimator", "grouped"),
    [
        (MFSClassifier(11, confidence=0.9, class_prior="balanced", random_state=1), False),
        (MFSClassifier(5, cv=3, scoring="brier", random_state=1), False),
        (KNNClassifier("auto", "distance", metric="auto", scoring="auc"), True),
        (SequentialNNClassifier("backward", patience=1), False),
    ],
)
def test_a_cluster_changes_no_answer_and_no_choice(estimator, grouped, client):
    groups = np.arange(len(TABLE.train)) % 97 if grouped else None
    local = estimator.set_params(categorical_features=TABLE.categorical).fit(TABLE.train, TABLE.labels, groups)
    with get_task_stream(client) as tasks:
        spread = clone(local).set_params(client=client).fit(TABLE.train, TABLE.labels, groups)
    assert len({task["worker"] for task in tasks.data if "answer" in task["key"]}) == 2
    np.testing.assert_equal(spread.cv_results_, local.cv_results_)
    np.testing.assert_allclose(spread.predict_proba(TABLE.test), local.predict_proba(TABLE.test), rtol=1e-14)
    for rows in (TABLE.test, TABLE.test[:1], TABLE.test[:0]):
        np.testing.assert_array_equal(spread.predict(rows), local.predict(rows))


def test_the_learned_ensemble_predicts_alike_on_workers(client):
    model = AutoMFSClassifier(categorical_features=TABLE.categorical, random_state=1).fit(TABLE.train, TABLE.labels)
    labels, shares = model.predict(TABLE.test), model.predict_proba(TABLE.test)
    np.testing.assert_array_equal(model.set_params(client=client).predict(TABLE.test), labels)
    np.testing.assert_allclose(model.predict_proba(TABLE.test), shares, rtol=1e-14)
    assert all(held(client).values())


def test_many_large_pieces_come_back_in_order_for_threads_that_ask_at_once(client, monkeypatch):
    model, expected = fitted(client), fitted(None).predict_proba(TABLE.test)
    monkeypatch.setattr("mfsknn.tuning.poll._CELLS", 300)
    monkeypatch.setattr(dispatch, "_LARGEST_INLINE", 0)
    tuned = [MFSClassifier(3, [1, 4], client=each, random_state=0) for each in (client, None)]
    np.testing.assert_equal(*(each.fit(TABLE.train[:200], TABLE.labels[:200]).cv_results_ for each in tuned))
    with ThreadPoolExecutor(2) as pool:
        for shares in pool.map(model.predict_proba, [TABLE.test] * 2):
            np.testing.assert_array_equal(shares, expected)


def test_a_table_travels_once_until_it_changes_and_is_released(client):
    with get_task_stream(client) as tasks:
        model = fitted(client)
        client.amm.run_once()  # would drop the spare copies of a broadcast
        model.predict(TABLE.test)
    assert list(Counter(task["worker"] for task in tasks.data if "unpack_table" in task["key"]).values()) == [1, 1]
    before, local = held(client), fitted(None)
    for each in (model, local):
        each.partial_fit(TABLE.test[:50], [0] * 50).remove(range(100))
    np.testing.assert_array_equal(model.predict_proba(TABLE.test), local.predict_proba(TABLE.test))
    eventually(lambda: all(len(keys) == 1 and keys != before[worker] for worker, keys in held(client).items()))
    del model
    gc.collect()
    eventually(lambda: not any(client.has_what().values()))


def test_clone_shares_the_client_and_files_leave_it_out(client, tmp_path):
    model = fitted(client)
    model.save(tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(model)), load(tmp_path / "model")):
        assert copy.client is None
        np.testing.assert_array_equal(copy.predict(TABLE.test), model.predict(TABLE.test))
    assert clone(model).client is model.client is client
    scores = [cross_val_score(KNNClassifier(client=each), TABLE.train, TABLE.labels, cv=2) for each in (client, None)]
    np.testing.assert_array_equal(*scores)


@dataclass
class Probe:
    """A panel that runs the pickled function `act` on the worker."""

    act: bytes

    def searches(self, asked):
        return 1

    def probabilities(self, poll, queries, asked):
        return pickle.loads(self.act)(poll, queries)[None]


def ask_workers(model, act):
    blocks = model._running().poll().ask(Probe(cloudpickle.dumps(act)), ONLY, model._model.encode(TABLE.test), None, "")
    return np.concatenate([answer[0] for _, answer in blocks])


def test_a_task_uses_its_workers_threads_and_forgets_trees_with_the_client(client):
    model = fitted(None).set_params(client=client, n_jobs=8, algorithm="tree")

    def report(poll, queries):
        return np.tile([poll.engine.threads, poll.space.forest.size > 0], (len(queries), 1))

    model.predict(TABLE.test)
    assert (ask_workers(model, report) == [1, True]).all()
    model._model.space.forget_trees()
    assert (ask_workers(model, report) == [1, False]).all()


def test_an_error_on_a_worker_reaches_the_caller(client):
    with pytest.raises(ZeroDivisionError):
        ask_workers(fitted(client), lambda poll, queries: 1 / 0)


@pytest.mark.parametrize("victims", [1, 2])
def test_workers_killed_mid_job_change_no_answer(victims, client, tmp_path):
    model, expected = fitted(client), fitted(None).predict_proba(TABLE.test)
    voter, doomed = model._model.fit.voter, sorted(client.run(os.getpid).values())[:victims]

    def vote_or_die(poll, queries):
        if os.getpid() in doomed:
            (tmp_path / str(os.getpid())).touch()
            os._exit(1)
        return voter.probabilities(poll, queries)

    np.testing.assert_array_equal(ask_workers(model, vote_or_die), expected)
    assert len(os.listdir(tmp_path)) == victims
    client.wait_for_workers(2, timeout=60)
    np.testing.assert_array_equal(model.predict_proba(TABLE.test), expected)
    eventually(lambda: [len(keys) for keys in held(client).values()] == [1, 1])


def test_rows_that_kill_every_worker_end_in_an_error(client, monkeypatch):
    monkeypatch.setattr(dispatch, "_MOST_ATTEMPTS", 1)
    with pytest.raises(ConnectionError, match="lost with their worker"):
        ask_workers(fitted(client), lambda poll, queries: os._exit(1))


@pytest.mark.parametrize(
    ("rows", "workers", "largest"),
    [(0, 2, 9), (1, 2, 9), (70, 5, 1), (1001, 3, 100), (10**6, 2, 10**6), (10**6, 7, 999)],
)
def test_pieces_cover_the_rows_within_their_limit(rows, workers, largest):
    pieces = divide(rows, workers, 5000, largest)
    assert [0, *(piece.stop for piece in pieces)] == [*(piece.start for piece in pieces), rows]
    assert all(0 < piece.stop - piece.start <= largest for piece in pieces)
    assert len(pieces) <= 2 * rows // largest + 7 * workers


@pytest.mark.parametrize("listening", [False, True])
def test_an_unreachable_scheduler_is_named(listening):
    with socket.socket() as held_port:
        held_port.bind(("127.0.0.1", 0))
        if listening:
            held_port.listen()
        address = f"tcp://127.0.0.1:{held_port.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"No Dask scheduler answers at {address}"), connect(address, 0.3):
            pass


def test_a_workers_address_or_none_is_not_taken_for_a_schedulers(client):
    with pytest.raises(ConnectionError, match="No Dask scheduler"), connect(min(client.nthreads())):
        pass
    with pytest.raises(ValueError, match="empty"), connect(""):
        pass


def test_a_client_that_cannot_work_is_named(cluster):
    with pytest.raises(TypeError, match=r"distributed\.Client"):
        fitted(cluster.scheduler_address)
    with connect(cluster.scheduler_address) as client:
        model = fitted(client)
    with pytest.raises(ConnectionError, match="client is closed"):
        model.predict(TABLE.test)
    assert len(model.set_params(client=None).predict(TABLE.test)) == len(TABLE.test)


def test_a_scheduler_without_workers_is_named():
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet) as empty,
        Client(empty, set_as_default=False) as client,
        config.set({"distributed.comm.timeouts.connect": "0.3s"}),
        pytest.raises(ConnectionError, match="no workers"),
    ):
        fitted(client)


def test_a_worker_of_another_version_refuses():
    with pytest.raises(ValueError, match="Install the same"):
        parcel.Parcel(pickle.dumps(1), "0.0.1").open()


def test_a_missing_extra_is_named():
    program = "import sys; sys.modules['distributed'] = None; import mfsknn.cluster"
    assert "mfsknn[dask]" in subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
