"""Time mfsknn beside its peers and print the ratios.

python benchmarks/speed.py DATA_FOLDER [SECTION ...]
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import peers
from sklearn.base import clone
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
    print_row,
    seconds,
    times,
)

from mfsknn import KNNClassifier, MFSClassifier, SequentialNNClassifier
from mfsknn.models.ensemble import spread_sizes
from mfsknn.options import METRICS

FIVE = ("letter", "satimage", "optdigits", "shuttle", "adult")
FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
AVX2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+lzcnt,+popcnt,+sse4.2"}
Timed = tuple[str, float]  # a peer and its time
Rows = Iterator[tuple[str, float, Callable[[], Timed]]]  # a workload, our time, and how to time the peer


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

    def subsets(self, size: object) -> np.ndarray:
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

    def peer(work: Workload) -> Timed:
        sizes, chosen = spread_sizes(work.train.shape[1], 10), work.subsets("auto")
        tuning = [
            peers.best_script(work.encoded(), np.roll(work.subsets(size), turn, 0), 1, leave_one_out=True)[1]
            for turn, size in enumerate(sizes)
        ]
        return "best script", sum(tuning) + peers.best_script(work.encoded(), chosen, 2)[1]

    for name in FIVE:
        yield name, time_default_job(name), partial(peer, workload(name))


def grid_search() -> Rows:
    """The default job against `GridSearchCV`"""

    def peer(work: Workload) -> Timed:
        rows, queries = work.encoded().of()
        search = GridSearchCV(bagging(4, 1.0), {"max_features": spread_sizes(rows.shape[1], 10)}, cv=5, n_jobs=THREADS)
        clone(search).fit(rows[::20], work.labels[::20])  # starts the worker processes
        return "over bagging", 25 * seconds(lambda: search.fit(rows, work.labels).predict(queries), 1, warm=False)

    for name in FIVE[:2]:
        yield name, time_default_job(name), partial(peer, workload(name))


@cache
def time_default_job(name: str) -> float:
    """The length of a race depends on the seed."""
    return float(np.mean([workload(name).time(MFSClassifier(random_state=seed)) for seed in range(3)]))


def fixed_size() -> Rows:
    """100 members of a fixed size: fit and predict"""

    def peer(work: Workload, share: float) -> Timed:
        names, taken = peers.best_script(work.encoded(), work.subsets(share), 1 if share == 0.1 else 5)
        return ", ".join(sorted(names)), taken

    jobs = [(name, share) for name in FIVE for share in (0.3, 0.6)] + [("Fashion-MNIST", 0.1)] * FASHION.exists()
    for name, share in jobs:
        ours = workload(name).time(MFSClassifier(subset_size=share, random_state=0))
        yield f"{name}, {share:.0%}", ours, partial(peer, workload(name), share)


def _knn(names: tuple[str, ...], metrics: tuple[str, ...]) -> Rows:
    def peer(work: Workload, k: int, metric: str) -> Timed:
        return peers.fastest(*work.encoded(metric).of(), k, metric)

    for name, metric, k in product(names, metrics, (1, 10)):
        ours = workload(name).time(KNNClassifier(k, metric=metric))
        yield f"{name}, {metric}, k = {k}", ours, partial(peer, workload(name), k, metric)


def knn() -> Rows:
    """Plain kNN: fit and predict"""
    return _knn(FIVE, METRICS)


def wide_knn() -> Rows:
    """Plain kNN on 784 columns"""
    return _knn(("Fashion-MNIST",) * FASHION.exists(), METRICS[:1])


def choose_k() -> Rows:
    """Choose k and the metric"""

    def peer(work: Workload) -> Timed:
        search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [5, 15, 26], "metric": METRICS}, n_jobs=THREADS)
        return "GridSearchCV", 10 * seconds(partial(search.fit, work.encoded().of()[0], work.labels), 1)

    for name in ("satimage", "letter"):
        yield name, workload(name).time(KNNClassifier("auto", metric="auto")), partial(peer, workload(name))


def selection() -> Rows:
    """Add or drop ten columns"""

    def peer(work: Workload, direction: str, count: int) -> Timed:
        selector = SequentialFeatureSelector(KNeighborsClassifier(1), n_features_to_select=count, direction=direction)
        fit = partial(selector.set_params(n_jobs=THREADS).fit, work.encoded().of()[0], work.labels)
        return "SequentialFeatureSelector", seconds(fit, 1, warm=False)

    for name in ("satimage", "optdigits"):
        work = workload(name)
        for direction, count in (("forward", 10), ("backward", work.train.shape[1] - 10)):
            ours = work.time(SequentialNNClassifier(direction, count))
            yield f"{name}, {direction}", ours, partial(peer, work, direction, count)


def one_row() -> Rows:
    """One row at a time, 100 members"""
    letter, shuttle = workload("letter"), workload("shuttle")

    def predicting() -> Timed:
        rows, queries = letter.encoded().of()
        peer = bagging(100, 10).fit(rows, letter.labels)
        return "bagging", seconds(lambda: [peer.predict(row[None]) for row in queries[:5]]) / 5

    def refitting() -> Timed:
        (rows, queries), peer = shuttle.encoded().of(), bagging(100, 5).set_params(n_jobs=THREADS)
        return "refitting bagging", seconds(
            lambda: peer.fit(rows[:40_000], shuttle.labels[:40_000]).predict(queries[:1])
        )

    model = MFSClassifier(subset_size=10, random_state=0, n_jobs=THREADS).fit(letter.train, letter.labels)
    yield "letter: predict", seconds(lambda: [model.predict(row[None]) for row in letter.test[:200]]) / 200, predicting
    yield "shuttle: add, remove, predict", seconds(partial(Stream(shuttle).turn, 200)) / 200, refitting


def process() -> Rows:
    """A whole `mfs` process"""

    def run(*words: object, **variables: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(
                [sys.executable, *words], cwd=folder, env=os.environ | variables, check=True, capture_output=True
            )

    def peer() -> Timed:
        return "importing pandas and sklearn.ensemble", seconds(
            partial(run, "-c", "import pandas, sklearn.ensemble"), 5
        )

    glass = Path(arguments.data, "glass-noid.data").resolve()
    job = partial(run, "-m", "mfsknn", glass, glass, "9")
    yield "glass", seconds(job, 5), peer
    with tempfile.TemporaryDirectory() as empty:
        yield "glass, first run", seconds(partial(job, NUMBA_CACHE_DIR=empty), 1, warm=False), peer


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

    print_heading("100,000 updates", "Updates", "Each", "Memory gained")
    stream = Stream(workload("shuttle"))
    stream.turn(10)
    before = psutil.Process().memory_info().rss
    for _ in range(4):
        each = seconds(partial(stream.turn, 25_000), 1, warm=False) / 25_000
        gained = psutil.Process().memory_info().rss - before
        print_row(f"{stream.turns - 10:,}", duration(each), f"{gained / 1e6:.0f} MB")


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
    gappy[0, 0], gappy[1, 0] = np.nan, 2  # a missing value in an unscaled column this wide keeps it off the byte grid
    for name, table in (("float32 scan", gappy), ("byte scan", rows)):
        model = KNNClassifier(scale="none", algorithm="scan", n_jobs=THREADS).fit(table, labels)
        let_threads_rest()
        rate = rows.size * 10_000 / seconds(partial(model.predict, random.random((10_000, 32))))
        print_row(name, f"{rate / 1e9:.0f}", f"{rate / most:.0%}")


RATIOS = {
    job.__name__: job
    for job in (default_job, grid_search, fixed_size, knn, wide_knn, choose_k, selection, one_row, process)
}
TABLES = {job.__name__: job for job in (long_stream, confidence, wide_selection, limit)}


def on_avx2(sections: list[str]) -> dict[str, list[float]]:
    """Our times by section, from a process whose kernels may use nothing newer than AVX2."""
    command = [sys.executable, __file__, "--ours-only", arguments.data, *sections]
    return json.loads(subprocess.run(command, env=os.environ | AVX2, check=True, stdout=subprocess.PIPE).stdout)


def print_ratios(section: str, narrow: list[float] | None) -> None:
    print_heading(
        RATIOS[section].__doc__, "Workload", "mfsknn", "Peer", "Its time", "Ratio", *["AVX2 only"] * bool(narrow)
    )
    ratios = []
    for place, (name, ours, time_peer) in enumerate(RATIOS[section]()):
        peer, theirs = time_peer()
        ratios.append([theirs / ours, theirs / narrow[place]] if narrow else [theirs / ours])
        print_row(name, duration(ours), peer, duration(theirs), *map(times, ratios[-1]))
    if len(ratios) > 4:
        print_row(
            "**Geometric mean**", "", "", "", *(f"**{times(mean)}**" for mean in np.exp(np.log(ratios).mean(axis=0)))
        )


def main() -> None:
    sections = arguments.sections or [*RATIOS, *TABLES]
    compared = [section for section in sections if section in RATIOS]
    if arguments.ours_only:
        print(json.dumps({section: [ours for _, ours, _ in RATIOS[section]()] for section in compared}))
        return
    narrow = on_avx2(compared) if arguments.avx2 and compared else {}
    for section in sections:
        if section in RATIOS:
            print_ratios(section, narrow.get(section))
        else:
            TABLES[section]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help="folder of public data sets, with a manifest.json")
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join([*RATIOS, *TABLES])}")
    parser.add_argument("--avx2", action="store_true", help="also time kernels compiled for AVX2 only")
    parser.add_argument("--ours-only", action="store_true", help="time no peer, and print seconds as JSON")
    arguments = parser.parse_args()
    check_environment()
    with threadpool_limits(THREADS):
        main()
