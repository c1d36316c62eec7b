"""What an expert would write with other libraries. None is exact and fair to ties; mfsknn has to beat them anyway."""

import importlib.util
from collections.abc import Callable
from functools import partial

import faiss
import numpy as np
import pandas as pd
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from sklearn.neighbors import NearestNeighbors
from timing import THREADS, let_threads_rest, seconds

Search = Callable[[np.ndarray, int], np.ndarray]  # queries, k -> row numbers
POWERS = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf}


def numpy_product(rows: np.ndarray, metric: str) -> Search:
    # The norms ride along as one more column, so that a chunk is one product and one selection.
    right = np.ascontiguousarray(np.column_stack([-2 * rows, (rows * rows).sum(axis=1)]).T)
    step = max(128, min(1024, 16 * rows.shape[1]))

    def search(queries: np.ndarray, k: int) -> np.ndarray:
        left, found = np.column_stack([queries, np.ones(len(queries), np.float32)]), []
        for start in range(0, len(left), step):
            scores = left[start : start + step] @ right
            found.append(_few_smallest(scores, k) if k <= 2 else scores.argpartition(k, axis=1)[:, :k])
        return np.concatenate(found)

    return search


def _few_smallest(scores: np.ndarray, k: int) -> np.ndarray:
    places = [scores.argmin(axis=1)]
    if k == 2:
        scores[np.arange(len(scores)), places[0]] = np.inf
        places.append(scores.argmin(axis=1))
    return np.column_stack(places)


def pykdtree(rows: np.ndarray, metric: str) -> Search:
    tree = KDTree(rows)
    return lambda queries, k: tree.query(queries, k)[1]


def scipy_tree(rows: np.ndarray, metric: str) -> Search:
    tree = cKDTree(rows, balanced_tree=False, compact_nodes=False)
    return lambda queries, k: tree.query(queries, k, p=POWERS[metric], workers=THREADS)[1]


def faiss_flat(rows: np.ndarray, metric: str) -> Search:
    kinds = {"euclidean": faiss.METRIC_L2, "manhattan": faiss.METRIC_L1, "chebyshev": faiss.METRIC_Linf}
    index = faiss.IndexFlat(rows.shape[1], kinds[metric])
    index.add(rows)
    return lambda queries, k: index.search(queries, k)[1]


def _estimator(kind: type, algorithm: str) -> Callable[[np.ndarray, str], Search]:
    def build(rows: np.ndarray, metric: str) -> Search:
        model = kind(metric=metric, algorithm=algorithm, n_jobs=THREADS).fit(rows)
        return lambda queries, k: model.kneighbors(queries, k, return_distance=False)

    return build


EVERY_METRIC = {"cKDTree": scipy_tree, "FAISS": faiss_flat, "scikit-learn": _estimator(NearestNeighbors, "auto")}
if importlib.util.find_spec("sklearnex"):
    from sklearnex.neighbors import NearestNeighbors as IntelNeighbors

    EVERY_METRIC["intelex"] = _estimator(IntelNeighbors, "brute")
EUCLIDEAN = {"pykdtree": pykdtree, "NumPy product": numpy_product, **EVERY_METRIC}
TREES = ("pykdtree", "cKDTree")


class Encoded:
    """Scaled float32 columns, categories one-hot, as the peers need them. Their times don't include making these."""

    def __init__(self, train: pd.DataFrame, test: pd.DataFrame, metric: str = "euclidean") -> None:
        hot = {"euclidean": 0.5**0.5, "manhattan": 0.5, "chebyshev": 1}[metric]
        self.rows, blocks = len(train), []
        for name, column in pd.concat([train, test], ignore_index=True).items():
            if column.dtype == "category":
                block = pd.get_dummies(column, dummy_na=bool(column.isna().any())).to_numpy(np.float32) * hot
            else:
                lowest, spread = train[name].min(), train[name].max() - train[name].min()
                block = ((column.fillna(train[name].median()) - lowest) / (spread or np.inf)).to_numpy()[:, None]
            blocks.append(block.astype(np.float32))
        self.cells = np.hstack(blocks)
        self.sources = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])

    def of(self, subset: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Training and test rows. A column drawn twice is stretched, not repeated, which is quicker for the peers."""
        cells = self.cells
        if subset is not None:
            counts = np.bincount(subset, minlength=self.sources[-1] + 1)[self.sources]
            cells = cells.take(np.flatnonzero(counts), axis=1)
            cells *= np.sqrt(counts[counts > 0], dtype=np.float32)
        return cells[: self.rows], cells[self.rows :]


def _quickest(job: Callable[[], object]) -> float:
    """For a trial. One run, disturbed by another peer's threads, could rule out the winner."""
    runs = [seconds(job, 1, warm=False)]
    while len(runs) < 5 and sum(runs) < 0.2:
        runs.append(seconds(job, 1, warm=False))
    return min(runs)


def fastest(rows: np.ndarray, queries: np.ndarray, k: int, metric: str = "euclidean") -> tuple[str, float]:
    """The quickest peer at building and searching, and its time.

    Each is first tried on a few queries. Those that may win are timed on a sample worth 0.1 to 0.5 s, never under 256
    queries, and scaled up to all.
    """
    peers, trials = EUCLIDEAN if metric == "euclidean" else EVERY_METRIC, {}
    few = np.ascontiguousarray(queries[:: max(1, len(queries) // (256 if rows.size < 10**7 else 32))])
    for name, build in peers.items():
        if name in TREES and rows.shape[1] > 127:  # pykdtree's limit, and far beyond where a tree helps
            continue
        search = build(rows, metric)
        building, overhead = _quickest(partial(build, rows, metric)), _quickest(partial(search, few[:1], k))
        if trials and building > min(estimate for estimate, _, _ in trials.values()) * 2.5:
            continue
        each = max(_quickest(partial(search, few, k)) - overhead, 1e-6) / len(few)
        trials[name] = building + each * len(queries), each, search
    results = {}
    for name, (estimate, each, search) in sorted(trials.items(), key=lambda trial: trial[1][0]):
        if not results or estimate < 2.5 * min(results.values()):
            sample = np.ascontiguousarray(
                queries[:: max(1, int(len(queries) / max(min(2048, 0.5 / each), 256, 0.1 / each)))]
            )
            let_threads_rest()
            building = seconds(partial(peers[name], rows, metric), warm=False, quick=True)
            searching = seconds(partial(search, sample, k), warm=False, quick=True)
            results[name] = building + searching * len(queries) / len(sample)
    return min(results.items(), key=lambda result: result[1])


def best_script(encoded: Encoded, subsets: np.ndarray, timed: int, leave_one_out: bool = False) -> tuple[set, float]:
    """The fastest peer for each of the first `timed` members, scaled up to all of them. Voting isn't counted."""
    results = []
    for subset in subsets[:timed]:
        rows, queries = encoded.of(subset)
        name, searching = fastest(rows, rows, 2) if leave_one_out else fastest(rows, queries, 1)
        results.append((name, seconds(partial(encoded.of, subset), quick=True) + searching))
    return {name for name, _ in results}, float(np.mean([taken for _, taken in results])) * len(subsets)
