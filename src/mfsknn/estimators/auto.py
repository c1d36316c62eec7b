"""The learned ensemble."""

from typing import Any

from mfsknn.estimators.base import EnsembleClassifier
from mfsknn.models.auto import Auto


class AutoMFSClassifier(EnsembleClassifier):
    """Nearest-neighbour members whose columns, distances and weights are learned. There is nothing to tune.

    docs/auto.md describes the method, and docs/python.md the keywords.
    """

    _mode = Auto

    def __init__(
        self,
        *,
        categorical_features: Any = "auto",
        class_prior: Any = None,
        algorithm: str = "auto",
        window: int | None = None,
        client: Any = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())
