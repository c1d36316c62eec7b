"""Many public tables, small ones included, against the fastest peer for each job.

python benchmarks/survey.py DATA_FOLDER [TABLE ...]
"""

import argparse
import statistics

import datasets
import numpy as np
import peers
from speed import Workload
from threadpoolctl import threadpool_limits
from timing import THREADS, check_environment, duration, print_heading, print_row, times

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


def jobs(work: Workload) -> list[tuple[float, float]]:
    """Our time and the peer's."""
    ensemble = MFSClassifier(subset_size=0.5, random_state=0)
    return [
        (work.time(ensemble), peers.best_script(work.encoded(), ensemble.subsets_, 3)[1]),
        *(
            (work.time(KNNClassifier(k, metric=metric)), peers.fastest(*work.encoded(metric).of(), k, metric)[1])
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
        work = Workload(split)
        default, timed = work.time(MFSClassifier(random_state=0)), jobs(work)
        ratios.append([peer / ours for ours, peer in timed])
        cells = (f"{duration(ours)}, {times(peer / ours)}" for ours, peer in timed)
        print_row(name, "{:,} x {:,}".format(*split.train.shape), duration(default), *cells)
    means = (f"**{times(statistics.geometric_mean(column))}**" for column in zip(*ratios, strict=True))
    print_row("**Geometric mean**", "", "", *means)
