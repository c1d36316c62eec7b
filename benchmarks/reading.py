"""How long `read_table` takes beside a plain `pandas.read_csv`: python benchmarks/reading.py [ROWS]"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from timing import print_heading, print_row

from mfsknn import read_table


def make_table(rows: int, numeric: int, categorical: int) -> pd.DataFrame:
    """Numbers with four decimals and a text class; a mixed table has 2% of its other cells empty."""
    random = np.random.default_rng(0)
    words = np.array([f"kind {letter}" for letter in "abcdefghijkl"], dtype=object)
    columns = {f"x{number}": random.normal(size=rows).round(4) for number in range(numeric)}
    columns |= {f"c{number}": words[random.integers(len(words), size=rows)] for number in range(categorical)}
    table = pd.DataFrame(columns)
    if categorical:
        table = table.mask(random.random(table.shape) < 0.02)
    return table.assign(label=words[random.integers(3, size=rows)])


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    shapes = {"numeric": (rows, 19, 0), "mixed": (rows, 12, 7), "wide": (100, 19_999, 0)}
    print_heading("Reading", "File", "`read_table`", "`read_csv`", "Ours over theirs")
    with tempfile.TemporaryDirectory() as folder:
        for name, shape in shapes.items():
            path = Path(folder, f"{name}.csv")
            make_table(*shape).to_csv(path, index=False)
            times = []
            for _ in range(5):
                start = time.perf_counter()
                pd.read_csv(path)
                middle = time.perf_counter()
                read_table(path, -1)
                times.append((middle - start, time.perf_counter() - middle))
            plain, ours = map(median, zip(*times, strict=True))
            size = f"{shape[0]:,} x {sum(shape[1:]) + 1:,}"
            print_row(f"{size}, {name}", f"{ours:.2f} s", f"{plain:.2f} s", f"{ours / plain:.1f}")


if __name__ == "__main__":
    main()
