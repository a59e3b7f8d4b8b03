"""What happens to spectra before a basis sees them: resampling, then normalisation."""

from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np

from ..core.frames import require_finite
from ..core.grid import Array, band_weights, covers, describe
from ..core.messages import BadSpectrumError, SpectraError
from ..core.resampling import Resampler

Normalise = float | Literal["l2"] | None


def as_normalise(value: Any) -> Normalise:
    """Return None, "l2" or a wavelength, from what a user or a file gave."""
    if value is None or value in ("none", "l2"):
        return "l2" if value == "l2" else None
    if isinstance(value, bool) or not isinstance(value, Real):
        raise SpectraError(f"normalise must be a wavelength in nm, 'l2' or 'none', not {value!r}.")
    return float(value)


def describe_normalise(normalise: Normalise) -> str:
    if normalise is None:
        return "not normalised"
    return "normalised to unit length" if normalise == "l2" else f"normalised to 100 at {normalise:g} nm"


class Preparation:
    """Brings blocks from their own grid and units to those of a basis."""

    def __init__(self, source: Array, grid: Array, normalise: Normalise) -> None:
        self.grid, self.normalise = grid, normalise
        self.resample = Resampler(source, grid)
        if isinstance(normalise, float):
            if not covers(grid, normalise, normalise):
                raise SpectraError(
                    f"Cannot normalise at {normalise:g} nm, outside {describe(grid)}. "
                    "Choose a wavelength inside, 'l2' or 'none'."
                )
            self._read_off = Resampler(grid, np.array([normalise]))

    @cached_property
    def widths(self) -> Array:
        return band_weights(self.grid)

    def __call__(self, values: Array) -> Array:
        return self.with_units(values)[0]

    def with_units(self, values: Array) -> tuple[Array, Array | None]:
        """Return the prepared spectra, and the factors (spectra, 1) that restore their own units."""
        return self.normalised(self.resample(values))

    def normalised(self, values: Array) -> tuple[Array, Array | None]:
        if self.normalise is None:
            return values, None
        units = self.units(values)
        return values / units, units

    def levels(self, values: Array) -> Array:
        """Return what each resampled spectrum is divided by, shape (spectra, 1)."""
        if self.normalise is None:
            return np.ones((len(values), 1))
        if self.normalise == "l2":
            lengths: Array = np.sqrt(np.square(values, dtype=float) @ self.widths)[:, None]
            return lengths
        return np.divide(self._read_off(values), 100, dtype=float)

    def units(self, values: Array) -> Array:
        """Return `levels`, refusing any that cannot be divided by."""
        units = self.levels(values)
        usable = np.isfinite(units) & (units > 0)
        if not usable.all():
            row = int(usable.argmin())
            if not np.isfinite(units[row, 0]):
                require_finite(np.where(usable, 0, values), self.grid)
            level = "throughout" if self.normalise == "l2" else f"or negative at {self.normalise:g} nm"
            raise BadSpectrumError(
                row, f"is zero {level}, so it cannot be normalised. Drop it, or choose another normalise=."
            )
        return units
