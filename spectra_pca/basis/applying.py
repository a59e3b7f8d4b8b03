"""Applying a model to a block of spectra in their own units."""

import numpy as np

from ..core.grid import Array
from ..core.messages import BadSpectrumError
from .model import Model
from .preparation import Preparation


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
