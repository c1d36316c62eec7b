"""MFS, kNN and selection. scikit-learn reads keywords from each signature, so each estimator lists them all."""

from typing import Any, cast

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import _safe_indexing

from mfsknn.arrays import Array
from mfsknn.estimators.base import EnsembleClassifier, NearestNeighbourClassifier
from mfsknn.models.answers import answer
from mfsknn.models.ensemble import MFS, Ensemble
from mfsknn.models.kneighbors import kneighbors
from mfsknn.models.neighbours import KNN, Nearest
from mfsknn.models.selection import Selection
from mfsknn.table.columns import as_array


class MFSClassifier(EnsembleClassifier):
    """An ensemble of 1-NN classifiers, each on a random subset of the columns (Bay, 1999).

    Parameters
    ----------
    n_estimators : the number of members.
    subset_size : columns drawn for each member: a count, a fraction, a list to choose from, or "auto".
    n_sizes : how many evenly spread sizes "auto" tries.
    replace : whether a column can be drawn twice; it then counts twice.
    confidence : consult members only until the leader would win the full vote with this probability.

    docs/python.md describes the keywords that all estimators share.
    """

    _mode = MFS

    def __init__(
        self,
        n_estimators: int = 100,
        subset_size: Any = "auto",
        n_sizes: int = 10,
        replace: bool = True,
        confidence: float | None = None,
        *,
        metric: Any = "euclidean",
        scale: str = "minmax",
        categorical_features: Any = "auto",
        cv: Any = "race",
        scoring: str = "accuracy",
        class_prior: Any = None,
        algorithm: str = "auto",
        window: int | None = None,
        client: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    @property
    def subset_size_(self) -> int:
        return int(self._model.fit.chosen["subset_size"])

    @property
    def subsets_(self) -> Array:
        """(members, subset size) column numbers."""
        return cast(Ensemble, self._model.fit.voter).subsets.copy()

    def members_consulted(self, X: Any) -> Array:
        """How many members vote on each row: all of them unless `confidence` is set."""
        answers = answer(self._ready_for(X), X, with_probabilities=False)
        return np.full(len(answers.labels), len(self.subsets_)) if answers.members is None else answers.members


class KNNClassifier(NearestNeighbourClassifier):
    """The k nearest rows vote; rows tied for the last places share them.

    Parameters
    ----------
    n_neighbors : k, a list to choose from, or "auto".
    weights : "uniform", or "distance" to divide each row's share by its distance.

    docs/python.md describes the keywords that all estimators share.
    """

    _mode = KNN

    def __init__(
        self,
        n_neighbors: Any = 1,
        weights: str = "uniform",
        *,
        metric: Any = "euclidean",
        scale: str = "minmax",
        categorical_features: Any = "auto",
        cv: Any = "race",
        scoring: str = "accuracy",
        class_prior: Any = None,
        algorithm: str = "auto",
        window: int | None = None,
        client: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    @property
    def n_neighbors_(self) -> int:
        return int(self._model.fit.chosen["n_neighbors"])

    def kneighbors(self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances and `row_ids_` of each row's nearest training rows, the older first of two equally near.

        Without X, those of each training row, itself left out.
        """
        model = self._model if X is None else self._ready_for(X)
        distances, ids = kneighbors(model, X, self.n_neighbors_ if n_neighbors is None else n_neighbors)
        return (distances, ids) if return_distance else ids


class SequentialNNClassifier(SelectorMixin, NearestNeighbourClassifier):
    """1-NN on columns chosen by forward or backward selection. As a transformer, it keeps those columns.

    Parameters
    ----------
    direction : "forward" or "backward".
    n_features_to_select : a count, a fraction, or "auto" for the smallest best set on the path.
    patience : how many steps "auto" goes on past its best score.

    docs/python.md describes the keywords that all estimators share.
    """

    _mode = Selection

    def __init__(
        self,
        direction: str = "forward",
        n_features_to_select: Any = "auto",
        patience: int = 10,
        *,
        metric: Any = "euclidean",
        scale: str = "minmax",
        categorical_features: Any = "auto",
        cv: Any = "race",
        scoring: str = "accuracy",
        class_prior: Any = None,
        algorithm: str = "auto",
        window: int | None = None,
        client: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> Array:
        return self.support_

    @property
    def support_(self) -> Array:
        """A mask of the columns kept."""
        return np.isin(np.arange(self._model.schema.width), cast(Nearest, self._model.fit.voter).columns)

    @property
    def path_(self) -> list[dict[str, Any]]:
        """Each step: the `column` added or dropped, its `name`, the `n_features` held and their tuning `score`."""
        return self._model.named_path()

    def transform(self, X: Any) -> Any:
        """The kept columns with their values as they are; a frame stays a frame."""
        self._ready_for(X).encode(X)
        if hasattr(X, "columns"):
            return _safe_indexing(X, np.flatnonzero(self.support_).tolist(), axis=1)
        return as_array(X)[:, self.support_]
