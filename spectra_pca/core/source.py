"""Spectra as a run of blocks, so that one piece of code serves any size and any store."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, reduce
from itertools import accumulate, pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .blocks import Block, on_dask, on_threads, read_lines, reduce_on_dask, with_progress
from .frames import numbers_in
from .grid import Array, as_grid, describe
from .messages import SpectraError, described
from .parallel import slices

T = TypeVar("T")

BLOCK_VALUES = 1 << 21
# Wide spectra still get enough rows to outweigh merging a bands × bands matrix.
MIN_BLOCK_ROWS = 2048
GATHERED_VALUES = 1 << 26


@dataclass(frozen=True, repr=False)
class Source:
    """Blocks of shape (spectra, bands) on one grid."""

    blocks: Sequence[Block]
    grid: Array
    count: int
    names: "pd.Index[Any] | None" = None
    attrs: Mapping[Any, Any] = field(default_factory=dict)
    dtypes: Callable[[], Iterable[Any]] = tuple  # Asked only by a fit, since a frame is slow to answer.
    in_memory: bool = True
    distributed: bool = False

    @cached_property
    def precision(self) -> float:
        return precision_of(*self.dtypes())

    def summary(self) -> dict[str, str]:
        lines = {"spectra": f"{self.count:,}, read in {len(self.blocks):,} blocks", "wavelengths": describe(self.grid)}
        return lines | {
            key: str(self.attrs[key]) for key in ("format", "kind", "units", "source") if self.attrs.get(key)
        }

    def __repr__(self) -> str:
        return described("Stream", self.summary())

    def map(self, function: Callable[[Array], T]) -> Iterator[T]:
        """Apply `function` to every block, in parallel, and yield the results in order."""
        results = (on_dask if self.distributed else on_threads)(self.blocks, function)
        return results if self.in_memory else with_progress(results, self.blocks)

    def reduce(self, function: Callable[[Array], T], merge: Callable[[T, T], T]) -> T:
        """Summarise every block and merge the summaries."""
        return reduce_on_dask(self.blocks, function, merge) if self.distributed else reduce(merge, self.map(function))

    def rows(self, function: Callable[[Array], Array], out: Any = None) -> Array:
        """Stack the results of a function that gives one row a spectrum, in `out` or a new array."""
        start = 0
        for part in self.map(function):
            shape = (self.count, *part.shape[1:])
            out = np.empty(shape, part.dtype) if out is None else out
            if tuple(out.shape) != shape:
                raise SpectraError(f"out must have shape {shape}, not {out.shape}.")
            out[start : start + len(part)] = part
            start += len(part)
        result: Array = out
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
        return replace(self, blocks=other.blocks, in_memory=other.in_memory, distributed=other.distributed)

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
        blocks = [Block(partial(_read, values, slice(a, b)), partial(name, a), b - a) for a, b in edges]
        return replace(self, blocks=blocks, distributed=False)


def has_grid(spectra: Any) -> bool:
    """Say whether spectra carry their own wavelengths; pandas' default labels 0, 1, 2… are none."""
    if isinstance(spectra, pd.DataFrame | pd.Series):
        labels = spectra.axes[-1]
        return labels[0] != 0 or not labels.equals(pd.RangeIndex(len(labels))) if len(labels) else True
    return isinstance(spectra, Source) or hasattr(spectra, "as_source")


def block_rows(bands: int) -> int:
    return max(BLOCK_VALUES // bands, MIN_BLOCK_ROWS)


def as_source(spectra: Any, wavelengths: Any = None) -> Source:
    """Wrap a frame, a Series, or an array with bands last. `wavelengths` serves those without a grid."""
    if isinstance(spectra, Source):
        return spectra
    if hasattr(type(spectra), "as_source"):
        source: Source = spectra.as_source()
        return source
    if isinstance(spectra, pd.Series):
        spectra = spectra.to_frame().T
    if isinstance(spectra, list | tuple) and not any(isinstance(item, str) for item in spectra):
        spectra = np.asarray(spectra) if np.ndim(spectra[:1]) < 2 else pd.DataFrame(spectra)
    if not hasattr(spectra, "shape"):
        raise SpectraError(f"Expected a frame or array of spectra, not {spectra!r:.60}. Read it with sp.load.")
    if hasattr(spectra, "compute_chunk_sizes") and np.isnan(spectra.shape).any():
        spectra = spectra.copy().compute_chunk_sizes()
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
    short = any(getattr(dtype, "char", "") in ("e", "f") for dtype in dtypes)
    return float(np.finfo(np.float32 if short else float).eps)


def _from_frame(frame: pd.DataFrame, wavelengths: Any) -> Source:
    grid = as_grid(wavelengths)

    def block(rows: slice) -> Block:
        return Block(
            lambda _: numbers_in(frame if rows == slice(0, len(frame)) else frame.iloc[rows]),
            lambda row: str(frame.index[rows.start + row]),
            rows.stop - rows.start,
            frame.attrs.get("source"),
        )

    blocks = [block(rows) for rows in slices(len(frame), block_rows(grid.size))]
    return Source(blocks, grid, len(frame), frame.index, frame.attrs, lambda: set(frame.dtypes.values))


def _from_array(array: Any, wavelengths: Any) -> Source:
    grid = as_grid(wavelengths)
    if array.dtype.kind not in "fiub":
        raise SpectraError(f"Spectra must be real numbers, not {array.dtype}.")
    if len(array.shape) == 1:
        array = np.asanyarray(array)[None]
    shape, distributed = array.shape, hasattr(array, "dask")
    if distributed:
        # Each task needs whole lines. Chunks that hold them already stay where they are.
        whole = all(len(sizes) == 1 for sizes in array.chunks[1:])
        array = (
            array if whole else array.rechunk((array.chunks[0] if len(shape) == 2 else "auto", *[-1] * len(shape[1:])))
        )
        runs = [slice(*pair) for pair in pairwise(accumulate(array.chunks[0], initial=0))]
        chunks = array.to_delayed().ravel()
    else:
        # A compressed chunk of a dataset is then unpacked once.
        stored = (getattr(array, "chunks", None) or (1,))[0]
        step = max(block_rows(grid.size) // math.prod(shape[1:-1]) // stored, 1) * stored
        runs = (
            slices(shape[0], step)
            if stored == 1
            else [slice(at, min(at + step, shape[0])) for at in range(0, shape[0], step)]
        )
        chunks = [None] * len(runs)
    per_line = math.prod(shape[1:-1])
    blocks = [
        Block(
            partial(_read, None if distributed else array, lines),
            partial(_place, shape[:-1], lines.start * per_line),
            (lines.stop - lines.start) * per_line,
            chunk=chunk,
        )
        for lines, chunk in zip(runs, chunks, strict=True)
        if lines.stop > lines.start
    ]
    in_memory = isinstance(array, np.ndarray) and not isinstance(array, np.memmap)
    return Source(blocks, grid, shape[0] * per_line, None, {}, lambda: [array.dtype], in_memory, distributed)


def _read(array: Any, lines: slice, chunk: Any) -> Array:
    return read_lines(chunk, slice(None)) if array is None else read_lines(array, lines)


def _place(shape: tuple[int, ...], start: int, row: int) -> str:
    return ", ".join(map(str, np.unravel_index(start + row, shape)))
