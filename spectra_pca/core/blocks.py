"""A run of spectra that is read only when it is worked on, and the ways of working through many."""

import mmap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from .grid import Array
from .messages import BadSpectrumError, SpectraError, quiet_imports
from .parallel import in_threads, serial_blas, slices

T = TypeVar("T")

_FAN_IN = 8
_FETCHED_TOGETHER = 16


@dataclass(frozen=True)
class Block:
    """`read` takes the block's Dask `chunk` once that is computed, or None, and returns (spectra, bands)."""

    read: Callable[[Any], Array]
    name: Callable[[int], str]
    count: int
    origin: str | None = None
    chunk: Any = None

    def then(self, function: Callable[[Array], Array]) -> "Block":
        read = self.read
        return replace(self, read=lambda chunk: function(read(chunk)))

    def selected(self, kept: Array) -> "Block":
        chosen, name = self.then(lambda values: values[kept]), self.name
        return replace(chosen, name=lambda row: name(np.flatnonzero(kept)[row]), count=int(kept.sum()))

    def apply(self, function: Callable[[Array], T], chunk: Any = None) -> T:
        try:
            # Kernels find bad values from their results, and then name them.
            with np.errstate(all="ignore"):
                # NumPy copies rows shorter than its buffer when it broadcasts. errstate restores the size.
                np.setbufsize(1024)
                return function(self.read(chunk if self.chunk is None else self.chunk.compute()))
        except BadSpectrumError as error:
            origin = f" of {self.origin}" if self.origin else ""
            raise SpectraError(f"Spectrum {self.name(error.row)!r}{origin} {error.problem}") from None


def read_lines(array: Any, lines: slice) -> Array:
    """Return part of an array, an h5py dataset or a memory map as (spectra, bands), with NaN where it is masked."""
    try:
        part = array[lines]
    except OSError as error:
        raise SpectraError(
            f"Rows {lines.start} to {lines.stop} cannot be read ({error}). The file is damaged."
        ) from None
    values = np.ma.filled(part.astype(float), np.nan) if np.ma.isMaskedArray(part) else np.asarray(part)
    mapped = getattr(part, "_mmap", None)
    if mapped is not None and part.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
        # Pages of a shared map count as ours until we hand them back; they stay in the system's cache.
        values, origin = values.copy(), np.frombuffer(mapped, np.uint8).ctypes.data
        low, high = (bound - origin for bound in np.lib.array_utils.byte_bounds(part))
        low = max(low - (1 << 21), 0) // mmap.PAGESIZE * mmap.PAGESIZE
        mapped.madvise(mmap.MADV_DONTNEED, low, high - low)
    native = np.float32 if values.dtype.char == "e" else values.dtype.newbyteorder("=")
    return values.astype(native, copy=False).reshape(-1, array.shape[-1])


def with_progress(results: Iterator[T], blocks: Sequence[Block]) -> Iterator[T]:
    """Show a bar on a terminal, once a pass has taken a second."""
    with quiet_imports():
        from tqdm import tqdm
    total = sum(block.count for block in blocks)
    with tqdm(total=total, unit=" spectra", unit_scale=True, delay=1, leave=False, disable=None) as bar:
        for block, result in zip(blocks, results, strict=True):
            bar.update(block.count)
            yield result


def on_threads(blocks: Sequence[Block], function: Callable[[Array], T]) -> Iterator[T]:
    return in_threads(lambda block: block.apply(function), blocks)


def dask_library() -> Any:
    try:
        with quiet_imports():
            import dask
    except ImportError:
        raise SpectraError("This needs Dask. From the source folder: pip install '.[dask]'") from None
    return dask


def _tasks(blocks: Sequence[Block], function: Callable[[Array], Any]) -> list[Any]:
    delayed = dask_library().delayed
    shared = delayed(function, traverse=False)  # One copy in the graph, not one a block.
    return [delayed(replace(block, chunk=None).apply, pure=False)(shared, block.chunk) for block in blocks]


def on_dask(blocks: Sequence[Block], function: Callable[[Array], T]) -> Iterator[T]:
    """Map in order on the active scheduler, fetching a few results at a time."""
    tasks = _tasks(blocks, function)
    for some in slices(len(tasks), _FETCHED_TOGETHER):
        with serial_blas():
            results = dask_library().compute(*tasks[some])
        yield from results


def reduce_on_dask(blocks: Sequence[Block], function: Callable[[Array], T], merge: Callable[[T, T], T]) -> T:
    """Merge in a fixed tree on the workers, so only summaries travel and a lost one is simply made again."""
    tasks, combine = _tasks(blocks, function), dask_library().delayed(lambda *parts: reduce(merge, parts), pure=False)
    while len(tasks) > 1:
        tasks = [combine(*tasks[some]) for some in slices(len(tasks), _FAN_IN)]
    with serial_blas():
        result: T = tasks[0].compute()
    return result
