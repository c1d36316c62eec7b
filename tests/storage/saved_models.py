"""A small model of each mode. Files of a released format are never rewritten: they show that it still opens.

python tests/storage/saved_models.py [MODE...] writes those of the current format that are missing or named.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import mfsknn
from mfsknn.storage.archive import FORMAT

FOLDER = Path(__file__).with_name("fixtures")
ESTIMATORS = {
    "mfs": lambda: mfsknn.MFSClassifier(9, confidence=0.9, class_prior="balanced", random_state=5),
    "knn": lambda: mfsknn.KNNClassifier([2, 3, 5], "distance", metric="auto", window=40),
    "selection": lambda: mfsknn.SequentialNNClassifier("backward", scale="standard"),
    "auto": lambda: mfsknn.AutoMFSClassifier(random_state=5),
}


def make_rows(start, stop):
    """By arithmetic, so that no library's random numbers matter."""
    row = np.arange(start, stop)
    frame = pd.DataFrame(
        {
            "length": np.where(row % 11 == 0, np.nan, row * 37 % 23 / 4 + row % 3),
            "count": row * 5 % 7,
            "colour": np.array(["red", "grün", None, "blue", "red"], object)[row % 5],
            "day": pd.to_datetime(row * 13 % 29 + row % 3 * 9, unit="D"),
            "empty": np.nan,
        }
    )
    return frame, np.array(["ash", "elm", "oak"])[row % 3]


QUERIES = make_rows(100, 112)[0]


def fitted(mode):
    return ESTIMATORS[mode]().partial_fit(*make_rows(0, 30)).partial_fit(*make_rows(30, 34)).remove([2, 31])


def answers(estimator):
    return {
        "ids": estimator.row_ids_.tolist(),
        "labels": estimator.predict(QUERIES).tolist(),
        "probabilities": estimator.predict_proba(QUERIES).round(11).tolist(),
    }


if __name__ == "__main__":
    for mode in ESTIMATORS:
        path = FOLDER / f"format{FORMAT}-{mode}.npz"
        if mode in sys.argv[1:] or not path.exists():
            estimator = fitted(mode)
            estimator.save(path)
            path.with_suffix(".json").write_text(json.dumps(answers(estimator)) + "\n")
