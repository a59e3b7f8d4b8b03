"""One small basis for each cluster (Kambhatla and Leen 1997, doi:10.1162/neco.1997.9.7.1493)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from ..core.frames import require_finite_sums
from ..core.grid import Array, band_weights
from ..core.messages import BadSpectrumError
from ..core.parallel import serial_blas
from ..core.sampling import at_most
from .kmeans import by_size, kmeans
from .model import AXES, Model
from .pca import peak_signs

DEFAULT_CLUSTERS = 8
MOST_FITTED = 20_000  # Past this many spectra, the clusters are fitted to a seeded sample.
_RESTARTS, _ROUNDS = 4, 100
# Each cluster borrows this many spectra's worth of the whole set's spread, so that a small one has full rank.
_BORROWED = 1e-3


@dataclass(frozen=True, eq=False)
class ClusteredModel(Model):
    """Arrays gain a first axis for the cluster, and scores a last column that names it."""

    axes: ClassVar = {
        name: axes if "variance" in name.split("_") else ("cluster", *axes) for name, axes in AXES.items()
    }
    axes["share"] = ("cluster",)

    share: Array

    @cached_property
    def parts(self) -> list[Model]:
        def part(cluster: int) -> Model:
            own = {name: getattr(self, name)[cluster if "cluster" in self.axes[name] else ...] for name in AXES}
            return Model(self.grid, **own)

        return [part(cluster) for cluster in range(len(self.share))]

    def _best(self, spectra: Array, encode: Callable[[Model, Array], Array]) -> Array:
        """Return each spectrum's scores in the cluster that rebuilds the bands that it has most closely."""
        best, least = np.full((len(spectra), self.vectors.shape[1] + 1), np.nan), np.full(len(spectra), np.inf)
        widths = band_weights(self.grid)
        for cluster, part in enumerate(self.parts):
            scores = encode(part, spectra)
            error = np.where(np.isnan(spectra), 0, part.decode(scores) - spectra) ** 2 @ widths
            closer = error < least
            best[closer, :-1], best[closer, -1], least[closer] = scores[closer], cluster, error[closer]
        return best

    def encode(self, spectra: Array) -> Array:
        centre = self.share @ self.mean
        centred, means, widths = spectra - centre, self.mean - centre, band_weights(self.grid)
        scores = (centred @ self.weights.reshape(-1, self.grid.size).T).reshape(len(spectra), *self.weights.shape[:2])
        require_finite_sums(scores, spectra, self.grid)
        scores -= np.einsum("ckb,cb->ck", self.weights, means)
        # Vectors are orthonormal, so this is the squared error, less a term that all clusters share.
        errors = means**2 @ widths - 2 * centred @ (means * widths).T - np.einsum("nck,nck->nc", scores, scores)
        labels = errors.argmin(axis=1)
        return np.column_stack([scores[np.arange(len(spectra)), labels], labels])

    def decode(self, scores: Array) -> Array:
        rebuilt = np.full((len(scores), self.grid.size), np.nan)
        for cluster, part in enumerate(self.parts):
            members = scores[:, -1] == cluster
            rebuilt[members] = part.decode(scores[members, :-1])
        return rebuilt

    def fill(self, spectra: Array, *, free_level: bool = False) -> Array:
        if not np.isnan(spectra).any():
            return spectra
        if free_level:
            raise BadSpectrumError(
                int(np.isnan(spectra).any(axis=1).argmax()), "has a gap where a clustered basis must normalise it."
            )
        best = self.decode(self._best(spectra, lambda part, rows: part.encode(part.fill(rows))))
        return np.where(np.isnan(spectra), best, spectra)

    def confine(self, spectra: Array, low: Array, high: Array) -> Array:
        return self._best(spectra, lambda part, rows: part.confine(rows, low, high))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        labels = rng.choice(len(self.share), count, p=self.share)
        scores = np.column_stack([np.empty((count, self.vectors.shape[1])), labels])
        for cluster, part in enumerate(self.parts):
            scores[labels == cluster, :-1] = part.draw(int(np.sum(labels == cluster)), rng)
        return scores

    def nested(self) -> None:
        return None


def fit_clustered(spectra: Array, whole: Model, counts: list[int], n_clusters: int, seed: int) -> list[ClusteredModel]:
    """Fit a model for each count, within the space of `whole`, the PCA of all the prepared spectra."""
    spectra = at_most(spectra, MOST_FITTED, seed)
    points = whole.encode(spectra)
    total = float(spectra.var(axis=0, ddof=1) @ band_weights(whole.grid))
    # Each cluster's own vectors will follow level, so grouping by shape alone is often the better start.
    shapes = (spectra / np.linalg.norm(spectra, axis=1, keepdims=True).clip(1e-300)) @ whole.weights[:12].T
    spaces = [points, *[shapes if len(np.unique(shapes.round(9), axis=0)) >= n_clusters else points] * (_RESTARTS - 1)]
    starts = [kmeans(space, n_clusters, seed + restart, restarts=1) for restart, space in enumerate(spaces)]
    models = []
    with serial_blas():
        for count in counts:
            near = points[:, : 2 * count + 8]
            _, labels = min((_refined(near, labels, count) for labels in starts), key=lambda found: found[0])
            models.append(_model(whole, points, by_size(labels, points[:, 0]), count, total))
    return models


def _local_axes(points: Array, labels: Array, count: int) -> tuple[Array, Array]:
    """Return each cluster's mean (clusters, axes) and its leading eigenvectors (clusters, axes, count)."""
    groups = [points[labels == cluster] for cluster in np.unique(labels)]
    means = np.array([group.mean(axis=0) for group in groups])
    scatters = np.array([(group - mean).T @ (group - mean) for group, mean in zip(groups, means, strict=True)])
    return means, np.linalg.eigh(scatters + _BORROWED * np.diag(points.var(axis=0)))[1][..., : -count - 1 : -1]


def _refined(points: Array, labels: Array, count: int) -> tuple[float, Array]:
    """Move each point to the cluster that rebuilds it best and refit, until the error stops falling."""
    error, lengths = np.inf, np.square(points).sum(axis=1)
    for _ in range(_ROUNDS):
        means, axes = _local_axes(points, labels, count)
        scores = axes.transpose(0, 2, 1) @ points.T - (means[:, None] @ axes).transpose(0, 2, 1)
        errors = np.square(means).sum(axis=1)[:, None] - 2 * means @ points.T - np.einsum("ckn,ckn->cn", scores, scores)
        labels, previous, error = errors.argmin(axis=0), error, float((errors.min(axis=0) + lengths).sum())
        if error >= previous * (1 - 1e-3):
            break
    return error, np.unique(labels, return_inverse=True)[1]


def _model(whole: Model, points: Array, labels: Array, count: int, total: float) -> ClusteredModel:
    means, axes = _local_axes(points, labels, count)
    vectors = axes.transpose(0, 2, 1) @ whole.vectors
    signs = np.array([peak_signs(one) for one in vectors])
    sizes, divisor = np.bincount(labels), len(points) - 1
    scores = [
        (points[labels == cluster] - means[cluster]) @ axes[cluster] * signs[cluster].T for cluster in range(len(sizes))
    ]
    scatters = np.array([one.T @ one for one in scores])
    variance = scatters.sum(axis=0).diagonal() / divisor
    # The first component is credited with what the label explains, so that the sum is what the model does.
    variance[0] += sizes @ np.square(means - points.mean(axis=0)).sum(axis=1) / divisor
    return ClusteredModel(
        whole.grid,
        mean=whole.decode(means),
        vectors=signs * vectors,
        weights=signs * vectors * band_weights(whole.grid),
        variance=variance,
        variance_ratio=variance / total,
        score_mean=np.zeros((len(sizes), count)),
        score_covariance=scatters / sizes[:, None, None],
        share=sizes / sizes.sum(),
    )
