"""The linear estimators. All are one formula, with different means and covariances:

    spectrum = mean + (responses − A mean) (A C Aᵀ + noise² I)⁻¹ A C

C is the covariance of the first few components (Fairman and Brill 2004), of
all the spectra (Wiener; Pratt and Mancill 1976), of a cluster, or of the target's neighbours in
colour (after Agahian, Amirshahi and Amirshahi 2008).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..basis.kmeans import kmeans
from ..basis.pca import leading_directions
from ..colorimetry.cielab import lab
from ..core.grid import Array, band_weights
from ..core.messages import quiet_imports
from ..core.parallel import slices

Arrays = dict[str, Array]

_NEIGHBOURS = 48


@dataclass(frozen=True)
class Problem:
    """What every estimator is told. Responses are relative to white; `noise` is their standard deviation."""

    grid: Array
    matrix: Array
    noise: float
    surfaces: bool
    tristimulus: bool

    def appearance(self, responses: Array) -> Array:
        """Return CIELAB or, for a camera, lightness and opponent signals built the same way."""
        if self.tristimulus:
            return lab(responses.T).T
        roots = np.cbrt(responses.clip(0) + 0.002)
        level = roots.mean(axis=1, keepdims=True)
        return np.hstack([116 * level - 16, 300 * (roots - level)])


def levels_of(responses: Array, kind: str) -> Array:
    """Return what each spectrum is divided by: a light's level says nothing of its shape."""
    return responses.mean(axis=1, keepdims=True) if kind == "light" else np.ones((len(responses), 1))


def gain(deviations: Array, problem: Problem, weights: Array | None = None) -> Array:
    """Return (A C Aᵀ + noise² I)⁻¹ A C, shape (…, channels, bands), from deviations (…, spectra, bands)."""
    shares = 1 / deviations.shape[-2] if weights is None else weights[..., None]
    cross = (deviations @ problem.matrix.T * shares).mT @ deviations
    among = cross @ problem.matrix.T + problem.noise**2 * np.eye(len(problem.matrix))
    result: Array = np.linalg.pinv(among, 1e-12, hermitian=True) @ cross
    return result


def corrected(spectra: Array, responses: Array, gains: Array, problem: Problem) -> Array:
    """Move spectra towards their responses, with one gain for all or one for each."""
    gap = responses - spectra @ problem.matrix.T
    moved: Array = spectra + (gap @ gains if gains.ndim == 2 else (gap[:, None] @ gains)[:, 0])
    return moved


def train_wiener(spectra: Array, problem: Problem, **_: Any) -> Arrays:
    mean = spectra.mean(axis=0)
    return {"mean": mean, "gain": gain(spectra - mean, problem)}


def train_basis(spectra: Array, problem: Problem, *, n_components: int | None = None, **_: Any) -> Arrays:
    """With more components than channels, the likeliest scores that match."""
    mean, root = spectra.mean(axis=0), np.sqrt(band_weights(problem.grid))
    # A light's level takes up one channel.
    count = n_components or max(len(problem.matrix) - (not problem.surfaces), 1)
    weighted = (spectra - mean) * root
    axes = leading_directions(weighted, count)
    return {"mean": mean, "gain": gain(weighted @ axes.T @ (axes / root), problem)}


def estimate_global(arrays: Arrays, responses: Array, problem: Problem) -> Array:
    return corrected(arrays["mean"], responses, arrays["gain"], problem)


def train_clustered(spectra: Array, problem: Problem, *, n_clusters: int | None = None, seed: int, **_: Any) -> Arrays:
    points = problem.appearance(spectra @ problem.matrix.T)
    labels = kmeans(points, n_clusters or int(np.clip(len(spectra) // 40, 1, 32)), seed, restarts=3)
    groups = [labels == label for label in range(labels.max() + 1)]
    means = np.array([spectra[group].mean(axis=0) for group in groups])
    borrowed = _borrowed(spectra)
    gains = [
        gain(np.vstack([spectra[group] - mean, borrowed]), problem) for group, mean in zip(groups, means, strict=True)
    ]
    centres = np.array([points[group].mean(axis=0) for group in groups])
    return {"centres": centres, "means": means, "gains": np.array(gains)}


def estimate_clustered(arrays: Arrays, responses: Array, problem: Problem) -> Array:
    nearest = squared_distances(problem.appearance(responses), arrays["centres"]).argmin(axis=1)
    return corrected(arrays["means"][nearest], responses, arrays["gains"][nearest], problem)


def train_weighted(spectra: Array, problem: Problem, **_: Any) -> Arrays:
    return {"spectra": spectra, "points": problem.appearance(spectra @ problem.matrix.T), "spread": _borrowed(spectra)}


def estimate_weighted(arrays: Arrays, responses: Array, problem: Problem) -> Array:
    with quiet_imports():
        from scipy.spatial import KDTree

    spectra, borrowed = arrays["spectra"], arrays["spread"]
    ranks = range(1, min(_NEIGHBOURS, len(spectra)) + 1)
    distances, nearest = KDTree(arrays["points"], balanced_tree=False).query(problem.appearance(responses), ranks)
    weights = (distances + 1) ** -4
    weights /= weights.sum(axis=1, keepdims=True)
    weights = np.hstack([weights, np.full((len(weights), len(borrowed)), 1e-3)])
    result = np.empty((len(responses), spectra.shape[1]))
    for rows in slices(len(responses), (1 << 13) // spectra.shape[1]):
        near = spectra[nearest[rows]]
        means = (weights[rows, None, : len(ranks)] @ near)[:, 0]
        deviations = np.hstack([near - means[:, None], np.broadcast_to(borrowed, (len(near), *borrowed.shape))])
        result[rows] = corrected(means, responses[rows], gain(deviations, problem, weights[rows]), problem)
    return result


def _borrowed(spectra: Array) -> Array:
    """Return rows that add a little of the whole set's covariance, so that a few neighbours still have full rank."""
    _, sizes, axes = np.linalg.svd(spectra[:: -(-len(spectra) // 2000)] - spectra.mean(axis=0), full_matrices=False)
    rows: Array = (0.3 * sizes[:, None] * axes / np.sqrt(min(len(spectra), 2000)))[:16]
    return rows


def squared_distances(points: Array, others: Array) -> Array:
    with quiet_imports():
        from scipy.spatial.distance import cdist
    distances: Array = cdist(points, others, "sqeuclidean")
    return distances
