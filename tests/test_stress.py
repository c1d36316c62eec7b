"""Threads, processes, interruption and unwritable folders."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tables import make_table

from mfsknn import KNNClassifier, MFSClassifier, SequentialNNClassifier, threads
from mfsknn.search import planner


@pytest.mark.parametrize("algorithm", ["auto", "tree"])
@pytest.mark.parametrize("estimator", [MFSClassifier(30, 4, random_state=0), KNNClassifier(5)])
def test_eight_threads_predict_on_one_model(estimator, algorithm):
    table = make_table(0, 3000, 800, 7, kinds=("smooth", "grid", "gappy", "many category"))
    estimator.set_params(categorical_features=table.categorical, algorithm=algorithm, n_jobs=2)
    expected = estimator.fit(table.train, table.labels).predict_proba(table.test)
    estimator.fit(table.train, table.labels)  # so that the threads also race to build the trees
    sizes = [800, 1, 300, 5] * 8
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda size: estimator.predict_proba(table.test[:size]), sizes))
    for size, answer in zip(sizes, answers, strict=True):
        np.testing.assert_array_equal(answer, expected[:size])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_a_child_process_can_predict_after_its_parent_has(method):
    table = make_table(1, 3000, 1000, 6, kinds=("smooth",))
    model = MFSClassifier(20, 3, random_state=0, n_jobs=2).fit(table.train, table.labels)
    expected = model.predict(table.test)
    with multiprocessing.get_context(method).Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(model.predict, (table.test,)).get(300), expected)


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX signal")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_search_in_the_middle_of_a_kernel(n_jobs, monkeypatch):
    random = np.random.default_rng(0)
    model = KNNClassifier(metric="manhattan", algorithm="scan", n_jobs=n_jobs)
    model.fit(random.random((100_000, 50)), random.integers(0, 2, 100_000))
    expected, tasks, finished, search = model.predict(np.eye(50)), [], threading.Semaphore(0), planner.search

    def interrupted_search(task, *arguments):
        tasks.append(task)
        if task.chosen[0] == 0:
            threading.Timer(0.02, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
        turn = search(task, *arguments)
        finished.release()
        return turn

    with monkeypatch.context() as patch:
        patch.setattr(planner, "search", interrupted_search)
        with pytest.raises(KeyboardInterrupt):
            model.predict(random.random((160_000, 50)))
        assert all(finished.acquire(timeout=60) for _ in tasks)
    assert sum(task.answered.sum() for task in tasks) < 80_000
    np.testing.assert_array_equal(model.predict(np.eye(50)), expected)


@pytest.mark.parametrize("algorithm", ["scan", "tree"])
def test_a_search_that_outlasts_its_estimate_pauses_and_goes_on(algorithm, monkeypatch):
    table = make_table(2, 3000, 150, 4, kinds=("smooth",))
    far = table.test + np.array([1e8, 0, 0, 0])  # float32 can rule out no row
    model = MFSClassifier(3, 4, replace=False, algorithm=algorithm, n_jobs=1).fit(table.train, table.labels)
    expected, pauses, search = model.predict_proba(far), [], planner.search

    def watched_search(task, *arguments):
        turn = search(task, *arguments)
        pauses.append(turn < len(task.members))
        return turn

    monkeypatch.setattr(planner, "search", watched_search)
    monkeypatch.setattr(planner, "STINT", 2e6)
    np.testing.assert_array_equal(model.predict_proba(far), expected)
    assert sum(pauses) >= 3


def test_an_error_in_one_thread_reaches_the_caller_and_stops_the_rest():
    started = []

    def work(piece, stop):
        started.append(piece)
        if piece == 0:
            raise MemoryError
        while not stop[0]:
            pass

    with pytest.raises(MemoryError):
        threads.run_pieces(work, range(100), 3, np.inf)
    assert len(started) <= 3


def test_all_cores_means_those_that_joblib_allows(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [threads.thread_count(n_jobs) for n_jobs in (-1, -2, None, 3)] == [1, 1, 1, 3]


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of files")
@pytest.mark.parametrize("cache", ["file/unmakeable", "full"])
def test_kernels_run_without_a_writable_cache(tmp_path, cache):
    (tmp_path / "file").touch()
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
    program = "import numpy; from mfsknn.table.scaling import column_extremes as f; print(f(numpy.eye(2)).tolist())"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
    result = subprocess.run([sys.executable, "-Bc", limit + program], env=environment, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[[0.0, 0.0], [1.0, 1.0]]\n", "")


@pytest.mark.parametrize("estimator", [MFSClassifier(5), KNNClassifier("auto"), SequentialNNClassifier("backward")])
def test_massive_ties_need_no_rows_by_rows_memory(estimator):
    rows, labels = np.zeros((200_000, 2)), np.arange(200_000) % 4 // 3
    probabilities = estimator.fit(rows, labels).predict_proba(rows)
    np.testing.assert_allclose(probabilities, np.broadcast_to([0.75, 0.25], probabilities.shape))
