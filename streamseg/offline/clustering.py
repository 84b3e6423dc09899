"""Ward's agglomerative clustering, cut where the mean silhouette is good."""

from collections.abc import Iterator

import numpy as np

from streamseg.arrays import Flags, Floats, Ints

# Many cuts score alike, and the best is often one into a few large clusters, such as rest and movement. So
# the middle one is taken, of those that come this near the best, unless the best is finer.
_NEARLY, _NEAR_SHARE = 0.1, 0.3


def clusters(distances: Floats, weights: Ints, must_part: Flags, most: int) -> Ints:
    """Each point's cluster, numbered as they first come. `weights` count in the mean silhouette.

    The pairs of points that `must_part` share no cluster, unless that takes more than `most`.
    """
    cuts = [each for each in merges(distances) if 1 < each.max() + 1 <= most]
    cuts[1:] = [each for each in cuts[1:] if not must_part[each[:, None] == each].any()]
    if not cuts:
        return np.zeros(len(distances), np.int64)
    scores = np.array([np.average(silhouettes(distances, each), weights=weights) for each in cuts])
    good = np.flatnonzero(scores >= scores.max() - min(_NEARLY, _NEAR_SHARE * abs(scores.max())))
    return cuts[min(good.item((len(good) - 1) // 2), int(scores.argmax()))]


def merges(distances: Floats) -> Iterator[Ints]:
    """The points' clusters before each merge, by the Lance-Williams update."""
    count = len(distances)
    costs, sizes, owners = distances**2 + np.diag(np.full(count, np.inf)), np.ones(count), np.arange(count)
    for _ in range(count - 1):
        yield np.unique(owners, return_inverse=True)[1]
        one, other = sorted(divmod(int(costs.argmin()), count))
        merged = (sizes + sizes[one]) * costs[one] + (sizes + sizes[other]) * costs[other]
        merged = (merged - sizes * costs[one, other]) / (sizes + sizes[one] + sizes[other])
        costs[one] = costs[:, one] = merged
        costs[other] = costs[:, other] = np.inf
        sizes[one] += sizes[other]
        owners[owners == other] = one


def silhouettes(distances: Floats, owners: Ints) -> Floats:
    """How much nearer each point is to its own cluster than to the next, from -1 to 1; 0 if it is alone."""
    points, sizes = np.arange(len(owners)), np.bincount(owners)
    means = distances @ np.eye(len(sizes))[owners] / sizes
    own = means[points, owners] * sizes[owners] / (sizes[owners] - 1).clip(1)
    means[points, owners] = np.inf
    other = means.min(axis=1)
    return np.asarray((other - own) / (np.maximum(own, other) + 1e-12) * (sizes[owners] > 1))
