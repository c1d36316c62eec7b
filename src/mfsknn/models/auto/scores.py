"""Class scores that add up over the columns: a ridge logistic regression on the terms."""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.auto.derivation import chances_of
from mfsknn.models.auto.sample import Sample

_PENALTY, _OFFSET_PENALTY = 0.5, 0.01
_STEPS = 40


def class_scores(terms: Array, sample: Sample, most: int) -> tuple[Array, Array]:
    """Weights (terms, scores) and offsets that give the log odds of the `most` commonest classes."""
    from scipy.linalg import solve_triangular
    from scipy.optimize import minimize

    counts = np.bincount(sample.labels)
    classes = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    rows = np.isin(sample.labels, classes)
    truth, weights = sample.labels[rows, None] == classes, sample.weights[rows, None] / sample.weights[rows].mean()
    design = np.column_stack([terms if rows.all() else terms[rows], np.ones(len(truth))])
    penalties = np.append(np.full(terms.shape[1], _PENALTY), _OFFSET_PENALTY)
    # In coordinates where a typical Hessian is the identity, a few steps are enough.
    root = np.linalg.cholesky(0.1 * (design.T @ design) + np.diag(penalties))
    basis = solve_triangular(root, np.eye(len(root)), lower=True).T
    design = design.astype(np.float32)  # only now: terms are collinear, so the Hessian needs full precision

    def loss(flat: Array) -> tuple[float, Array]:
        coefficients = basis @ flat.reshape(len(basis), -1)
        chances, pull = (
            chances_of((design @ coefficients.astype(np.float32)).astype(float)),
            penalties[:, None] * coefficients,
        )
        value = (pull * coefficients).sum() / 2 - weights[:, 0] @ np.log(chances[truth] + 1e-300)
        return value, (basis.T @ (design.T @ (weights * (chances - truth)).astype(np.float32) + pull)).ravel()

    start, options = np.zeros(len(basis) * len(classes)), {"maxiter": _STEPS, "ftol": 1e-4}
    coefficients = basis @ minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x.reshape(len(basis), -1)
    return coefficients[:-1], coefficients[-1]
