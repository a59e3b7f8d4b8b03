"""Non-negative vectors and scores (Lee and Seung 1999, doi:10.1038/44565), on scikit-learn."""

import warnings
from dataclasses import replace
from typing import Self

import numpy as np

from ..core.grid import Array, band_weights
from ..core.messages import SpectraError, quiet_imports
from ..core.parallel import serial_blas
from ..core.sampling import at_most
from .model import Model, least_squares_weights

MOST_FITTED = 10_000  # Past this many spectra, the vectors are fitted to a seeded sample.


class NonNegativeModel(Model):
    """`weights` give the scores only where those come out non-negative."""

    def encode(self, spectra: Array) -> Array:
        with quiet_imports():
            from scipy.optimize import nnls
        scores, triangle = super().encode(spectra), self.triangle()
        for row in np.flatnonzero(scores.min(axis=1) < 0).tolist():
            scores[row] = nnls(triangle, triangle @ scores[row], maxiter=1000)[0]
        return scores

    def limits_on_scores(self) -> Array:
        return np.eye(len(self.vectors))

    def first(self, n: int) -> Self:
        return replace(super().first(n), weights=least_squares_weights(self.vectors[:n], self.grid))

    def nested(self) -> None:
        return None


def fit_nmf(spectra: Array, grid: Array, count: int, seed: int) -> NonNegativeModel:
    """Factorise prepared spectra. Vectors have unit length, and the one that carries most comes first."""
    with quiet_imports():
        from sklearn.decomposition import non_negative_factorization

    spectra = at_most(spectra, MOST_FITTED, seed)
    widths = band_weights(grid)
    weighted = spectra * np.sqrt(widths)
    # It creeps on for ever with smooth spectra, long after the error has settled.
    with warnings.catch_warnings(action="ignore"), serial_blas():
        mix, parts, _ = non_negative_factorization(
            weighted / weighted.mean(), n_components=count, init="nndsvd", max_iter=500, tol=1e-5, random_state=seed
        )
    lengths = np.linalg.norm(parts, axis=1)
    if not lengths.all():
        raise SpectraError(f"Only {np.count_nonzero(lengths)} non-negative components were found. Ask for that many.")
    vectors = (parts / lengths[:, None] / np.sqrt(widths))[np.argsort(-lengths * np.linalg.norm(mix, axis=0))]
    zeros = np.zeros(count)
    weights = least_squares_weights(vectors, grid)
    model = NonNegativeModel(grid, np.zeros(grid.size), vectors, weights, zeros, zeros, zeros, np.diag(zeros))

    # The vectors overlap, so each is credited with what it adds to those before it.
    scores = model.encode(spectra)
    shorter = (model.first(k) for k in range(1, count))
    rebuilt = (*(short.decode(short.encode(spectra)) for short in shorter), model.decode(scores))
    variance = np.diff([np.square(one).mean(axis=0) @ widths for one in rebuilt], prepend=0)
    return replace(
        model,
        variance=variance,
        variance_ratio=variance / (np.square(spectra).mean(axis=0) @ widths),
        score_mean=scores.mean(axis=0),
        score_covariance=np.atleast_2d(np.cov(scores.T)),
    )
