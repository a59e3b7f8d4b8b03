"""Spectra as a run of blocks, so that one piece of code serves any size and any store."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .frames import numbers_in
from .grid import Array, as_grid
from .messages import BadSpectrumError, SpectraError
from .parallel import in_threads, slices

T = TypeVar("T")

BLOCK_VALUES = 1 << 20
# Wide spectra still get enough rows to outweigh merging a bands × bands matrix.
MIN_BLOCK_ROWS = 2048
GATHERED_VALUES = 1 << 26


@dataclass(frozen=True)
class Block:
    """A run of spectra that is read only when it is worked on."""

    read: Callable[[], Array]
    name: Callable[[int], str]
    count: int
    origin: str | None = None

    def then(self, function: Callable[[Array], Array]) -> "Block":
        return replace(self, read=lambda: function(self.read()))

    def selected(self, kept: Array) -> "Block":
        chosen = self.then(lambda values: values[kept])
        return replace(chosen, name=lambda row: self.name(np.flatnonzero(kept)[row]), count=int(kept.sum()))

    def apply(self, function: Callable[[Array], T]) -> T:
        try:
            # Kernels find bad values from their results, and then name them.
            with np.errstate(all="ignore"):
                # NumPy copies rows shorter than its buffer when it broadcasts. errstate restores the size.
                np.setbufsize(1024)
                return function(self.read())
        except BadSpectrumError as error:
            origin = f" of {self.origin}" if self.origin else ""
            raise SpectraError(f"Spectrum {self.name(error.row)!r}{origin} {error.problem}") from None


@dataclass(frozen=True)
class Source:
    """Blocks of shape (spectra, bands) on one grid."""

    blocks: Sequence[Block]
    grid: Array
    count: int
    names: "pd.Index[Any] | None" = None
    attrs: Mapping[Any, Any] = field(default_factory=dict)
    precision: float = float(np.finfo(float).eps)
    in_memory: bool = True

    def map(self, function: Callable[[Array], T]) -> Iterator[T]:
        """Apply `function` to every block, in parallel, and yield the results in order."""
        return in_threads(lambda block: block.apply(function), self.blocks)

    def reduce(self, function: Callable[[Array], T], merge: Callable[[T, T], T]) -> T:
        """Summarise every block and merge the summaries."""
        return reduce(merge, self.map(function))

    def rows(self, function: Callable[[Array], Array]) -> Array:
        """Stack the results of a function that gives one row a spectrum, in a new array."""
        result, start = np.empty(0), 0
        for part in self.map(function):
            if not start:
                result = np.empty((self.count, *part.shape[1:]), part.dtype)
            result[start : start + len(part)] = part
            start += len(part)
        return result

    def through(self, function: Callable[[Array], Array], grid: Array) -> "Source":
        """Return the spectra as `function` changes them, block by block, onto `grid`."""
        return replace(self, blocks=[block.then(function) for block in self.blocks], grid=grid)

    def selected(self, kept: Array) -> "Source":
        """Return the spectra marked in `kept`, shape (spectra,)."""
        marks = np.split(kept, np.cumsum([block.count for block in self.blocks])[:-1])
        blocks = [block.selected(own) for block, own in zip(self.blocks, marks, strict=True) if own.any()]
        names = pd.RangeIndex(self.count) if self.names is None and self.in_memory else self.names
        return replace(self, blocks=blocks, count=int(kept.sum()), names=None if names is None else names[kept])

    def holding(self, other: "Source") -> "Source":
        """Return other values under these spectra's names."""
        return replace(self, blocks=other.blocks, in_memory=other.in_memory)

    def require_memory(self, job: str) -> None:
        """Refuse to gather a large stored source into memory."""
        if not self.in_memory and self.count * self.grid.size > GATHERED_VALUES:
            raise SpectraError(
                f"{job} cannot stream: it needs all {self.count:,} spectra in memory. Give it a sample of them, "
                "or an array that is already loaded."
            )

    def cut_like(self, other: "Source") -> "Source":
        """Return the same spectra in blocks of the same lengths as `other`'s, to be paired with them."""
        if [block.count for block in self.blocks] == [block.count for block in other.blocks]:
            return self
        values, starts = self.rows(np.asarray), np.cumsum([0, *(block.count for block in self.blocks)])

        def name(start: int, row: int) -> str:
            index = int(np.searchsorted(starts, start + row, side="right")) - 1
            return self.blocks[index].name(start + row - starts[index])

        edges = pairwise(accumulate((block.count for block in other.blocks), initial=0))
        blocks = [Block(partial(np.asarray, values[a:b]), partial(name, a), b - a) for a, b in edges]
        return replace(self, blocks=blocks)


def has_grid(spectra: Any) -> bool:
    """Say whether spectra carry their own wavelengths; pandas' default labels 0, 1, 2… are none."""
    if isinstance(spectra, pd.DataFrame | pd.Series):
        labels = spectra.axes[-1]
        return not labels.equals(pd.RangeIndex(len(labels)))
    return isinstance(spectra, Source)


def block_rows(bands: int) -> int:
    return max(BLOCK_VALUES // bands, MIN_BLOCK_ROWS)


def as_source(spectra: Any, wavelengths: Any = None) -> Source:
    """Wrap a frame, a Series, or an array with bands last. `wavelengths` serves those without a grid."""
    if isinstance(spectra, Source):
        return spectra
    if isinstance(spectra, pd.Series):
        spectra = spectra.to_frame().T
    if isinstance(spectra, list | tuple) and not any(isinstance(item, str) for item in spectra):
        spectra = np.asarray(spectra) if np.ndim(spectra[:1]) < 2 else pd.DataFrame(spectra)
    if not hasattr(spectra, "shape"):
        raise SpectraError(f"Expected a frame or array of spectra, not {spectra!r:.60}. Read it with sp.load.")
    if 0 in spectra.shape or not spectra.shape:
        raise SpectraError(f"There are no spectra: the shape is {spectra.shape}. Give one spectrum a row.")
    if has_grid(spectra):
        return _from_frame(spectra, spectra.columns)
    if wavelengths is None:
        raise SpectraError(
            "These spectra have no wavelengths. Pass wavelengths=, or a frame with them as its columns "
            "(sp.load(frame) turns one that has them as its index)."
        )
    if np.size(wavelengths) != spectra.shape[-1]:
        raise SpectraError(
            f"There are {np.size(wavelengths)} wavelengths for spectra of shape {spectra.shape}. "
            "Give one for each band, with bands on the last axis."
        )
    if isinstance(spectra, np.ndarray) and spectra.dtype.kind in "OUS":
        spectra = pd.DataFrame(spectra.reshape(-1, spectra.shape[-1]), columns=wavelengths)
    return (_from_frame if isinstance(spectra, pd.DataFrame) else _from_array)(spectra, wavelengths)


def precision_of(*dtypes: Any) -> float:
    """Return the relative rounding of the coarsest float type, below which variance is not data."""
    return float(np.finfo(np.float32 if np.dtype(np.float32) in dtypes else float).eps)


def _from_frame(frame: pd.DataFrame, wavelengths: Any) -> Source:
    grid = as_grid(wavelengths)

    def block(rows: slice) -> Block:
        return Block(
            lambda: numbers_in(frame if rows == slice(0, len(frame)) else frame.iloc[rows]),
            lambda row: str(frame.index[rows.start + row]),
            rows.stop - rows.start,
            frame.attrs.get("source"),
        )

    blocks = [block(rows) for rows in slices(len(frame), block_rows(grid.size))]
    return Source(blocks, grid, len(frame), frame.index, frame.attrs, precision_of(*set(frame.dtypes.values)))


def _from_array(array: Any, wavelengths: Any) -> Source:
    grid = as_grid(wavelengths)
    if array.dtype.kind not in "fiub":
        raise SpectraError(f"Spectra must be real numbers, not {array.dtype}.")
    if len(array.shape) == 1:
        array = np.asanyarray(array)[None]
    per_line = int(np.prod(array.shape[1:-1]))

    def read(lines: slice) -> Array:
        part = array[lines]
        values = np.ma.filled(part.astype(float), np.nan) if np.ma.isMaskedArray(part) else np.asarray(part)
        return values.reshape(-1, grid.size)

    def name(lines: slice, row: int) -> str:
        place = np.unravel_index(lines.start * per_line + row, array.shape[:-1])
        return ", ".join(map(str, place))

    runs = slices(array.shape[0], block_rows(grid.size) // per_line)
    blocks = [
        Block(partial(read, lines), partial(name, lines), (lines.stop - lines.start) * per_line) for lines in runs
    ]
    return Source(blocks, grid, array.shape[0] * per_line, precision=precision_of(array.dtype))
