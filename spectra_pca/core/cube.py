"""An image with a spectrum at each pixel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from .grid import Array, as_grid, describe
from .messages import SpectraError, described
from .source import GATHERED_VALUES, Source, as_source

_NAMED_PIXELS = 5_000_000


@dataclass(frozen=True)
class Lazy:
    """An array whose lines are made, from a slice of its first axis, only when they are asked for."""

    lines: Callable[[slice], Array]
    shape: tuple[int, ...]
    dtype: Any
    chunks: tuple[int, ...] | None = None

    def __getitem__(self, rows: slice) -> Array:
        return self.lines(rows)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.asarray(self.lines(slice(0, self.shape[0])), dtype)


@dataclass(frozen=True, eq=False, repr=False)
class Cube:
    """A hyperspectral cube, which `fit`, `error_curve`, `errors` and `report` take as its unmasked pixels.

    Parameters
    ----------
    values : array, shape (rows, columns, bands)
        It may be a memory map, an h5py dataset or a Dask array, and is read in blocks.
    wavelengths : array_like, shape (bands,)
        In nm.
    mask : array of bool, shape (rows, columns), optional
        True for the pixels to use.
    attrs : dict, optional
        As on a frame, such as ``{"kind": "reflectance"}``.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> chart = sp.load("colorchecker")
    >>> cube = sp.Cube(chart.to_numpy().reshape(4, 6, 81), chart.columns)
    >>> cube.image(sp.fit(cube, 3).project(cube)).shape
    (4, 6, 3)
    """

    values: Any
    wavelengths: Any
    mask: Any = None
    attrs: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        shape = self.values.shape
        object.__setattr__(self, "wavelengths", as_grid(self.wavelengths))
        if len(shape) != 3 or shape[2] != self.wavelengths.size:
            raise SpectraError(
                f"A cube of {self.wavelengths.size} bands has shape (rows, columns, bands), not {shape}."
            )
        object.__setattr__(self, "mask", np.ones(shape[:2], bool) if self.mask is None else np.array(self.mask, bool))
        if self.mask.shape != shape[:2] or not self.mask.any():
            raise SpectraError(
                f"The mask must have shape {shape[:2]} and be true at some pixel; it is {self.mask.shape}."
            )

    def as_source(self) -> Source:
        """Return the unmasked pixels, row by row."""
        every = as_source(self.values, self.wavelengths)
        source = every if self.mask.all() else every.selected(self.mask.ravel())
        places = np.nonzero(self.mask) if source.count <= _NAMED_PIXELS else None
        levels = [range(size) for size in self.mask.shape]
        names = None if places is None else pd.MultiIndex(levels, places, names=["row", "column"])  # type: ignore[arg-type]
        distributed = source.distributed or bool(self.attrs.get("distributed"))
        small = source.count * source.grid.size <= GATHERED_VALUES and not distributed
        return replace(
            source, names=names, attrs=self.attrs, distributed=distributed, in_memory=source.in_memory or small
        )

    def image(self, values: Any) -> Array:
        """Lay one value or row a pixel, such as scores or errors, back on the image, with NaN where it is masked."""
        values = np.asarray(values)
        if len(values) != self.mask.sum():
            raise SpectraError(f"There are {len(values):,} values for {self.mask.sum():,} pixels. Give one each.")
        image = np.full((*self.mask.shape, *values.shape[1:]), np.nan, np.result_type(values, np.float32))
        image[self.mask] = values
        return image

    def thinned(self, most: int) -> "Cube":
        """Return every nth row and column, in memory, so that neither side passes `most` pixels."""
        step = -(-max(self.mask.shape) // most)
        lines = [np.asarray(self.values[row : row + 1])[0, ::step].copy() for row in range(0, len(self.mask), step)]
        return Cube(np.array(lines), self.wavelengths, self.mask[::step, ::step], {**self.attrs, "distributed": False})

    def summary(self) -> dict[str, str]:
        """Return what the cube is, as labelled lines of text."""
        rows, columns = self.mask.shape
        lines = {
            "pixels": f"{rows} × {columns}; {self.mask.sum():,} unmasked",
            "wavelengths": describe(self.wavelengths),
        }
        lines |= {key: str(self.attrs[key]) for key in ("format", "kind", "units", "source") if self.attrs.get(key)}
        return lines | ({"notes": " ".join(self.attrs["notes"])} if self.attrs.get("notes") else {})

    def __repr__(self) -> str:
        return described("Cube", self.summary())
