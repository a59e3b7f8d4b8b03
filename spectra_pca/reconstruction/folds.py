"""Cross-validation folds, drawn from the spectra's own bytes.

A spectrum's fold follows from a seeded hash of its values. So exact duplicates share a fold, row
order does not matter, and blocks can be assigned on any worker with no table of rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..core.grid import Array
from ..core.messages import BadSpectrumError, SpectraError, require_count
from ..core.parallel import slices
from ..core.source import Source

T = TypeVar("T")

# Past this many spectra, equal ranges of the hash are balanced enough without a look at the data.
_BALANCED_BY_CHANCE = 50_000


class TooFewError(SpectraError):
    """The spectra are too few to hold some out."""


@dataclass(frozen=True)
class Folds:
    """Fold i holds the spectra whose hash lies between edges i − 1 and i."""

    multipliers: Array
    edges: Array

    @classmethod
    def of(cls, source: Source, folds: int, seed: int) -> "Folds":
        require_count("folds", folds, 2)
        require_count("seed", seed, 0)
        multipliers = np.random.default_rng(seed).integers(2**64, size=source.grid.size, dtype=np.uint64) | 1
        if source.count > _BALANCED_BY_CHANCE >= 100 * folds:
            return cls(multipliers, np.arange(1, folds, dtype=np.uint64) * np.uint64(2**64 // folds))
        distinct = np.unique(source.rows(lambda values: _hashes(values, multipliers)))
        if distinct.size < folds:
            raise TooFewError(
                f"Cannot make {folds} folds from {distinct.size} distinct spectra. Use fewer folds, or none."
            )
        return cls(multipliers, distinct[np.arange(1, folds) * distinct.size // folds])

    def labels(self, values: Array) -> Array:
        """Return each spectrum's fold, counting from 0."""
        return np.searchsorted(self.edges, _hashes(values, self.multipliers), side="right")

    def each(self, values: Array, function: Callable[[int, Array], T]) -> Iterator[tuple[int, T]]:
        """Apply `function(fold, spectra)` to each fold that has spectra in a block."""
        labels = self.labels(values)
        for fold in np.flatnonzero(np.bincount(labels)).tolist():
            rows = np.flatnonzero(labels == fold)
            try:
                yield fold, function(fold, values[rows])
            except BadSpectrumError as error:
                raise BadSpectrumError(int(rows[error.row]), error.problem) from None


def _hashes(values: Array, multipliers: Array) -> Array:
    hashes = np.empty(len(values), np.uint64)
    for rows in slices(len(values), (1 << 16) // values.shape[1]):
        # Adding zero makes −0 and 0 one value; the shift brings short mantissas into the low bits.
        bits = np.add(values[rows], 0.0, dtype=float).view(np.uint64)
        bits ^= bits >> np.uint64(32)
        np.einsum("ij,j->i", bits, multipliers, out=hashes[rows])
    return hashes
