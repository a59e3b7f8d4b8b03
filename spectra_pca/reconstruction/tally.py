"""Means, extremes and percentiles of errors, gathered block by block and merged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.grid import Array
from ..core.parallel import in_threads

_THREADS_FROM = 20_000


@dataclass(frozen=True)
class Tally:
    """Errors of shape (measures, counts, spectra), in summary. Measure 0 is RMSE and 1 is GFC."""

    count: int
    total: Array
    worst: Array
    squared_rmse: Array
    scatter: float
    parts: tuple[Array, ...]

    @classmethod
    def of(cls, errors: Array, scatter: float) -> "Tally":
        # As 1 − GFC, every measure is an error: zero at best, with its tail at the top.
        np.subtract(1, errors[1], out=errors[1])
        squares = np.vecdot(errors[0], errors[0])
        return cls(errors.shape[-1], errors.sum(axis=-1), errors.max(axis=-1), squares, scatter, (errors,))

    def merge(self, other: "Tally") -> "Tally":
        return Tally(
            self.count + other.count,
            self.total + other.total,
            np.maximum(self.worst, other.worst),
            self.squared_rmse + other.squared_rmse,
            self.scatter + other.scatter,
            self.parts + other.parts,
        )

    def frame(self, measures: tuple[str, ...], bands: int) -> pd.DataFrame:
        """Return the error curve: one row a component count."""
        columns = {"variance": 1 - self.squared_rmse * bands / (self.scatter or np.inf)}
        spread = map if self.count < _THREADS_FROM else in_threads
        for index, (median, tail) in enumerate(spread(self._percentiles, range(len(measures)))):
            name, values = measures[index], (self.total[index] / self.count, median, tail, self.worst[index])
            labels = ("mean", "median", "p05", "min") if name == "gfc" else ("mean", "median", "p95", "max")
            for label, value in zip(labels, values, strict=True):
                columns[f"{name}_{label}"] = 1 - value if name == "gfc" else value
        counts = pd.RangeIndex(1, self.total.shape[1] + 1, name="components")
        return pd.DataFrame(np.column_stack(list(columns.values())), counts, list(columns))

    def _percentiles(self, measure: int) -> Array:
        """Return the median and 95th percentile (2, counts), as np.percentile defines them."""
        result = np.empty((2, self.total.shape[1]))
        for count in range(result.shape[1]):
            values = np.concatenate([part[measure, count] for part in self.parts])
            done = 0
            for row, fraction in enumerate((0.5, 0.95)):
                # One pivot at a time is several times faster than np.percentile.
                rank, between = divmod(fraction * (self.count - 1), 1)
                values[done:].partition(int(rank) - done)
                done = int(rank)
                above = values[done + 1 :].min() if between else values[done]
                result[row, count] = values[done] + between * (above - values[done])
        return result
