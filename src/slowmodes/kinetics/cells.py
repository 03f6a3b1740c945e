"""Dividing a space into cells by k-means."""

import warnings

import numpy as np

from slowmodes.arrays import Array
from slowmodes.data.sampling import nearest


def kmeans(points: Array, n: int, rng: np.random.Generator, iterations: int = 30) -> Array:
    """Up to `n` centres, each the nearest to some point. There are fewer where points repeat."""
    from sklearn.cluster import KMeans  # an MSM of labels never needs it
    from sklearn.exceptions import ConvergenceWarning

    # k-means++ is the costly part, and what finds rare states. More iterations pull centres away from them.
    clusters = KMeans(min(n, len(points)), n_init=1, max_iter=iterations, random_state=rng.integers(2**31))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        centers = clusters.fit(points).cluster_centers_
    return centers[np.unique(nearest(points, centers))]
