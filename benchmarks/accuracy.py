"""Error rates of every mode beside a random forest and LightGBM, as Markdown. docs/accuracy.md has the protocol.

python benchmarks/accuracy.py DATA_FOLDER [--sections small full noise genes ablation] [--methods auto forest ...]
python benchmarks/accuracy.py DATA_FOLDER --times
"""

import argparse
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from statistics import geometric_mean, median
from typing import Any

import datasets
import numpy as np
from datasets import Split
from sklearn.ensemble import RandomForestClassifier

from mfsknn import AutoMFSClassifier, KNNClassifier, MFSClassifier, SequentialNNClassifier
from mfsknn.models.auto import Auto

Method = Callable[..., Any]  # makes an estimator from n_jobs and random_state
Sets = Iterable[tuple[str, list[Split]]]
Scores = dict[str, np.ndarray]  # by set: (methods, 2), the error in percent and the Brier score


def lightgbm(**keywords: Any) -> Any:
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1, **keywords)


METHODS: dict[str, Method] = {
    "1-NN": KNNClassifier,
    "kNN": partial(KNNClassifier, "auto", metric="auto"),
    "forward": partial(SequentialNNClassifier, "forward"),
    "backward": partial(SequentialNNClassifier, "backward"),
    "MFS": MFSClassifier,
    "MFS-swor": partial(MFSClassifier, replace=False),
    "auto": AutoMFSClassifier,
    "forest": partial(RandomForestClassifier, 300),
    "LightGBM": lightgbm,
}
ENSEMBLES = ("MFS", "auto", "forest", "LightGBM")
LARGE = ("letter", "satimage", "optdigits", "spambase", "adult")
GENES = {
    "2 classes, shift 0.7": {"shift": 0.7},
    "2 classes, shift 1": {"shift": 1.0},
    "2 classes, shift 0.7, correlated": {"shift": 0.7, "module": 50},
    "4 classes, shift 1.2": {"shift": 1.2, "classes": 4},
}
HALVES = {"development half": sorted(datasets.SMALL)[::2], "confirmation half": sorted(datasets.SMALL)[1::2]}


def small_sets(folder: str) -> Sets:
    return ((name, datasets.small_splits(folder, name)) for name in sorted(datasets.SMALL))


def full_sets(folder: str) -> Sets:
    return ((name, [datasets.full_size(folder, name)]) for name in LARGE)


def noisy_sets(folder: str) -> Sets:
    return ((name, [datasets.with_noise(split)]) for name, (split,) in full_sets(folder))


def gene_sets(folder: str) -> Sets:
    return ((name, [datasets.gene_style(seed, **shape) for seed in range(3)]) for name, shape in GENES.items())


def inputs(estimator: Any, split: Split) -> tuple[Any, Any]:
    """The forest takes categories as integer codes. The others take the frames, and so know the categories."""
    if isinstance(estimator, RandomForestClassifier):
        return datasets.as_numbers(split.train), datasets.as_numbers(split.test)
    return split.train, split.test


def score(estimator: Any, split: Split) -> tuple[float, float]:
    train, test = inputs(estimator, split)
    probabilities = estimator.fit(train, split.train_labels).predict_proba(test)
    truth = split.test_labels[:, None] == estimator.classes_
    error = np.mean(estimator.classes_[probabilities.argmax(axis=1)] != split.test_labels)
    return 100 * error, np.mean(((probabilities - truth) ** 2).sum(axis=1) + ~truth.any(axis=1))


def measure(sets: Sets, methods: Iterable[Method], threads: int) -> Scores:
    def mean(method: Method, splits: list[Split]) -> np.ndarray:
        return np.mean([score(method(n_jobs=threads, random_state=seed), one) for seed, one in enumerate(splits)], 0)

    return {name: np.array([mean(method, splits) for method in methods]) for name, splits in sets}


def mean_of(scores: Scores, names: Iterable[str]) -> np.ndarray:
    return np.mean([scores[name] for name in names], axis=0)


def show(title: str, header: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def with_brier(scores: np.ndarray) -> list[str]:
    return [f"{error:.2f} ({brier:.3f})" for error, brier in scores]


def protocol(folder: str, names: list[str], threads: int) -> None:
    scores = measure(small_sets(folder), [METHODS[name] for name in names], threads)
    rows = [[name, *(f"{error:.1f}" for error in own[:, 0])] for name, own in scores.items()]
    for label, sets in (HALVES | {"all sets": list(scores)}).items():
        rows.append([f"**Mean, {label}**", *(f"{error:.2f}" for error in mean_of(scores, sets)[:, 0])])
    rows.append(["**Mean Brier score**", *(f"{brier:.3f}" for brier in mean_of(scores, scores)[:, 1])])
    show("The 32 sets: error, %", ["Set", *names], rows)


def comparison(title: str, sets: Sets, names: list[str], threads: int) -> None:
    scores = measure(sets, [METHODS[name] for name in names], threads)
    rows = [[name, *with_brier(own)] for name, own in (scores | {"**Mean**": mean_of(scores, scores)}).items()]
    show(f"{title}: error, % (Brier score)", ["Set", *names], rows)


def auto_with(**changes: Any) -> Method:
    class Mode(Auto):
        recipe = replace(Auto.recipe, **changes)

    class Estimator(AutoMFSClassifier):
        _mode = Mode

    return Estimator


def ablation(folder: str, threads: int) -> None:
    families = Auto.recipe.families
    variants = {"nothing": auto_with()}
    variants |= {
        f"the {name} family": auto_with(families=tuple(other for other in families if other != name))
        for name in families
    }
    variants |= {name.replace("_", " "): auto_with(**{name: False}) for name in vars(Auto.recipe) if name != "families"}
    tables = (small_sets(folder), noisy_sets(folder), ((name, splits[:1]) for name, splits in gene_sets(folder)))
    small, noisy, genes = (measure(sets, variants.values(), threads) for sets in tables)
    means = [*(mean_of(small, sets) for sets in HALVES.values()), mean_of(noisy, noisy), mean_of(genes, genes)]
    rows = [[name, *with_brier(own)] for name, own in zip(variants, np.stack(means, axis=1), strict=True)]
    show("Ablation: mean error, % (Brier score)", ["Left out", *HALVES, "full size with noise", "gene-style"], rows)


def seconds(method: Method, split: Split, threads: int) -> float:
    estimator = method(n_jobs=threads, random_state=0)
    train, test = inputs(estimator, split)
    start = time.perf_counter()
    estimator.fit(train, split.train_labels).predict(test)
    return time.perf_counter() - start


def times(folder: str, threads: int) -> None:
    """The median of three runs on each set's first split, the two methods taking turns."""
    rows, pair = [], (METHODS["auto"], METHODS["forest"])
    for method in pair:
        seconds(method, datasets.full_size(folder, "spambase"), threads)  # loads the compiled code
    for label, sets in (("the 32 sets", small_sets), ("full size", full_sets)):
        ratios = []
        for name, (split, *_) in sets(folder):
            runs = [[seconds(method, split, threads) for method in pair] for _ in range(3)]
            ours, theirs = map(median, zip(*runs, strict=True))
            ratios.append(ours / theirs)
            if sets is full_sets:
                rows.append([name, f"{ours:.2f}", f"{theirs:.2f}", f"{ratios[-1]:.2f}"])
        rows.append([f"**Geometric mean, {label}**", "", "", f"{geometric_mean(ratios):.2f}"])
    show(f"Fit plus predict on {threads} threads", ["Set", "auto, s", "forest, s", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", help="the public data sets, with their manifest.json")
    others = {"full": ("Full size", full_sets), "noise": ("With noise", noisy_sets), "genes": ("Gene-style", gene_sets)}
    sections = ["small", *others, "ablation"]
    parser.add_argument("--sections", nargs="+", choices=sections, default=sections)
    parser.add_argument("--methods", nargs="+", choices=METHODS, help="default: all on the 32 sets, else the ensembles")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--times", action="store_true", help="measure only auto's time against the forest's")
    arguments = parser.parse_args()
    folder, threads = arguments.folder, arguments.threads
    if arguments.times:
        times(folder, threads)
        return
    for section in arguments.sections:
        if section == "small":
            protocol(folder, arguments.methods or list(METHODS), threads)
        elif section == "ablation":
            ablation(folder, threads)
        else:
            title, sets = others[section]
            comparison(title, sets(folder), arguments.methods or list(ENSEMBLES), threads)


if __name__ == "__main__":
    main()
