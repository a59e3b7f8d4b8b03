"""Whether reflectance is in percent or in fractions."""

import numpy as np
import pandas as pd

from ..core.grid import within
from ..core.messages import SpectraError

# A spectrum's level is its upper quartile, which noise at its ends does not move.
FRACTION_AT_MOST = 2.1  # Fluorescent and specular surfaces pass 1.
_PERCENT_AT_MOST = 150
_REMEDY = "Pass scale= (--scale) with the value of a perfect white: 1, 100, 10000…"


def scale_of(spectra: pd.DataFrame) -> float:
    """Infer 1 or 100 from the values, or refuse."""
    values, visible = spectra.to_numpy(), within(spectra.columns.to_numpy(), 400, 700)
    if not (values > FRACTION_AT_MOST).any():
        return 1
    ranked = np.sort(values[:, visible] if visible.sum() > 3 else values, axis=1)
    levels = ranked[np.arange(len(ranked)), np.isfinite(ranked).sum(axis=1) * 3 // 4]
    high, low = levels > FRACTION_AT_MOST, levels <= 1.1
    if not high.any():
        return 1
    if np.quantile(levels[high], 0.9) > _PERCENT_AT_MOST:
        raise SpectraError(f"Values near {np.median(levels[high]):.4g} are neither fractions nor percent. {_REMEDY}")
    # A set in percent may hold deep blacks, but then it is mostly lighter, and has the shades between.
    if low.any() and (low.mean() > 0.5 or not ((levels > 1.1) & (levels < 3)).any()):
        raise SpectraError(
            f"{str(spectra.index[high.argmax()])!r} looks like percent and {str(spectra.index[low.argmax()])!r} "
            f"like fractions. If they share one scale: {_REMEDY}"
        )
    return 100


def division_note(scale: float, *, declared: bool) -> str:
    why = "as the file declares" if declared else "since they look like percent; scale= overrides that"
    return f"Values were divided by {scale:g}, {why}."


def rescaled(spectra: pd.DataFrame, given: float | None) -> pd.DataFrame:
    """Divide by the scale that was given or, for reflectance, by the one declared or else inferred."""
    if spectra.attrs.pop("rescaled", False):
        return spectra
    declared, notes = spectra.attrs.pop("scale", None), spectra.attrs.get("notes", [])
    reflectance = spectra.attrs.get("kind") == "reflectance"
    scale = given or ((declared or scale_of(spectra)) if reflectance else 1)
    if scale != 1:
        spectra = spectra / scale
        spectra.attrs["divided_by"] = scale
        notes = notes if given else [*notes, division_note(scale, declared=bool(declared))]
    if reflectance:
        spectra.attrs["units"] = "fraction"
    elif not given and declared not in (None, 1) and "kind" not in spectra.attrs:
        spectra.attrs["units"] = f"as written, out of {declared:g}; kind='reflectance' gives fractions"
    spectra.attrs.update({"notes": notes} if notes else {})
    return spectra
