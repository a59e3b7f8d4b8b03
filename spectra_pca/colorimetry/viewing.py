"""How a spectrum and its reconstruction are compared in colour."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.grid import Array
from ..core.messages import BadSpectrumError, SpectraError
from . import tables
from .cielab import delta_e, lab
from .quadrature import why_no_colour
from .tristimulus import NEEDS_KIND, lights, observer_name, require_unlit, weighted_matching, xyz_weights

_BRIGHTEST = 8  # times a perfect white; glints in a cube reach a few


@dataclass(frozen=True)
class Viewing:
    """A linear map from a spectrum to the colours by which it is judged.

    `weights` has shape (3, scenes, bands). A reflectance has one scene a light, already divided by
    the white. A light has the light itself, and then the 24 ColorChecker patches that it lights.
    """

    kind: str
    weights: Array
    conditions: dict[str, str]

    @property
    def measures(self) -> tuple[str, ...]:
        return ("delta_e", "delta_uv") if self.kind == "light" else ("delta_e",)

    def differences(self, original: Array, rebuilt: Array) -> list[Array]:
        """Return each measure (counts, spectra) from colours of shape (3, scenes, 1 or counts, spectra)."""
        if self.kind == "reflectance":
            if (bright := original[1, 0, 0] > _BRIGHTEST).any():
                raise BadSpectrumError(
                    int(bright.argmax()),
                    "reflects several times more than a perfect white. If these are percent, divide by 100, "
                    "or load them with kind='reflectance'.",
                )
            scenes = delta_e(lab(original), lab(rebuilt))
            return [scenes[0] if len(scenes) == 1 else scenes.max(axis=0)]
        white, other = original[:, 0], rebuilt[:, 0]
        if not (white > 0).all():
            raise BadSpectrumError(
                int((white > 0).all(axis=(0, 1)).argmin()),
                "has an X, Y or Z of zero or less, so it cannot serve as a white. Drop it.",
            )
        # A reconstruction without luminance stays black.
        gain = np.divide(white[1], other[1], out=np.zeros(other[1].shape), where=other[1] != 0)
        patches = delta_e(lab(original[:, 1:] / white[:, None]), lab(rebuilt[:, 1:] * (gain / white)[:, None]))
        return [patches.mean(axis=0), np.hypot(*(uv_prime(other) - uv_prime(white)))]


def uv_prime(xyz: Array) -> Array:
    """Return CIE 1976 u′, v′, shape (2, …), from XYZ of shape (3, …)."""
    total = xyz[0] + 15 * xyz[1] + 3 * xyz[2]
    uv: Array = np.stack([4 * xyz[0], 9 * xyz[1]]) / np.where(total == 0, np.inf, total)
    return uv


def checker_on_fine_grid() -> Array:
    grid, patches, _ = tables.spectra("colorchecker")
    return np.array([np.interp(tables.FINE, grid, patch) for patch in patches])


def viewing(grid: Array, kind: str | None, illuminant: Any, observer: Any) -> Viewing | None:
    """Return the viewing for these spectra, or None where colour does not apply and was not asked for."""
    asked = illuminant is not None or observer is not None
    if kind is None and asked:
        raise SpectraError(NEEDS_KIND)
    if kind is None or (why_no_colour(grid) and not asked):
        return None
    conditions = {"observer": observer_name(observer)}
    if kind == "light":
        require_unlit(illuminant)
        surfaces = np.vstack([np.ones(tables.FINE.size), checker_on_fine_grid()])
        return Viewing(kind, weighted_matching(grid, surfaces, observer), conditions)
    names, powers = lights(illuminant)
    weights = xyz_weights(grid, powers, observer)
    white = weights.sum(axis=-1, keepdims=True)
    if not (white > 0).all():
        raise SpectraError("An illuminant has an X or Z of zero, so CIELAB is undefined. Use a broader light.")
    return Viewing(kind, weights / white, {"illuminant": ", ".join(names), **conditions})
