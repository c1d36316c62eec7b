"""The definition of every answer, in plain float64 NumPy. It imports nothing from the product.

Tables are float arrays: NaN is missing, and the columns marked in `categorical` hold category codes.
"""

import numpy as np

TIE = 1e-9


def spreads_of(train, scale="minmax"):
    spreads = np.ones(train.shape[1])
    for column, cells in enumerate(train.T):
        present = cells[~np.isnan(cells)]
        if len(present) == 0:
            spreads[column] = np.nan  # a column without a value counts for nothing
        elif scale == "minmax":
            spreads[column] = present.max() - present.min()
        elif scale == "standard":
            spreads[column] = np.std(present - present.min())
    return spreads


def differences(train, test, categorical, spreads):
    """(test rows, training rows, columns)."""
    result = np.zeros((len(test), len(train), train.shape[1]))
    for column, spread in enumerate(spreads):
        if np.isnan(spread):
            continue
        a, b = test[:, column, None], train[None, :, column]
        if categorical[column]:
            gap = (a != b).astype(float)
        else:
            gap = np.abs(a - b) / spread if spread > 0 else np.zeros((len(test), len(train)))
        result[:, :, column] = np.where(np.isnan(a) | np.isnan(b), np.isnan(a) != np.isnan(b), gap)
    return result


def distances(gaps, metric="euclidean", columns=None):
    gaps = gaps if columns is None else gaps[:, :, list(columns)]
    if metric == "euclidean":
        return np.sqrt((gaps**2).sum(axis=2))
    return gaps.sum(axis=2) if metric == "manhattan" else gaps.max(axis=2)


def row_shares(distance, k=1, weights="uniform", allowed=None):
    """Each training row's share of each test row's vote."""
    shares = np.zeros(distance.shape)
    for query in range(len(distance)):
        rows = np.arange(distance.shape[1]) if allowed is None else np.flatnonzero(allowed[query])
        lengths, places = distance[query, rows], min(k, len(rows))
        kth = np.sort(lengths)[places - 1]
        tied = np.abs(lengths - kth) <= TIE * kth
        share = ((lengths < kth) & ~tied).astype(float)
        share[tied] = (places - share.sum()) / tied.sum()
        if weights == "distance":
            share = share * (lengths == 0) if (lengths == 0).any() else share / lengths
        shares[query, rows] = share / share.sum()
    return shares


def class_shares(shares, labels, classes):
    return shares @ np.eye(classes)[labels]


def ensemble_shares(gaps, labels, classes, subsets, metric="euclidean", allowed=None):
    members = [row_shares(distances(gaps, metric, subset), allowed=allowed) for subset in subsets]
    return class_shares(np.mean(members, axis=0), labels, classes)


def reweighted(shares, labels, prior):
    """`prior` is the wanted share of each class."""
    counts = np.bincount(labels, minlength=shares.shape[1])
    shares = shares * np.divide(prior, counts, out=np.zeros(len(counts)), where=counts > 0)
    return shares / shares.sum(axis=1, keepdims=True)


def winners(shares, labels, distance=None, allowed=None):
    """The predicted class codes. Give `distance` for the modes in which the nearest row breaks a tie."""
    counts, result = np.bincount(labels, minlength=shares.shape[1]), []
    for query, share in enumerate(shares):
        best = np.flatnonzero(share >= share.max() - TIE)
        if distance is not None:
            usable = True if allowed is None else allowed[query]
            nearest = np.array([distance[query, (labels == label) & usable].min() for label in best])
            best = best[nearest <= nearest.min() * (1 + TIE)]
        result.append(best[np.argmax(counts[best])])
    return np.array(result)


def left_out(count, groups=None):
    """Which rows each training row may use when it is left out, with its group."""
    groups = np.arange(count) if groups is None else np.asarray(groups)
    return groups[:, None] != groups[None, :]


def first_best(scores):
    return int(np.flatnonzero(np.asarray(scores) >= max(scores) - TIE)[0])


def selection_path(gaps, labels, direction, patience, metric="euclidean", groups=None):
    """Leave-one-out selection. Returns the (columns, accuracy) after each step, and the columns kept."""
    allowed, everything = left_out(len(labels), groups), set(range(gaps.shape[2]))

    def accuracy(columns):
        distance = distances(gaps, metric, sorted(columns))
        shares = class_shares(row_shares(distance, allowed=allowed), labels, labels.max() + 1)
        return np.mean(winners(shares, labels, distance, allowed) == labels)

    forward = direction == "forward"
    current = set() if forward else everything
    path = [] if forward else [(current, accuracy(current))]
    while len(current) < len(everything) if forward else len(current) > 1:
        options = [current ^ {column} for column in sorted(everything - current if forward else current)]
        scores = [accuracy(option) for option in options]
        if len(path) - first_best([*(score for _, score in path), max(scores)]) > patience:
            break
        current = options[first_best(scores)]
        path.append((current, scores[first_best(scores)]))
    best = max(score for _, score in path)
    return path, sorted(min((columns for columns, score in path if score >= best - TIE), key=len))
