"""What every mode can be told, checked once."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NoReturn

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.checks import alternatives, check_choice, check_count, is_auto, is_fraction
from mfsknn.options import METRICS, SCALES, SEEDS, fresh_seed
from mfsknn.search import ALGORITHMS, Engine, Space
from mfsknn.threads import thread_count
from mfsknn.tuning.poll import Poll, class_weights
from mfsknn.tuning.scoring import SCORINGS

RUN_OPTIONS = ("algorithm", "client", "n_jobs", "verbose")


@dataclass(frozen=True)
class UnsavedSplits:
    """Stands in for a `cv` that a model file can't hold. Quietly tuning some other way could leak."""

    description: str

    def split(self, *data: Any) -> NoReturn:
        raise ValueError(f"This model's cv, {self.description}, could not be saved with it. Set cv before refitting.")


@dataclass(frozen=True)
class Settings:
    """The estimators' common keywords; docs/python.md describes them."""

    metric: Any = "euclidean"
    scale: str = "minmax"
    categorical_features: Any = "auto"
    cv: Any = "race"
    scoring: str = "accuracy"
    class_prior: Any = None
    algorithm: str = "auto"
    window: int | None = None
    client: Any = None
    n_jobs: int | None = -1
    random_state: Any = None
    verbose: bool = False

    def __post_init__(self) -> None:
        for metric in () if is_auto(self.metric) else alternatives("metric", self.metric):
            check_choice("metric", metric, METRICS)
        check_choice("scale", self.scale, SCALES)
        check_choice("scoring", self.scoring, SCORINGS)
        check_choice("algorithm", self.algorithm, ALGORITHMS)
        if isinstance(self.cv, str):
            check_choice("cv", self.cv, ("race", "loo"))
        elif isinstance(self.cv, Integral):
            check_count("cv, as a number of folds,", self.cv, 2)
        elif not ((is_fraction(self.cv) and self.cv < 1) or hasattr(self.cv, "split") or np.iterable(self.cv)):
            raise ValueError(f"cv must be 'race', 'loo', a number of folds, a fraction or a splitter, not {self.cv!r}.")
        if isinstance(self.class_prior, str):
            check_choice("class_prior", self.class_prior, ("balanced",))
        if self.window is not None:
            check_count("window", self.window)
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise ValueError(f"n_jobs must be a number of threads, or -1 for all cores, not {self.n_jobs!r}.")
        if not isinstance(self.random_state, np.random.RandomState | np.random.Generator | None):
            check_count("random_state", self.random_state, 0, SEEDS - 1)
        if self.client is not None:
            from mfsknn.cluster import check_client

            check_client(self.client)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"client": None}  # a connection can't be copied

    @property
    def metrics(self) -> list[str]:
        """Those to choose from, in order of preference."""
        return [metric for metric in METRICS if is_auto(self.metric) or metric in alternatives("metric", self.metric)]

    @property
    def threads(self) -> int:
        return thread_count(self.n_jobs)

    def poll(self, classes: Array, space: Space, labels_only: bool = False) -> Poll:
        weights, workers = class_weights(self.wanted_shares(classes), space.class_counts), None
        if self.client is not None:
            from mfsknn.cluster import Cluster

            workers = Cluster(self.client)
        return Poll(Engine(self.algorithm, self.threads), space, weights, labels_only, bool(self.verbose), workers)

    def seed(self, is_random: bool) -> int:
        """A mode that draws nothing at random repeats without being given a seed."""
        if self.random_state is None:
            return fresh_seed() if is_random else 0
        if isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            return int(self.random_state.random() * SEEDS)
        return int(self.random_state)

    def wanted_shares(self, classes: Array) -> Array | None:
        """The class prior, by class code."""
        prior = self.class_prior
        if prior is None or isinstance(prior, str):
            return None if prior is None else np.ones(len(classes))
        if hasattr(prior, "to_dict"):  # a pandas series, as from value_counts
            prior = prior.to_dict()
        if isinstance(prior, Mapping):
            prior = [prior.get(label, np.nan) for label in classes.tolist()]
        shares = np.asarray(prior, np.float64)
        if shares.shape != classes.shape or not (np.isfinite(shares) & (shares > 0)).all():
            raise ValueError(f"class_prior needs a positive share for each of the classes {classes.tolist()[:20]}.")
        return shares
