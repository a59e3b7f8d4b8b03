"""Count, mean and scatter: all that PCA needs of the data, gathered block by block and merged.

Merging follows Chan, Golub and LeVeque (1983), doi:10.1080/00031305.1983.10483115.
"""

from dataclasses import dataclass

import numpy as np

from ..core.frames import require_finite_sums
from ..core.grid import Array
from ..core.parallel import slices

_CACHED_VALUES = 1 << 16
_MIN_ROWS = 1024


@dataclass(frozen=True)
class Moments:
    """The scatter about the mean is `spread`, or `spread.T @ spread` when `factored`.

    The factor, of shape (about count, bands), is the smaller of the two with fewer spectra than bands.
    """

    count: int
    mean: Array
    spread: Array
    factored: bool

    @classmethod
    def of(cls, values: Array, grid: Array, *, factored: bool) -> "Moments":
        """Summarise a block (spectra, bands) in float64, whatever its own type."""
        count, bands = values.shape
        if factored:
            mean = values.mean(axis=0, dtype=float)
            require_finite_sums(mean**2, values, grid)
            return cls(count, mean, values - mean, factored)
        # Shifting near to the mean before multiplying keeps a small spread from cancelling away.
        shift = values[:: -(-count // 64)].mean(axis=0, dtype=float)
        total, scatter = np.zeros(bands), np.zeros((bands, bands))
        for rows in slices(count, max(_CACHED_VALUES // bands, _MIN_ROWS)):
            if values.dtype == float:
                shifted = values[rows] - shift
            else:  # Faster than converting within the subtraction.
                shifted = values[rows].astype(float)
                shifted -= shift
            total += np.ones(len(shifted)) @ shifted
            scatter += shifted.T @ shifted
        require_finite_sums(scatter.diagonal(), values, grid)
        scatter -= np.outer(total, total / count)
        return cls(count, shift + total / count, scatter, factored)

    def merge(self, other: "Moments") -> "Moments":
        """Return the moments of both sets together."""
        count = self.count + other.count
        step = other.mean - self.mean
        between = np.sqrt(self.count * other.count / count) * step
        if self.factored:
            spread = np.vstack([self.spread, other.spread, between])
        else:
            spread = self.spread + other.spread + np.outer(between, between)
        return Moments(count, self.mean + step * (other.count / count), spread, self.factored)

    def about_zero(self) -> "Moments":
        """Return the scatter about zero, which an uncentred basis decomposes."""
        offset = np.sqrt(self.count) * self.mean
        spread = np.vstack([self.spread, offset]) if self.factored else self.spread + np.outer(offset, offset)
        return Moments(self.count, np.zeros_like(self.mean), spread, self.factored)

    def diagonal(self) -> Array:
        """Return each band's sum of squares about the mean."""
        return np.einsum("ij,ij->j", self.spread, self.spread) if self.factored else self.spread.diagonal()

    def times(self, rows: Array) -> Array:
        """Return `rows @ scatter`."""
        product: Array = (rows @ self.spread.T) @ self.spread if self.factored else rows @ self.spread
        return product
