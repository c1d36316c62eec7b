"""The public data sets, read from a folder by its manifest.json, as pandas frames with text labels."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

# The 32 sets of the accuracy protocol. Where a set comes in two files, it uses the training file.
SMALL = {
    name: f"{name}.data"
    for name in """anneal-all arrhythmia breast-cancer breast-cancer-wisconsin bupa crx dermatology german glass-noid
    hepatitis horse-colic house-votes-84 imports-85 ionosphere iris kr-vs-kp labor lymphography pima segment sonar
    soybean-large-all spambase splice tic-tac-toe vehicle waveform wine""".split()  # noqa: SIM905
} | {
    "adult": "adult.data.gz",
    "cleveland": "processed.cleveland.data",
    "letter": "letter-recognition.data",
    "sat": "sat.trn",
}
FULL_SIZE = {
    "letter": ("letter-recognition.data",),
    "satimage": ("sat.trn", "sat.tst"),
    "optdigits": ("optdigits.tra", "optdigits.tes"),
    "pendigits": ("pendigits.tra", "pendigits.tes"),
    "shuttle": ("shuttle.trn.gz", "shuttle.tst"),
    "spambase": ("spambase.data",),
    "adult": ("adult.data.gz", "adult.test.gz"),
}


class Split(NamedTuple):
    train: pd.DataFrame
    train_labels: np.ndarray
    test: pd.DataFrame
    test_labels: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, labels: np.ndarray, train: np.ndarray, test: np.ndarray) -> "Split":
        train_rows, test_rows = (table.iloc[rows].reset_index(drop=True) for rows in (train, test))
        return cls(train_rows, labels[train], test_rows, labels[test])


def read(folder: Path | str, *files: str) -> tuple[pd.DataFrame, np.ndarray, int]:
    """The rows of the files, their labels, and how many came from the first. Columns are float64 or categorical;
    ids and excluded columns are dropped."""
    manifest = {entry["name"]: entry for entry in json.loads(Path(folder, "manifest.json").read_text())["files"]}
    entry = manifest[files[0]]
    parts = [
        pd.read_csv(
            Path(folder, file),
            sep=entry["delimiter"],
            header=None,
            skiprows=manifest[file]["skip_lines"] + entry["header"],
            dtype=str,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=["?", ""],
        )
        for file in files
    ]
    cells = pd.concat(parts, ignore_index=True)
    labels = cells[entry["class_column"]].str.removesuffix(".").to_numpy(str)
    categorical = {*entry["integer_coded_categorical"], *entry["text_categorical"]}
    dropped = {entry["class_column"], *entry["id_columns"], *entry["exclude_columns"]}
    columns = {
        f"x{number}": cells[number].astype("category" if number in categorical else float)
        for number in cells.columns
        if number not in dropped
    }
    return pd.DataFrame(columns), labels, len(parts[0])


def full_size(folder: Path | str, name: str) -> Split:
    """A set's own split. Letter trains on its first 16,000 rows, spambase on a seeded two thirds."""
    table, labels, first = read(folder, *FULL_SIZE[name])
    rows = np.arange(len(table))
    if name == "letter":
        first = 16_000
    elif name == "spambase":
        rows, first = np.random.default_rng(0).permutation(rows), 2 * len(rows) // 3
    return Split.of(table, labels, rows[:first], rows[first:])


def small_splits(folder: Path | str, name: str, count: int = 5) -> list[Split]:
    """The protocol: at most 1,200 random rows, split at random `count` times with two thirds to train."""
    table, labels, _ = read(folder, SMALL[name])
    if name == "cleveland":
        labels = np.where(labels == "0", "0", "1")
    random = np.random.default_rng(0)
    kept = random.permutation(len(table))[:1200]
    return [Split.of(table, labels, *np.split(random.permutation(kept), [2 * len(kept) // 3])) for _ in range(count)]


def as_numbers(table: pd.DataFrame) -> np.ndarray:
    """Categories as integer codes, which a split's two parts share; NaN where missing."""
    columns = [
        column.cat.codes.where(column.notna()) if column.dtype == "category" else column for _, column in table.items()
    ]
    return np.column_stack(columns).astype(float)


def with_noise(split: Split) -> Split:
    """As many noise columns again: each real column, shuffled over all rows."""
    table, random = pd.concat([split.train, split.test], ignore_index=True), np.random.default_rng(0)
    noise = {f"noise {name}": column.array[random.permutation(len(table))] for name, column in table.items()}
    labels = np.concatenate([split.train_labels, split.test_labels])
    table = pd.concat([table, pd.DataFrame(noise)], axis=1)
    return Split.of(table, labels, *np.split(np.arange(len(table)), [len(split.train)]))


def gene_style(seed: int, shift: float, classes: int = 2, module: int = 1) -> Split:
    """100 training and 300 test rows of 20,000 normal columns. In 50 of them, one class's mean is off by `shift`
    standard deviations. Runs of `module` columns share half of their variance."""
    random, rows, columns = np.random.default_rng(seed), 400, 20_000
    labels, values = np.arange(rows) % classes, random.normal(size=(rows, columns))
    if module > 1:
        values = (values + random.normal(size=(rows, columns // module)).repeat(module, axis=1)) / np.sqrt(2)
    informative = random.choice(columns, 50, replace=False)
    values[:, informative] += shift * (labels[:, None] == np.arange(50) % classes)
    table = pd.DataFrame(values, columns=[f"x{number}" for number in range(columns)])
    return Split.of(table, labels.astype(str), np.arange(100), np.arange(100, rows))
