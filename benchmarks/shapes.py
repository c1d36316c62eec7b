"""Awkward shapes of table, and growth with the number of rows.

python benchmarks/shapes.py [shapes] [growth]
"""

import multiprocessing
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import THREADS, check_environment, duration, let_threads_rest, print_heading, print_row, seconds, times

from mfsknn import KNNClassifier, MFSClassifier


def synthetic(rows: int, numbers: int, categories: tuple[int, ...] = (), classes: int = 4) -> tuple:
    """Overlapping classes. `categories` gives the levels of each categorical column. Returns a frame and labels."""
    random = np.random.default_rng(0)
    labels = random.integers(0, classes, rows)
    values = random.standard_normal((rows, numbers))
    for column, centres in enumerate(random.normal(size=(min(numbers, 50), classes))):
        values[:, column] += 0.7 * centres[labels]
    table = pd.DataFrame(values, columns=[f"x{column}" for column in range(numbers)], copy=False)
    for column, levels in enumerate(categories):
        favourite = random.integers(0, levels, classes)[labels]
        table[f"c{column}"] = pd.Categorical(
            np.where(random.random(rows) < 0.2, favourite, random.integers(0, levels, rows))
        )
    return table, labels


def with_missing() -> tuple:
    table, labels = synthetic(25_000, 20)
    return table.mask(np.random.default_rng(1).random(table.shape) < 0.3), labels


def with_outlier() -> tuple:
    table, labels = synthetic(25_000, 20)
    table.iloc[7, 0] = 1e12
    return table, labels


def repeated() -> tuple:
    table, labels = synthetic(25_000, 20)
    return table.iloc[np.arange(25_000) % 100].reset_index(drop=True), labels


# The last fifth of each table is its test rows.
SHAPES = {
    "20,000 x 20, for comparison": partial(synthetic, 25_000, 20),
    "50 x 8": partial(synthetic, 63, 8),
    "100 x 20,000": partial(synthetic, 125, 20_000),
    "500,000 x 3": partial(synthetic, 625_000, 3),
    "20,000 x 20, all categories": partial(synthetic, 25_000, 0, (2, 3, 5, 8) * 5),
    "20,000 x 20, 30% missing": with_missing,
    "20,000 x 20, 1,000 classes": partial(synthetic, 25_000, 20, (), 1000),
    "20,000 x 20, one outlier at 1e12": with_outlier,
    "20,000 x 20, 100 distinct rows": repeated,
    "100,000 x 8, a column of 50,000 categories": partial(synthetic, 125_000, 5, (3, 10, 50_000)),
}


def fit_and_predict(model: object, table: pd.DataFrame, labels: np.ndarray, rows: int) -> None:
    model.set_params(n_jobs=THREADS).fit(table[:rows], labels[:rows]).predict(table[rows:])


def shapes() -> None:
    import peers

    columns = ("Default job", "100 members at 50%", "Against the best script", "10-NN", "10-NN, Chebyshev")
    print_heading("Shapes", "Training table", *columns)
    for name, make in SHAPES.items():
        table, labels = make()
        rows, fixed = 4 * len(table) // 5, MFSClassifier(subset_size=0.5, random_state=0)
        models = (MFSClassifier(random_state=0), fixed, KNNClassifier(10), KNNClassifier(10, metric="chebyshev"))
        let_threads_rest()
        taken = [seconds(partial(fit_and_predict, model, table, labels, rows), warm=False) for model in models]
        ratio = "too wide as one-hot"
        if "50,000" not in name:
            ratio = times(peers.best_script(peers.Encoded(table[:rows], table[rows:]), fixed.subsets_, 2)[1] / taken[1])
        print_row(name, *map(duration, taken[:2]), ratio, *map(duration, taken[2:]))


def grown(rows: int) -> tuple[float, float, float]:
    """In a process of its own, so that the peak memory is this job's."""
    table, labels = synthetic(rows + 2000, 14, (2, 3, 5, 8, 12, 40))
    fit_and_predict(MFSClassifier(algorithm="tree"), table[:200], labels, 150)
    taken = [
        seconds(partial(fit_and_predict, MFSClassifier(100, size, random_state=0), table, labels, rows), 1, warm=False)
        for size in (10, "auto")
    ]
    # Linux's own record of the peak; getrusage would include the parent's.
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return *taken, int(peak.split()[1]) * 1024


def growth() -> None:
    columns = ("100 members of 10", "Growth", "Default job", "Growth", "Peak memory", "Allowed")
    print_heading("Ten times the rows (14 numbers, 6 categories; 2,000 test rows)", "Rows", *columns)
    earlier = None
    for rows in (10_000, 100_000, 1_000_000):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            *taken, peak = pool.apply(grown, (rows,))
        cells = [
            cell
            for job in (0, 1)
            for cell in (duration(taken[job]), times(taken[job] / earlier[job]) if earlier else "")
        ]
        print_row(f"{rows:,}", *cells, f"{peak / 1e6:,.0f} MB", f"{3 * rows * 160 / 1e6 + 1000:,.0f} MB")
        earlier = taken


if __name__ == "__main__":
    check_environment()
    for section in sys.argv[1:] or ("shapes", "growth"):
        {"shapes": shapes, "growth": growth}[section]()
