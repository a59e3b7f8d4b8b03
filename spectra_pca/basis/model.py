"""The numbers of a basis, and how they turn spectra into scores and back."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ..core.frames import require_finite_sums
from ..core.grid import Array, band_weights, describe
from ..core.messages import SpectraError
from .bounds import shortest_steps
from .gaps import filled

# The fields that a file holds, with the names of their axes.
AXES = {
    "mean": ("wavelength",),
    "vectors": ("component", "wavelength"),
    "weights": ("component", "wavelength"),
    "variance": ("component",),
    "variance_ratio": ("component",),
    "score_mean": ("component",),
    "score_covariance": ("component", "other_component"),
}


@dataclass(frozen=True, eq=False)
class Model:
    """A linear model whose first k vectors and weights are its model of k components."""

    axes: ClassVar = AXES

    grid: Array
    mean: Array
    vectors: Array
    weights: Array
    variance: Array
    variance_ratio: Array
    score_mean: Array
    score_covariance: Array

    def __post_init__(self) -> None:
        for name, values in vars(self).items():
            frozen = np.array(values, dtype=float, order="C")
            frozen.flags.writeable = False
            object.__setattr__(self, name, frozen)

    def encode(self, spectra: Array) -> Array:
        """Return the scores of spectra that are on the model's grid and scale."""
        scores: Array = spectra @ self.weights.T
        scores -= self.weights @ self.mean
        require_finite_sums(scores, spectra, self.grid)
        return scores

    def decode(self, scores: Array) -> Array:
        """Return the spectra that scores stand for."""
        rebuilt: Array = scores @ self.vectors
        rebuilt += self.mean
        return rebuilt

    def fill(self, spectra: Array, *, free_level: bool = False) -> Array:
        """Replace NaN from the other bands. With `free_level`, the spectra are not yet on the model's scale."""
        if free_level and self.mean.any():
            return filled(spectra, np.zeros(self.grid.size), np.vstack([self.mean, self.vectors]), self.grid)
        if free_level or np.isnan(self.score_covariance).any():
            return filled(spectra, self.mean, self.vectors, self.grid)
        typical = self.mean + self.score_mean @ self.vectors
        return filled(spectra, typical, self.vectors, self.grid, self.score_covariance)

    def confine(self, spectra: Array, low: Array, high: Array) -> Array:
        """Return the scores whose spectra are nearest to the free fit within bounds (spectra, 1); NaN if none are."""
        scores = Model.encode(self, spectra)
        rebuilt, limits = self.decode(scores), self.limits_on_scores()
        # A step z of unit length moves the spectrum by one unit.
        to_scores = np.linalg.inv(self.triangle())
        constraints = np.vstack([self.vectors.T, -self.vectors.T, limits]) @ to_scores
        needed = np.hstack([low - rebuilt, rebuilt - high, -scores @ limits.T])
        confined: Array = scores + shortest_steps(constraints, needed) @ to_scores.T
        return confined

    def limits_on_scores(self) -> Array:
        """Return rows whose products with the scores must not be negative."""
        return np.empty((0, len(self.vectors)))

    def triangle(self) -> Array:
        """Return R, such that |R @ s| is the length of ``s @ vectors``."""
        return np.linalg.qr((self.vectors * np.sqrt(band_weights(self.grid))).T)[1]

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Return Gaussian scores with the mean and covariance of the data's."""
        if np.isnan(self.score_covariance).any():
            raise SpectraError("This basis came without its data's spread, so it cannot be sampled. Fit one.")
        # The symmetric root is the one that does not depend on the solver's signs.
        values, axes = np.linalg.eigh(self.score_covariance)
        root = axes * np.sqrt(values.clip(0)) @ axes.T
        drawn: Array = self.score_mean + rng.standard_normal((count, len(root))) @ root
        return drawn

    def first(self, n: int) -> Self:
        """Return the model of the first `n` components."""
        if n == self.vectors.shape[-2]:
            return self
        kept: dict[str, Any] = {
            name: getattr(self, name)[tuple(slice(n if "component" in axis else None) for axis in axes)]
            for name, axes in self.axes.items()
        }
        return replace(self, **kept)

    def nested(self) -> "Model | None":
        """Return a plain Model that rebuilds spectra as `first(k)` does for every k, if there is one."""
        return self


class GivenModel(Model):
    """Vectors that need not be orthogonal, such as published ones. Scores come from least squares."""

    @classmethod
    def of(cls, grid: Array, mean: Array, vectors: Array, variance: Array | None = None) -> Self:
        unknown = np.full(len(vectors), np.nan)
        variance = unknown if variance is None else variance
        weights = least_squares_weights(vectors, grid)
        return cls(grid, mean, vectors, weights, variance, unknown, unknown, np.outer(unknown, unknown))

    def first(self, n: int) -> Self:
        return replace(super().first(n), weights=least_squares_weights(self.vectors[:n], self.grid))

    def nested(self) -> Model:
        root = np.sqrt(band_weights(self.grid))
        axes = np.linalg.qr((self.vectors * root).T)[0].T
        return Model(**vars(self) | {"vectors": axes / root, "weights": axes * root})


def least_squares_weights(vectors: Array, grid: Array) -> Array:
    """Return the weighting vectors that give the closest spectrum in the span of `vectors`."""
    root = np.sqrt(band_weights(grid))
    if np.linalg.matrix_rank(vectors) < len(vectors):
        raise SpectraError(f"The {len(vectors)} vectors are not independent over {describe(grid)}. Keep fewer.")
    weights: Array = np.linalg.pinv((vectors * root).T) * root
    return weights
