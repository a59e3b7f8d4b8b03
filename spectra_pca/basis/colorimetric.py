"""The inner product under which PCA minimises visible error."""

from typing import Any

import numpy as np

from ..colorimetry.tristimulus import channel_weights, lights, observer_name
from ..core.grid import Array
from ..core.messages import SpectraError

# Daylight, tungsten, and some of each family of lamps: fluorescent, LED and high-pressure.
TRAINING_LIGHTS = ["D65", "A", "FL1", "FL4", "FL11", "LED-B1", "LED-B5", "LED-BH1", "LED-V1", "HP2", "HP4"]
SPECTRAL_WEIGHT = 0.01
# How L*, a* and b* change with X/Xn, Y/Yn and Z/Zn at white, up to a common factor
_CIELAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]])


def colour_metric(
    grid: Array,
    widths: Array,
    *,
    training_lights: Any = None,
    observer: Any = None,
    sensors: Any = None,
    spectral_weight: float | None = None,
) -> tuple[Array, dict[str, Any]]:
    """Return R, such that |d @ R|² is the cost of a spectral difference d, and the settings to record.

    The cost is the squared change in CIELAB (or in a camera's white-balanced responses), summed over
    the lights, blended with plain spectral error.
    """
    weight = SPECTRAL_WEIGHT if spectral_weight is None else spectral_weight
    if not 1e-6 <= weight <= 1:
        raise SpectraError(f"spectral_weight must lie between 1e-6 (colour alone) and 1 (plain PCA), not {weight}.")
    names, powers = lights(TRAINING_LIGHTS if training_lights is None else training_lights)
    channels, responses = channel_weights(grid, powers, observer, sensors)
    seen_by = {"observer": observer_name(observer)} if sensors is None else {"sensors": ", ".join(channels)}
    whites = responses.sum(axis=-1, keepdims=True)
    balanced = responses / np.where(whites > 0, whites, np.inf)
    slopes = (np.tensordot(_CIELAB, balanced, 1) if sensors is None else balanced).reshape(-1, grid.size)
    colour = slopes.T @ slopes
    if not colour.any():
        raise SpectraError("The sensors see none of the lights. Give ones that overlap.")
    # Both terms have the same trace, so the weight means the same on any grid.
    blend = (1 - weight) * colour * (grid.size / (colour.diagonal() / widths).sum()) + np.diag(weight * widths)
    return np.linalg.cholesky(blend), {"training_lights": ", ".join(names), **seen_by, "spectral_weight": weight}
