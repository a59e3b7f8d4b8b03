"""Standard tables from colour-science. No other module imports it."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ..core.grid import Array
from ..core.messages import require_choice

# ASTM E308 sums over this range, at 1 nm.
FINE = np.arange(360.0, 781.0)

_OBSERVER_NAMES = {
    "2": "CIE 1931 2 Degree Standard Observer",
    "1931": "CIE 1931 2 Degree Standard Observer",
    "10": "CIE 1964 10 Degree Standard Observer",
    "1964": "CIE 1964 10 Degree Standard Observer",
}


@contextmanager
def colour_science() -> Iterator[Any]:
    """Lend colour-science, undoing its changes to printing and warnings and pinning its global scale."""
    with np.printoptions(), warnings.catch_warnings(action="ignore"):
        import colour

        warnings.simplefilter("ignore")
        with colour.domain_range_scale("reference"):
            yield colour


def is_distribution(thing: Any) -> bool:
    """Say whether this is one of colour-science's spectral objects, without importing it."""
    return hasattr(thing, "interpolator") and hasattr(thing, "wavelengths")


def to_frame(distribution: Any) -> pd.DataFrame:
    names = getattr(distribution, "labels", [distribution.name])
    return pd.DataFrame(np.atleast_2d(distribution.values.T), names, distribution.wavelengths)


def _on_fine_grid(colour: Any, table: Any) -> Array:
    values: Array = table.copy().align(colour.SpectralShape(FINE[0], FINE[-1], 1)).values
    values.flags.writeable = False
    return values


def _canonical(what: str, name: str, known: list[str]) -> str:
    name = {key.casefold(): key for key in known}.get(name.casefold(), name)
    require_choice(what, name, known)
    return name


@cache
def observer(name: str | int) -> tuple[str, Array]:
    """Return an observer's full name and its colour-matching functions, shape (421, 3)."""
    with colour_science() as colour:
        known = [key for key in colour.MSDS_CMFS if key.startswith("CIE")]
        full = _canonical("observer", _OBSERVER_NAMES.get(str(name), str(name)), [*known, *_OBSERVER_NAMES])
        return full, _on_fine_grid(colour, colour.MSDS_CMFS[full])


@cache
def illuminant(name: str) -> tuple[str, Array]:
    """Return an illuminant's usual spelling and its relative power, shape (421,)."""
    with colour_science() as colour:
        full = _canonical("illuminant", name, list(colour.SDS_ILLUMINANTS))
        return full, _on_fine_grid(colour, colour.SDS_ILLUMINANTS[full])


def sprague(grid: Array) -> Array:
    """Return the matrix (421, bands) by which colour-science brings an even grid to 1 nm."""
    with colour_science() as colour:
        return _on_fine_grid(colour, colour.MultiSpectralDistributions(np.eye(grid.size), grid))


@cache
def spectra(name: str) -> tuple[Array, Array, list[str]]:
    """Return the grid, values (spectra, bands) and names of a set that colour-science ships."""
    with colour_science() as colour:
        daylight = colour.colorimetry.SDS_BASIS_FUNCTIONS_CIE_ILLUMINANT_D_SERIES
        if name in ("colorchecker", "cie"):
            named = daylight if name == "cie" else colour.SDS_COLOURCHECKERS["ColorChecker N Ohta"]
            curves = list(named.values())
            return curves[0].wavelengths, np.array([curve.values for curve in curves]), list(named)
        if name == "cie2017":
            table = colour.quality.cfi2017.load_TCS_CIE2017(colour.SpectralShape(380, 780, 5))
        else:
            table = colour.characterisation.read_training_data_rawtoaces_v1()
        return table.wavelengths, table.values.T, list(table.labels)
