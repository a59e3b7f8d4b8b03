"""Applying a model to spectra in their own units."""

import numpy as np

from ..core.grid import Array
from ..core.messages import BadSpectrumError, SpectraError
from ..core.source import Source
from ..loaders.scales import FRACTION_AT_MOST
from .model import Model
from .preparation import Preparation
from .provenance import Provenance


def preparation_for(source: Source, model: Model, about: Provenance) -> Preparation:
    """Return what brings spectra to a fitted model's grid and normalisation, if they are on its scale."""
    _require_same_scale(source, model, about)
    return Preparation(source.grid, model.grid, about.normalise)


def _require_same_scale(source: Source, model: Model, about: Provenance) -> None:
    """Refuse percent beside fractions, which is what a file read once with a kind and once without gives."""
    kind = source.attrs.get("kind")
    if about.normalise or not about.centre or {kind, about.kind} != {"reflectance", None}:
        return
    if kind and np.median(model.mean) > FRACTION_AT_MOST:
        raise SpectraError(
            "The spectra are fractions, and the basis seems to be in percent. Fit it to spectra loaded with "
            "kind='reflectance' (--kind), or load these without."
        )
    if not kind and "files" in source.attrs and np.median(model.mean) <= FRACTION_AT_MOST:
        first = source.blocks[0].apply(np.asarray)
        if (first > FRACTION_AT_MOST).sum() > (~np.isnan(first)).sum() / 2:
            raise SpectraError(
                "The basis is in fractions, and the spectra seem to be in percent. Load them with "
                "kind='reflectance' (--kind)."
            )


def whole(values: Array, prepare: Preparation, model: Model) -> tuple[Array, Array | None]:
    """Return what `prepare.with_units` does, with gaps filled from the model."""
    values = prepare.resample(values)
    if not np.isnan(values @ np.ones(values.shape[1], values.dtype)).any():
        return prepare.normalised(values)
    if prepare.normalise is None:
        return model.fill(values), None
    # A gap may hide the level itself, which is then fitted along with the scores.
    hidden = np.isnan(prepare.levels(values))
    units = prepare.units(np.where(hidden, model.fill(np.where(hidden, values, 1), free_level=True), values))
    return model.fill(values / units), units


def scored(values: Array, prepare: Preparation, model: Model) -> tuple[Array, Array | None]:
    """Return the scores and the units. Gaps are rare, so they are looked for only once encoding meets one."""
    try:
        prepared, units = prepare.with_units(values)
        return model.encode(prepared), units
    except BadSpectrumError:
        prepared, units = whole(values, prepare, model)
        return model.encode(prepared), units


def approximated(values: Array, prepare: Preparation, model: Model, bounds: tuple[float, float] | None) -> Array:
    """Return the model's closest spectra, within any bounds, in the original units."""
    if bounds is None:
        scores, units = scored(values, prepare, model)
        return model.decode(scores) if units is None else model.decode(scores) * units
    prepared, units = whole(values, prepare, model)
    (low, high), units = bounds, np.ones((len(values), 1)) if units is None else units
    scores = model.confine(prepared, low / units, high / units)
    if (impossible := np.isnan(scores).any(axis=1)).any():
        raise BadSpectrumError(
            int(impossible.argmax()), f"has no fit in this basis within {low:g} to {high:g}. Widen the bounds."
        )
    # The constraints hold already; this only removes rounding error.
    bounded: Array = (model.decode(scores) * units).clip(low, high)
    return bounded
