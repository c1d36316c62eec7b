"""How much each family, at each k, should count: judged on rows that its distance was not learned from."""

from dataclasses import dataclass, replace

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.auto.learning import one_blas_thread
from mfsknn.models.auto.sample import Sample
from mfsknn.models.auto.voter import Blend
from mfsknn.search import group_runs
from mfsknn.tuning.poll import Poll

_CELLS = 1 << 17  # queries times classes at a time
_PULL_TO_EVEN = 10.0  # in squared errors: evidence from more rows outweighs it
_SMALLEST_WEIGHT = 0.01  # below this a search isn't worth its time


@dataclass(frozen=True)
class Record:
    """The candidates' errors on held-out rows. A blend w has the Brier score w @ products @ w / rows."""

    products: Array  # (candidates, candidates)
    rows: int

    def __add__(self, other: "Record") -> "Record":
        return Record(self.products + other.products, self.rows + other.rows)

    @one_blas_thread()
    def weights(self) -> Array:
        """The blend with the best Brier score, pulled toward an even one."""
        from scipy.optimize import nnls

        count = len(self.products)
        root = np.linalg.cholesky(self.products + _PULL_TO_EVEN * np.eye(count)).T
        # Whatever sum the last row settles on, the proportions are those of the best blend that adds up to 1.
        weights = nnls(np.vstack([root / root.max(), np.ones(count)]), np.eye(count + 1)[-1])[0]
        weights[weights < _SMALLEST_WEIGHT * weights.sum()] = 0
        return weights / weights.sum()


def judge(poll: Poll, blend: Blend, sample: Sample, held: Array) -> Record:
    """Each held row searches the whole sample but its own group."""
    by_group, skips = group_runs(sample.groups, sample.groups[held])
    table, classes = sample.rows(by_group), len(poll.weights)
    space = blend.derivation.space(table.values, table.labels, classes, poll.space.scaling.categorical)
    places = np.argsort(by_group)[held]
    products, step = 0.0, max(1, _CELLS // classes)
    for start in range(0, len(held), step):
        rows = places[start : start + step]
        queries = space.queries(space.values[rows], skips[start : start + step])
        shares = poll.weights * np.concatenate(
            [
                np.sum([family.shares(poll.engine, space, queries, member) for member in family.members], axis=0)
                for family in blend.families
            ]
        )
        # Class weights apply after blending. Dividing all by the even blend's total keeps the errors linear.
        errors = shares / shares.sum(axis=2).mean(axis=0)[:, None] - (table.labels[rows, None] == np.arange(classes))
        errors *= np.sqrt(table.weights[rows, None] / sample.weights.mean())
        products = products + np.einsum("aqc,bqc->ab", errors, errors)
    return Record(np.asarray(products), len(held))


def weighted(blend: Blend, weights: Array) -> Blend:
    """Without the ks and families that don't count."""
    by_family = np.split(weights, np.cumsum([len(family.ks) for family in blend.families])[:-1])
    families = (
        replace(family, ks=family.ks[own > 0], weights=own[own > 0])
        for family, own in zip(blend.families, by_family, strict=True)
    )
    return replace(blend, families=tuple(family for family in families if len(family.ks)))
