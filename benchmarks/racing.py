"""How much leave-one-out accuracy racing gives up against the full search.

python benchmarks/racing.py DATA_FOLDER
"""

import sys

import datasets
import numpy as np
from timing import print_heading, print_row

from mfsknn import KNNClassifier, MFSClassifier

SETS = ("letter", "satimage", "optdigits", "spambase", "adult")
MODES = {"MFS": MFSClassifier(), "kNN": KNNClassifier("auto", metric="auto")}
SEEDS = range(5)

if __name__ == "__main__":
    print_heading("Racing", "Mode", "Data", "Mean loss, points", "Worst", "Rows judged, of the full search's")
    for mode, model in MODES.items():
        means = []
        for name in SETS:
            split, losses, shares, full = datasets.full_size(sys.argv[1], name), [], [], None
            for seed in SEEDS:
                if full is None or mode == "MFS":  # kNN's full search has nothing random in it
                    full = (
                        model.set_params(cv="loo", random_state=seed).fit(split.train, split.train_labels).cv_results_
                    )
                raced = model.set_params(cv="race", random_state=seed).fit(split.train, split.train_labels).cv_results_
                scores = full["mean_test_score"]
                losses.append(100 * (scores.max() - scores[raced["rank_test_score"].argmin()]))
                shares.append(raced["n_rows"].sum() / full["n_rows"].sum())
            means.append(np.mean(losses))
            print_row(mode, name, f"{means[-1]:.2f}", f"{max(losses):.2f}", f"{np.mean(shares):.0%}")
        print_row(mode, "all five", f"**{np.mean(means):.2f}**", "", "")
