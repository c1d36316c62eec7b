"""Time mfsknn beside its peers and print the ratios.

python benchmarks/speed.py DATA_FOLDER [SECTION ...]
"""

import argparse
import gzip
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import peers
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits
from timing import (
    THREADS,
    check_environment,
    duration,
    let_threads_rest,
    print_heading,
    print_ratios,
    print_row,
    seconds,
)

from mfsknn import KNNClassifier, MFSClassifier, SequentialNNClassifier
from mfsknn.models.ensemble import spread_sizes
from mfsknn.search import METRICS

FIVE = ("letter", "satimage", "optdigits", "shuttle", "adult")
FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
Rows = Iterator[tuple[str, float, str, float]]


class Workload:
    """Tables of numbers are arrays, mixed ones frames; labels are integers."""

    def __init__(self, split: datasets.Split) -> None:
        self.split, mixed = split, (split.train.dtypes == "category").any()
        self.train, self.test = (part if mixed else np.ascontiguousarray(part) for part in (split.train, split.test))
        self.labels = np.unique(split.train_labels, return_inverse=True)[1]
        self.encoded = cache(partial(peers.Encoded, split.train, split.test))

    def time(self, estimator: object) -> float:
        let_threads_rest()
        estimator.set_params(n_jobs=THREADS)
        return seconds(lambda: estimator.fit(self.train, self.labels).predict(self.test))

    def subsets(self, size: int | float) -> np.ndarray:
        return MFSClassifier(subset_size=size, random_state=0).fit(self.train, self.labels).subsets_


@cache
def workload(name: str) -> Workload:
    if name != "Fashion-MNIST":
        return Workload(datasets.full_size(arguments.data, name))
    parts = []
    for part in ("train", "t10k"):
        pixels, labels = (
            gzip.decompress((FASHION / f"{part}-{kind}-ubyte.gz").read_bytes())
            for kind in ("images-idx3", "labels-idx1")
        )
        parts.append(pd.DataFrame(np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 784).astype(np.float32)))
        parts.append(np.frombuffer(labels, np.uint8, offset=8))
    return Workload(datasets.Split(*parts))


def bagging(members: int, size: int | float) -> BaggingClassifier:
    return BaggingClassifier(
        KNeighborsClassifier(1), members, max_features=size, bootstrap=False, bootstrap_features=True
    )


def default_job() -> Rows:
    """The default job: choose the size, then predict"""
    seeds = range(3)
    for name in FIVE:
        work, total = workload(name), 0.0
        models = [MFSClassifier(random_state=seed) for seed in seeds]
        ours = float(np.mean([work.time(model) for model in models]))
        sizes = spread_sizes(work.train.shape[1], 10)
        for turn, size in enumerate(sizes):
            total += peers.best_script(work.encoded(), np.roll(work.subsets(size), turn, 0), 1, leave_one_out=True)[1]
        total += peers.best_script(work.encoded(), models[0].subsets_, 2)[1]
        yield name, ours, "best script, leave-one-out", total
        if name in ("letter", "satimage"):
            rows, queries = work.encoded().of()
            search = GridSearchCV(bagging(4, 1.0), {"max_features": sizes}, cv=5, n_jobs=THREADS)
            GridSearchCV(bagging(1, 1.0), {"max_features": sizes[:2]}, cv=2, n_jobs=THREADS).fit(rows, work.labels)
            theirs = seconds(lambda s=search, r=rows, w=work, q=queries: s.fit(r, w.labels).predict(q), 1, warm=False)
            against_grid_search.append((name, ours, "GridSearchCV over bagging", 25 * theirs))


against_grid_search: list[tuple[str, float, str, float]] = []


def fixed_size() -> Rows:
    """100 members of a fixed size: fit and predict"""
    jobs = [(name, share) for name in FIVE for share in (0.3, 0.6)] + [("Fashion-MNIST", 0.1)] * FASHION.exists()
    for name, share in jobs:
        work, model = workload(name), MFSClassifier(subset_size=share, random_state=0)
        ours = work.time(model)
        names, theirs = peers.best_script(work.encoded(), model.subsets_, 1 if share == 0.1 else 5)
        yield f"{name}, {share:.0%}", ours, ", ".join(sorted(names)), theirs


def _knn(names: tuple[str, ...], metrics: tuple[str, ...]) -> Rows:
    for name in names:
        for metric in metrics:
            for k in (1, 10):
                work = workload(name)
                ours = work.time(KNNClassifier(k, metric=metric))
                yield f"{name}, {metric}, k = {k}", ours, *peers.fastest(*work.encoded(metric).of(), k, metric)


def knn() -> Rows:
    """Plain kNN: fit and predict"""
    return _knn(FIVE, METRICS)


def wide_knn() -> Rows:
    """Plain kNN on 784 columns"""
    return _knn(("Fashion-MNIST",) * FASHION.exists(), METRICS[:1])


def choose_k() -> Rows:
    """Choose k and the metric"""
    for name in ("satimage", "letter"):
        work = workload(name)
        ours = work.time(KNNClassifier("auto", metric="auto"))
        rows, grid = work.encoded().of()[0], {"n_neighbors": [5, 15, 26], "metric": METRICS}
        search = GridSearchCV(KNeighborsClassifier(), grid, cv=5, n_jobs=THREADS)
        yield name, ours, "GridSearchCV", 10 * seconds(partial(search.fit, rows, work.labels), 1)


def selection() -> Rows:
    """Add or drop ten columns"""
    for name in ("satimage", "optdigits"):
        work = workload(name)
        for direction, count in (("forward", 10), ("backward", work.train.shape[1] - 10)):
            ours = work.time(SequentialNNClassifier(direction, count))
            peer = SequentialFeatureSelector(KNeighborsClassifier(1), n_features_to_select=count, direction=direction)
            peer.set_params(cv=5, n_jobs=THREADS)
            theirs = seconds(partial(peer.fit, work.encoded().of()[0], work.labels), 1, warm=False)
            yield f"{name}, {direction}", ours, "SequentialFeatureSelector", theirs


def one_row() -> Rows:
    """One row at a time, 100 members"""
    work = workload("letter")
    rows, queries = work.encoded().of()
    ours, peer = (
        MFSClassifier(subset_size=10, random_state=0, n_jobs=THREADS).fit(work.train, work.labels),
        bagging(100, 10),
    )
    peer.fit(rows, work.labels)
    ours_each = seconds(lambda: [ours.predict(row[None]) for row in work.test[:200]]) / 200
    yield "letter: predict", ours_each, "bagging", seconds(lambda: [peer.predict(row[None]) for row in queries[:5]]) / 5

    work = workload("shuttle")
    rows, queries = work.encoded().of()
    stream, peer = Stream(work), bagging(100, 5).set_params(n_jobs=THREADS)
    theirs = seconds(lambda: peer.fit(rows[:40_000], work.labels[:40_000]).predict(queries[:1]))
    yield "shuttle: add, remove, predict", seconds(partial(stream.turn, 200)) / 200, "refitting bagging", theirs


def process() -> Rows:
    """A whole `mfs` process"""
    glass = Path(arguments.data, "glass-noid.data").resolve()
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        ours = seconds(partial(run, [sys.executable, "-m", "mfsknn", glass, glass, "9"]), 5)
        theirs = seconds(partial(run, [sys.executable, "-c", "import pandas, sklearn.ensemble"]), 5)
    yield "glass", ours, "importing pandas and sklearn.ensemble", theirs


class Stream:
    """A model of 40,000 rows that takes one, drops its oldest and predicts one."""

    def __init__(self, work: Workload) -> None:
        self.work, self.turns = work, 0
        self.model = MFSClassifier(subset_size=5, random_state=0, n_jobs=THREADS)
        self.model.fit(work.train[:40_000], work.labels[:40_000])

    def turn(self, count: int) -> None:
        for turn in range(self.turns, self.turns + count):
            row = (40_000 + turn) % len(self.work.labels)
            self.model.partial_fit(self.work.train[row : row + 1], self.work.labels[row : row + 1]).remove([turn])
            self.model.predict(self.work.test[turn % len(self.work.test)][None])
        self.turns += count


def long_stream() -> None:
    import psutil

    print_heading("100,000 updates", "Updates", "Each", "Process memory")
    stream = Stream(workload("shuttle"))
    stream.turn(10)
    for _ in range(4):
        each = seconds(partial(stream.turn, 25_000), 1, warm=False) / 25_000
        print_row(f"{stream.turns - 10:,}", duration(each), f"{psutil.Process().memory_info().rss / 1e6:.0f} MB")


def confidence() -> None:
    print_heading("Confidence 0.99", "Workload", "Members", "Agreement", "Predict", "Without", "All 100 votes")
    for name in FIVE[:3]:
        work = workload(name)
        full = MFSClassifier(random_state=0, n_jobs=THREADS).fit(work.train, work.labels)
        eager = MFSClassifier(subset_size=full.subset_size_, confidence=0.99, random_state=0, n_jobs=THREADS)
        eager.fit(work.train, work.labels)
        agreement = np.mean(eager.predict(work.test) == full.predict(work.test))
        taken = [
            duration(seconds(partial(job, work.test))) for job in (eager.predict, full.predict, full.predict_proba)
        ]
        print_row(name, f"{eager.members_consulted(work.test).mean():.1f}", f"{agreement:.2%}", *taken)


def wide_selection() -> None:
    print_heading("Backward selection on arrhythmia (452 x 279)", "Down to", "Steps", "Time")
    table, labels, _ = datasets.read(arguments.data, "arrhythmia.data")
    for target in ("auto", 1):
        model = SequentialNNClassifier("backward", target, n_jobs=THREADS)
        taken = seconds(partial(model.fit, table, labels), warm=target == "auto")
        print_row(target, len(model.path_) - 1, duration(taken))


def limit() -> None:
    """Noise, which no tree can prune, so that every multiply-add is done."""
    print_heading("The scan against the machine's limit", "Kernel", "G multiply-adds a second", "Share")
    random = np.random.default_rng(0)
    square = random.random((4096, 4096), np.float32)
    most = 4096**3 / seconds(lambda: square @ square)
    print_row("NumPy float32 matrix product", f"{most / 1e9:.0f}", "100%")
    rows, labels = random.random((50_000, 32)), random.integers(0, 2, 50_000)
    gappy = rows.copy()
    gappy[0, 0] = np.nan  # one missing value keeps a member off the byte grid
    for name, table in (("float32 scan", gappy), ("byte scan", rows)):
        model = KNNClassifier(algorithm="scan", n_jobs=THREADS).fit(table, labels)
        let_threads_rest()
        rate = rows.size * 10_000 / seconds(partial(model.predict, random.random((10_000, 32))))
        print_row(name, f"{rate / 1e9:.0f}", f"{rate / most:.0%}")


RATIOS = {job.__name__: job for job in (default_job, fixed_size, knn, wide_knn, choose_k, selection, one_row, process)}
TABLES = {job.__name__: job for job in (long_stream, confidence, wide_selection, limit)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="folder of public data sets, with a manifest.json")
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join([*RATIOS, *TABLES])}")
    arguments = parser.parse_args()
    check_environment()
    with threadpool_limits(THREADS):
        for section in arguments.sections or [*RATIOS, *TABLES]:
            started = time.perf_counter()
            if section in TABLES:
                TABLES[section]()
            else:
                print_ratios(RATIOS[section].__doc__, RATIOS[section]())
            if section == "default_job":
                print_ratios("The same against GridSearchCV", against_grid_search)
            print(f"{section} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
