"""From a chromaticity to a spectrum: the steps that every model of daylight shares."""

from typing import Any

import numpy as np
import pandas as pd

from ..basis.front import Basis
from ..core.frames import spectra_frame
from ..core.grid import Array, as_grid, covers, describe
from ..core.messages import SpectraError


def temperatures(cct: Any, lowest: float, highest: float, owner: str) -> "pd.Index[float]":
    """Return temperatures in kelvin as row labels, refusing any outside the model's range."""
    try:
        kelvin = np.asarray(cct, dtype=float).ravel()
    except (TypeError, ValueError):
        raise SpectraError(f"Temperatures must be numbers in kelvin, not {cct!r:.60}.") from None
    outside = ~((kelvin >= lowest) & (kelvin <= highest))
    if outside.any():
        raise SpectraError(
            f"{kelvin[outside][0]:g} K is outside {lowest:.0f}–{highest:.0f} K, where {owner} is defined. "
            "Give a temperature in that range."
        )
    index: pd.Index[float] = pd.Index(kelvin, name="cct")
    return index


def apply_formulae(formulae: Array, xy: Any) -> pd.DataFrame:
    """Return M1 and M2. The rows of `formulae` are D, M1·D and M2·D, as coefficients of 1, x and y."""
    labelled = isinstance(xy, pd.DataFrame)
    try:
        x, y = np.atleast_2d(np.asarray(xy[["x", "y"]] if labelled and "x" in xy else xy, dtype=float)).T
    except (TypeError, ValueError):
        raise SpectraError("Give chromaticities as rows of two numbers, x and y.") from None
    if not ((x > 0) & (y > 0) & (x + y <= 1)).all():
        raise SpectraError("Chromaticities x and y must be positive, with a sum of at most 1.")
    terms = formulae @ np.stack([np.ones_like(x), x, y])
    return pd.DataFrame((terms[1:] / terms[0]).T, xy.index if labelled else None, ["M1", "M2"])


def reconstitute(basis: Basis, multiples: pd.DataFrame, wavelengths: Any) -> pd.DataFrame:
    """Return mean + M1·V1 + M2·V2, interpolated linearly as the CIE prescribes."""
    grid, rows = basis.wavelengths, np.vstack([basis.model.mean, basis.model.vectors[:2]])
    if wavelengths is not None:
        grid = as_grid(wavelengths)
        if not covers(basis.wavelengths, grid[0], grid[-1]):
            raise SpectraError(f"The model spans {describe(basis.wavelengths)}. Give wavelengths within that.")
        rows = np.array([np.interp(grid, basis.wavelengths, row) for row in rows])
    values = np.column_stack([np.ones(len(multiples)), multiples]) @ rows
    attrs = {"kind": "light", "units": "relative spectral power", "citation": basis.provenance.citation}
    return spectra_frame(values, grid, multiples.index, attrs)
