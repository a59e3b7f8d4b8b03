"""Means, extremes and percentiles of errors, gathered block by block and merged."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.grid import Array
from ..core.parallel import in_threads
from ..core.source import Source
from .histogram import Histogram

_MANY = 100_000
_FRACTIONS = (0.5, 0.95)
_THREADS_FROM = 20_000


def kept_as(source: Source) -> Any:
    """Return the type in which to keep every error for percentiles, or None to keep histograms.

    Errors take less memory than the spectra do, but grow with them. Many are kept to seven digits.
    """
    if source.distributed or (source.count > _MANY and not source.in_memory):
        return None
    return np.float32 if source.count > _MANY else np.float64


@dataclass(frozen=True)
class Tally:
    """Errors of shape (measures, counts, spectra), in summary. Measure 0 is RMSE and 1 is GFC."""

    count: int
    total: Array
    worst: Array
    squared_rmse: Array
    scatter: float
    parts: tuple[Array, ...]  # Every error, for exact percentiles; or else
    histograms: tuple[Histogram, ...]  # one for each measure.

    @classmethod
    def of(cls, errors: Array, scatter: float, keep: Any) -> "Tally":
        # As 1 − GFC, every measure is an error: zero at best, with its tail at the top.
        np.subtract(1, errors[1], out=errors[1])
        squares = np.vecdot(errors[0], errors[0])
        kept = ((errors.astype(keep, copy=False),), ()) if keep else ((), tuple(map(Histogram.of, errors)))
        return cls(errors.shape[-1], errors.sum(axis=-1), errors.max(axis=-1), squares, scatter, *kept)

    def merge(self, other: "Tally") -> "Tally":
        return Tally(
            self.count + other.count,
            self.total + other.total,
            np.maximum(self.worst, other.worst),
            self.squared_rmse + other.squared_rmse,
            self.scatter + other.scatter,
            self.parts + other.parts,
            tuple(map(Histogram.merge, self.histograms, other.histograms)),
        )

    def frame(self, measures: tuple[str, ...], bands: int) -> pd.DataFrame:
        """Return the error curve: one row a component count."""
        columns = {"variance": 1 - self.squared_rmse * bands / (self.scatter or np.inf)}
        for index, (median, tail) in enumerate(self._percentiles()):
            name, values = measures[index], (self.total[index] / self.count, median, tail, self.worst[index])
            labels = ("mean", "median", "p05", "min") if name == "gfc" else ("mean", "median", "p95", "max")
            for label, value in zip(labels, values, strict=True):
                columns[f"{name}_{label}"] = 1 - value if name == "gfc" else value
        counts = pd.RangeIndex(1, self.total.shape[1] + 1, name="components")
        return pd.DataFrame(np.column_stack(list(columns.values())), counts, list(columns))

    def _percentiles(self) -> Array:
        """Return the median and 95th percentile (measures, 2, counts), as np.percentile defines them."""
        if self.histograms:
            binned: Array = np.array([[one.percentile(fraction) for fraction in _FRACTIONS] for one in self.histograms])
            return binned.clip(max=self.worst[:, None])
        spread = map if self.count < _THREADS_FROM else in_threads
        exact = np.array(list(spread(self._exact, list(np.ndindex(self.total.shape)))))
        return exact.reshape(*self.total.shape, 2).transpose(0, 2, 1)

    def _exact(self, place: tuple[int, ...]) -> list[float]:
        values, done, result = np.concatenate([part[place] for part in self.parts]), 0, []
        for fraction in _FRACTIONS:
            # One pivot at a time is several times faster than np.percentile.
            rank, between = divmod(fraction * (self.count - 1), 1)
            values[done:].partition(int(rank) - done)
            done = int(rank)
            above = values[done + 1 :].min() if between else values[done]
            result.append(float(values[done]) + between * float(above - values[done]))
        return result
