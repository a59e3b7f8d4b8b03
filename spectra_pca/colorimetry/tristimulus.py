"""Tristimulus values of reflectances and lights."""

from typing import Any

import numpy as np
import pandas as pd

from ..core.frames import Kind, kind_of, require_finite_sums
from ..core.grid import Array, within
from ..core.messages import SpectraError
from ..core.resampling import Resampler
from ..core.source import as_source
from . import tables
from .quadrature import quadrature, why_no_colour
from .tables import FINE

DEFAULT_ILLUMINANT = "D65"
DEFAULT_OBSERVER = "CIE 1931 2 Degree Standard Observer"
NEEDS_KIND = "Colour depends on what the spectra are. Pass kind='reflectance' or kind='light' (--kind)."

# IEC 61966-2-1
XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])


def on_fine_grid(spectra: Any, beyond: float | None = None) -> tuple[list[str], Array]:
    """Return the names of a user's lights or sensors and their values (curves, 421).

    Past their range they are `beyond`; by default the ends are held, and 400–700 nm must be covered.
    """
    source = as_source(tables.to_frame(spectra) if tables.is_distribution(spectra) else spectra)
    measured = within(FINE, source.grid[0], source.grid[-1])
    if (reason := why_no_colour(source.grid)) and (beyond is None or measured.sum() < 2):
        raise SpectraError(f"{reason} Give curves that cover them.")
    resampler = Resampler(source.grid, FINE[measured])

    def block(values: Array) -> Array:
        values = resampler(values).astype(float)
        require_finite_sums(values, values, resampler.target)
        held = values[:, np.cumsum(measured).clip(1) - 1]
        return held if beyond is None else np.where(measured, held, beyond)

    return [str(name) for name in np.asarray(source.names)], source.rows(block)


def lights(illuminant: Any) -> tuple[list[str], Array]:
    """Return the names and powers (lights, 421) of a name, a spectrum, a frame, or a list of those."""
    if illuminant is None or isinstance(illuminant, str):
        name, power = tables.illuminant(illuminant or DEFAULT_ILLUMINANT)
        return [name], power[None]
    if not isinstance(illuminant, list | tuple):
        return on_fine_grid(illuminant)
    if not illuminant:
        raise SpectraError("The list of illuminants is empty. Name at least one.")
    parts = [lights(one) for one in illuminant]
    return [name for names, _ in parts for name in names], np.concatenate([powers for _, powers in parts])


def require_unlit(illuminant: Any) -> None:
    if illuminant is not None:
        raise SpectraError("These spectra are lights, which take no illuminant. Leave it out.")


def one_light(illuminant: Any, kind: str | None) -> tuple[str | None, Array]:
    """Return the name and power of what shines on spectra of this kind. A light has no name, and a power of 1."""
    if kind == "light":
        require_unlit(illuminant)
        return None, np.ones(FINE.size)
    names, powers = lights(illuminant)
    if len(names) > 1:
        raise SpectraError(f"Give one illuminant here, not {len(names)}.")
    return names[0], powers[0]


def observer_name(observer: Any) -> str:
    return tables.observer(observer or DEFAULT_OBSERVER)[0]


def response_weights(grid: Array, factors: Array, sensitivities: Array) -> Array:
    """Return weights (channels, factors, bands) that integrate spectrum × factor × sensitivity."""
    weights: Array = (sensitivities[:, None] * factors) @ quadrature(grid).T
    return weights


def weighted_matching(grid: Array, factors: Array, observer: Any) -> Array:
    return response_weights(grid, factors, tables.observer(observer or DEFAULT_OBSERVER)[1].T)


def channel_weights(grid: Array, powers: Array, observer: Any, sensors: Any) -> tuple[list[str], Array]:
    """Return the names and weights (channels, lights, bands) of a camera's sensors or else of an observer."""
    if sensors is None:
        return list("XYZ"), xyz_weights(grid, powers, observer)
    if observer is not None:
        raise SpectraError("Give sensors or an observer, not both.")
    channels, sensitivities = on_fine_grid(sensors, beyond=0)
    return channels, response_weights(grid, powers, sensitivities)


def xyz_weights(grid: Array, powers: Array, observer: Any) -> Array:
    """Return weights (3, lights, bands) from reflectance to XYZ, with Y = 100 for the perfect white."""
    weights = weighted_matching(grid, powers, observer)
    luminance = weights[1].sum(axis=-1, keepdims=True)
    if not (luminance > 0).all():
        raise SpectraError("An illuminant has no luminance. Give one with visible power.")
    scaled: Array = weights * (100 / luminance)
    return scaled


def to_xyz(
    spectra: Any,
    *,
    illuminant: Any = None,
    observer: str | int | None = None,
    kind: Kind | None = None,
    wavelengths: Any = None,
) -> pd.DataFrame:
    """Compute CIE tristimulus values.

    Steps of 1, 5, 10 and 20 nm follow ASTM E308, as colour-science's ``sd_to_XYZ`` does. Any
    other grid is brought to 1 nm as by `resample`. The spectra must cover 400–700 nm; their end
    values are held out to 360 and 780 nm.

    Parameters
    ----------
    spectra : DataFrame or array, shape (spectra, bands)
    illuminant : str, Series or one-row DataFrame, default "D65"
        The light on reflectances. Naming one says that the spectra are reflectances.
    observer : str or int, default CIE 1931 2°
        2, 10, or the name of a CIE observer in colour-science.
    kind : {"reflectance", "light"}, optional
        Overrides ``spectra.attrs["kind"]``.
    wavelengths : array_like, optional
        The grid of an array, in nm.

    Returns
    -------
    DataFrame, shape (spectra, 3)
        ``X``, ``Y`` and ``Z``. Y is 100 for the perfect white, or for a light of constant power 1.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.to_xyz(sp.load("colorchecker")).loc["dark skin"].round(1).tolist()
    [11.0, 9.7, 6.1]
    """
    source = as_source(spectra, wavelengths)
    kind = kind_of(kind, source.attrs)
    if kind is None and illuminant is None:
        raise SpectraError(NEEDS_KIND)
    name, power = one_light(illuminant, kind)
    weights = xyz_weights(source.grid, power[None], observer)[:, 0]
    used = visible_bands(weights)

    def block(values: Array) -> Array:
        xyz: Array = values[:, used] @ weights[:, used].T
        require_finite_sums(xyz, values[:, used], source.grid[used])
        return xyz

    frame = pd.DataFrame(source.rows(block), index=source.names, columns=["X", "Y", "Z"], copy=False)
    frame.attrs = {"illuminant": name, "observer": observer_name(observer)}
    return frame


def visible_bands(weights: Array) -> slice:
    """Return the run of bands that carry weight, so that a gap in the infrared does no harm."""
    used = np.flatnonzero(weights.any(axis=0))
    return slice(used[0], used[-1] + 1)


def encode_srgb(linear: Array) -> Array:
    """Apply the sRGB curve to values clipped into [0, 1], for display."""
    linear = linear.clip(0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def decode_srgb(encoded: Array) -> Array:
    """Undo `encode_srgb`."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def display_colours(values: Array, grid: Array, kind: str) -> Array:
    """Return sRGB (spectra, 3) in [0, 1]: surfaces under D65, and lights at one luminance."""
    power = lights(None)[1] if kind == "reflectance" else np.ones((1, FINE.size))
    xyz = values @ xyz_weights(grid, power, None)[:, 0].T
    return encode_srgb((xyz / 100 if kind == "reflectance" else 0.6 * xyz / xyz[:, 1:2]) @ XYZ_TO_SRGB.T)
