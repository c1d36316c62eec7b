"""Many public tables, small ones included, against the fastest peer for each job.

python benchmarks/survey.py DATA_FOLDER [TABLE ...]
"""

import argparse
import statistics
from functools import partial

import datasets
import numpy as np
import peers
from threadpoolctl import threadpool_limits
from timing import THREADS, check_environment, duration, let_threads_rest, print_heading, print_row, seconds, times

from mfsknn import KNNClassifier, MFSClassifier

TABLES = {
    "sonar": "sonar.data",
    "arrhythmia": "arrhythmia.data",
    "musk": "musk-clean1.data",
    "vehicle": "vehicle.data",
    "german": "german.data",
    "segment": "segment.data",
    "splice": "splice.data",
    "kr-vs-kp": "kr-vs-kp.data",
    "bank": "bank.csv",
    "spambase": "spambase.data",
    "wine quality": "winequality-white.csv",
    "waveform-noise": "waveform-noise.data.gz",
    "pendigits": "pendigits.tra",
    "mushroom": "agaricus-lepiota.data",
}
SEARCHES = {"1-NN": (1, "euclidean"), "10-NN": (10, "euclidean"), "10-NN, Manhattan": (10, "manhattan")}


def time_of(estimator: object, split: datasets.Split) -> float:
    """Tables of numbers are arrays, mixed ones frames; labels are integers."""
    is_mixed = (split.train.dtypes == "category").any()
    train, test = (part if is_mixed else np.ascontiguousarray(part) for part in (split.train, split.test))
    labels = np.unique(split.train_labels, return_inverse=True)[1]
    let_threads_rest()
    return seconds(lambda: estimator.set_params(n_jobs=THREADS).fit(train, labels).predict(test))


def jobs(split: datasets.Split) -> list[tuple[float, float]]:
    """Our time and the peer's."""
    encoded, ensemble = partial(peers.Encoded, split.train, split.test), MFSClassifier(subset_size=0.5, random_state=0)
    return [
        (time_of(ensemble, split), peers.best_script(encoded(), ensemble.subsets_, 3)[1]),
        *(
            (time_of(KNNClassifier(k, metric=metric), split), peers.fastest(*encoded(metric).of(), k, metric)[1])
            for k, metric in SEARCHES.values()
        ),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data")
    parser.add_argument("tables", nargs="*", default=TABLES)
    arguments = parser.parse_args()
    check_environment()
    threadpool_limits(THREADS)
    print_heading("Other tables", "Table", "Training rows x columns", "Default job", "100 members at 50%", *SEARCHES)
    ratios = []
    for name in arguments.tables:
        table, labels, rows = datasets.read(arguments.data, TABLES[name])
        split = datasets.Split.of(table, labels, *np.split(np.random.default_rng(0).permutation(rows), [2 * rows // 3]))
        default, timed = time_of(MFSClassifier(random_state=0), split), jobs(split)
        ratios.append([peer / ours for ours, peer in timed])
        cells = (f"{duration(ours)}, {times(peer / ours)}" for ours, peer in timed)
        print_row(name, "{:,} x {:,}".format(*split.train.shape), duration(default), *cells)
    means = (f"**{times(statistics.geometric_mean(column))}**" for column in zip(*ratios, strict=True))
    print_row("**Geometric mean**", "", "", *means)
