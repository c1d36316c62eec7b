"""Two worker processes on loopback against two local threads, and a Parquet table too large for the workers.

python benchmarks/cluster.py [SECONDS]    # of the first job, 30; needs 2.5 GB in the temporary folder
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from mfsknn import MFSClassifier

WORKERS, WORKER_MEMORY = 2, 900_000_000
COLUMNS, TRAINING_ROWS = 20, 100_000
PARTITIONS, PARTITION_ROWS = 125, 100_000
BILLION = 10**9


def make_rows(count: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Ten overlapping classes in eight hidden dimensions, seen through noisy columns."""
    fixed, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    centres, view = fixed.normal(size=(10, 8)), fixed.normal(size=(8, COLUMNS))
    labels = random.integers(10, size=count)
    cells = (centres[labels] + random.normal(size=(count, 8))) @ view + random.normal(size=(count, COLUMNS)) / 4
    return pd.DataFrame(cells).add_prefix("x"), labels


@contextmanager
def start_workers(memory: int | None) -> Iterator[Client]:
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": memory}
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=WORKERS, threads_per_worker=1, scheduler_kwargs=scheduler, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def run_job(training: tuple, test: pd.DataFrame, client: Client | None) -> tuple[float, float, np.ndarray]:
    """Seconds to fit and to predict, and the labels."""
    start = time.perf_counter()
    model = MFSClassifier(client=client, n_jobs=WORKERS, random_state=0).fit(*training)
    fitted = time.perf_counter()
    labels = model.predict(test)
    return fitted - start, time.perf_counter() - fitted, labels


def compare_speeds(seconds: float) -> tuple[dict[str, str], float]:
    """Also the seconds that one worker takes to vote on a row."""
    training, small, sample = make_rows(TRAINING_ROWS, 0), make_rows(5000, 0), make_rows(100_000, 1)[0]
    run_job(small, sample[:20_000], None)  # compiles
    fitting, predicting, _ = run_job(training, sample, None)
    test = make_rows(int(round(max(1, (seconds - fitting) / predicting) * len(sample), -3)), 2)[0]
    *local, expected = run_job(training, test, None)
    with start_workers(None) as client:
        run_job(small, sample[:20_000], client)  # imports
        *spread, labels = run_job(training, test, client)
    if not np.array_equal(labels, expected):
        raise SystemExit("The cluster's labels differ from the local ones.")
    figures = {
        "Job: tune 100 members, predict": f"{TRAINING_ROWS:,} x {COLUMNS} to train, {len(test):,} rows to predict",
        "Two local threads": f"{sum(local):.1f} s ({local[0]:.1f} s to fit)",
        "Two one-thread workers": f"{sum(spread):.1f} s ({spread[0]:.1f} s to fit)",
        "Workers' speed against the threads'": f"{sum(local) / sum(spread):.0%}",
    }
    return figures, spread[1] * WORKERS / len(test)


def classify_parquet(folder: Path) -> tuple[dict[str, str], float]:
    """Also a worker's seconds for each row. The model is tiny, so they bound all that isn't voting."""
    (folder / "test").mkdir()
    for part in range(PARTITIONS):
        rows = make_rows(PARTITION_ROWS, part)[0]
        rows.to_parquet(folder / "test" / f"{part:03}.parquet", index=False, use_dictionary=False)
    size, count = sum(path.stat().st_size for path in (folder / "test").iterdir()), PARTITIONS * PARTITION_ROWS
    model = MFSClassifier(3, 4, random_state=0).fit(*make_rows(300, PARTITIONS))
    expected = model.predict(rows)
    with start_workers(WORKER_MEMORY) as client:
        workers, start = client.nthreads(), time.perf_counter()
        model.predict(dd.read_parquet(folder / "test")).to_frame().to_parquet(folder / "labels", write_index=False)
        seconds, restarted = time.perf_counter() - start, len(workers.keys() - client.nthreads().keys())
        labels = dd.read_parquet(folder / "labels")["prediction"]
        if len(labels) != count or not np.array_equal(labels.partitions[-1].compute(), expected):
            raise SystemExit("The Parquet table's labels are incomplete, or differ from the local ones.")
    figures = {
        "Parquet table": f"{count:,} rows, {size / 1e9:.1f} GB, for {WORKERS} workers of {WORKER_MEMORY / 1e9:.1f} GB",
        "Read it, vote with 3 members on 300 rows, write labels": f"{seconds:.1f} s, {restarted} workers restarted",
    }
    return figures, seconds * WORKERS / count


def main() -> None:
    speeds, voting = compare_speeds(float(sys.argv[1]) if len(sys.argv) > 1 else 30)
    with tempfile.TemporaryDirectory() as folder:
        parquet, handling = classify_parquet(Path(folder))
    hours = BILLION * (voting + handling) / 3600
    costs = {
        "`vote`, per row and core": f"{voting * 1e6:.1f} µs",
        "`handle`, per row and core": f"{handling * 1e6:.1f} µs",
        "A billion rows (estimate)": f"{hours:.0f} core-hours: {hours * 60 / 256:.0f} minutes on 256 cores",
    }
    print("| Figure | Value |\n|---|---|")
    for name, value in (speeds | parquet | costs).items():
        print(f"| {name} | {value} |")


if __name__ == "__main__":
    main()
