"""Errors at every component count, straight from the scores: no spectrum is rebuilt.

With d = x − mean, scores s and vectors V, the reconstruction from k components is
mean + Σ_{j≤k} s_j V_j. Its length, its product with x, its distance from x and its colours are
all sums over j ≤ k of terms in s, V·d and V·V, so one cumulative sum gives every k.
"""

from collections.abc import Callable

import numpy as np

from ..basis.model import Model
from ..colorimetry.viewing import Viewing
from ..core.frames import require_finite_sums
from ..core.grid import Array
from ..core.parallel import slices
from .measures import PAIRS, colour_measures, direct_errors, measure_names, spectral_measures

_CACHED_VALUES = 1 << 18


def kernel_for(
    models: list[Model], widths: Array, view: Viewing | None
) -> Callable[[Array, Array | None], tuple[Array, float]]:
    """Return the error kernel of a model for each count, or of one model cut to each count."""
    nested = models[0].nested()
    if nested:
        return NestedErrors(nested, widths, view)
    last = models[-1]
    each = models if len(models) > 1 else [last.first(k + 1) for k in range(last.vectors.shape[-2])]
    centre = np.average(np.atleast_2d(last.mean), axis=0, weights=getattr(last, "share", None))

    def rebuild_each(prepared: Array, units: Array | None) -> tuple[Array, float]:
        errors = [direct_errors(prepared, model.decode(model.encode(prepared)), units, widths, view) for model in each]
        return np.stack(errors, axis=1), float((np.square(prepared - centre) @ widths).sum())

    return rebuild_each


class NestedErrors:
    """The error kernel of a linear basis whose first k vectors are its k-component model."""

    def __init__(self, model: Model, widths: Array, view: Viewing | None) -> None:
        self.model, self.grid, self.view = model, model.grid, view
        self.root = np.sqrt(widths) if np.ptp(widths) else None
        self.widths, self.counts = widths, len(model.vectors)
        weighted = model.vectors * widths
        gram = weighted @ model.vectors.T
        # Row j takes the scores to (2 Σ_{i<j} s_i V_i + s_j V_j) · V_j, by which |Σ s V|² grows with s_j.
        self.growth = 2 * np.tril(gram) - np.diag(gram.diagonal())
        self.along_mean = (weighted @ model.mean)[:, None]
        self.mean_squared = model.mean**2 @ widths
        self.running = np.tri(self.counts)
        # For PCA the weights are the weighted vectors, up to scale, which spares half of the product.
        self.scale = gram.diagonal()[:, None]
        parallel = np.abs(model.weights * self.scale - weighted) <= 1e-13 * np.abs(weighted)
        self.orthogonal = parallel.all() and np.abs(model.weights @ model.vectors.T - np.eye(self.counts)).max() < 1e-10
        rows = [model.weights, *([] if self.orthogonal else [weighted]), (model.mean * widths)[None]]
        if view:
            to_colours = view.weights.reshape(-1, widths.size)
            rows.append(to_colours)
            self.mean_colours = (to_colours @ model.mean)[:, None]
            # The last column adds the mean's colour, from a row of ones under the scores.
            steps = ((to_colours @ model.vectors.T)[:, None] * self.running).reshape(-1, self.counts)
            self.colour_steps = np.hstack([steps, self.mean_colours.repeat(self.counts, axis=0)])
        self.matrix = np.vstack(rows)

    def __call__(self, prepared: Array, units: Array | None) -> tuple[Array, float]:
        """Return the measures (measures, counts, spectra), and the sum of squares about the mean."""
        result = np.empty((len(measure_names(self.view)), self.counts, len(prepared)))
        products, lengths = self._products(prepared)
        k, total = self.counts, float(lengths.sum())
        scores = products[:k]
        along = scores * self.scale if self.orthogonal else products[k : 2 * k]
        rest = products[k if self.orthogonal else 2 * k :]
        for rows in slices(len(prepared), PAIRS // k):
            result[0, :, rows], result[1, :, rows] = self._spectral(
                prepared[rows], scores[:, rows], along[:, rows], rest[0, rows], lengths[rows]
            )
        if self.view:
            with_ones = np.vstack([scores, np.ones(len(prepared))])
            for rows in slices(len(prepared), PAIRS // (k * self.view.weights.shape[1])):
                shape = (3, -1, 1, rows.stop - rows.start)
                original = (rest[1:, rows] + self.mean_colours).reshape(shape)
                rebuilt = (self.colour_steps @ with_ones[:, rows]).reshape(3, -1, k, shape[-1])
                own = None if units is None else units[rows]
                for into, values in zip(
                    result[2:], colour_measures(self.view, original, rebuilt, own, rows.start), strict=True
                ):
                    into[:, rows] = values
        return result, total

    def _products(self, prepared: Array) -> tuple[Array, Array]:
        """Read the spectra once: every linear function of d that is needed, and |d|²."""
        products, lengths = np.empty((len(self.matrix), len(prepared))), np.empty(len(prepared))
        for rows in slices(len(prepared), _CACHED_VALUES // self.grid.size):
            deviations = prepared[rows] - self.model.mean
            np.matmul(self.matrix, deviations.T, out=products[:, rows])
            if self.root is not None:
                deviations *= self.root
            np.einsum("ij,ij->i", deviations, deviations, out=lengths[rows])
        require_finite_sums(lengths, prepared, self.grid)
        return products, lengths

    def _spectral(self, prepared: Array, scores: Array, along: Array, on_mean: Array, lengths: Array) -> list[Array]:
        with_deviation = self.running @ (scores * along)
        with_mean = self.running @ (scores * self.along_mean)
        original = lengths + 2 * on_mean + self.mean_squared
        residual = lengths - with_deviation
        product = with_deviation + with_mean
        rebuilt = product + with_mean
        rebuilt += self.mean_squared
        product += on_mean + self.mean_squared
        if not self.orthogonal:
            oblique = self.running @ (scores * (self.growth @ scores)) - with_deviation
            residual += oblique
            rebuilt += oblique

        # The sums cancel for a nearly perfect fit, or a spectrum far dimmer than the mean: redo those few.
        dim = np.minimum(original, rebuilt.min(axis=0)) < 1e-6 * self.mean_squared
        doubtful = np.flatnonzero((residual.min(axis=0) < 1e-8 * lengths) | dim)
        if doubtful.size:
            x = prepared[doubtful].astype(float)
            y = np.tile(self.model.mean, (doubtful.size, 1))
            original[doubtful] = x**2 @ self.widths
            for j, vector in enumerate(self.model.vectors):
                y += scores[j, doubtful, None] * vector
                for sums, terms in ((residual, (x - y) ** 2), (rebuilt, y**2), (product, x * y)):
                    sums[j, doubtful] = terms @ self.widths
        return spectral_measures(residual, original, rebuilt, product, self.grid.size)
