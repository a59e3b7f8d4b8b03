"""CIELAB and CIEDE2000, arranged for speed: channels come first, and no angle is computed.

The formula is CIE 142-2001 as set out by Sharma, Wu and Dalal (2005), doi:10.1002/col.20070.
Its trigonometry costs more than all the rest of an error curve, so the hue difference comes from
a cross product, and the two functions of mean hue from a table.
"""

from functools import cache

import numpy as np

from ..core.grid import Array

_KNEE = (6 / 29) ** 3
_STEP_GAIN = 3 / 2 ** (2 / 3)
_STEPS = 4096  # table entries a quadrant
_TINY = 1e-300


def lab(ratios: Array) -> Array:
    """Return L*, a*, b*, shape (3, …), from X/Xn, Y/Yn, Z/Zn of the same shape."""
    # A float32 cube root and one Newton step: good to 1e-13, in a quarter of np.cbrt's time.
    ratios = np.ascontiguousarray(ratios)
    rough = ratios.astype(np.float32)
    dark = None if rough.min() > _KNEE else np.flatnonzero(rough <= _KNEE)
    if dark is not None:
        rough.put(dark, 1)
    rough *= 2
    np.log(rough, out=rough)
    rough *= 1 / 3
    # With r near the cube root of 2x, Newton's step is x / r² + r: the CIE's function times _STEP_GAIN.
    root = np.exp(rough, out=rough).astype(float)
    f = root * root
    np.divide(ratios, f, out=f)
    f += root
    if dark is not None:
        f.put(dark, (ratios.take(dark) * (841 / 108) + 4 / 29) * _STEP_GAIN)
    np.subtract(f[1], 16 / 116 * _STEP_GAIN, out=root[0])
    np.subtract(f[0], f[1], out=root[1])
    np.subtract(f[1], f[2], out=root[2])
    for channel, factor in zip(root, (116, 500, 200), strict=True):
        channel *= factor / _STEP_GAIN
    return root


def delta_e(first: Array, second: Array) -> Array:
    """Return CIEDE2000 between CIELAB arrays of shape (3, …); `first` broadcasts against `second`."""
    (l1, a1, b1), (l2, a2, b2) = first, second
    bb1, bb2 = b1 * b1, b2 * b2
    c_sum = _chroma(a2, bb2)
    c_sum += _chroma(a1, bb1)
    stretch = _saturation(c_sum)
    stretch *= -0.5
    stretch += 1.5
    a1, a2 = np.multiply(a1, stretch, out=c_sum), np.multiply(a2, stretch, out=stretch)
    c1, c2 = _chroma(a1, bb1), _chroma(a2, bb2)
    hue, direction = _hue_difference(a1, b1, c1, a2, b2, c2)
    t, rotation = _hue_functions(*direction)

    # From here on, arrays are reused where the formula is done with them: in place is a third faster.
    chroma = np.subtract(c2, c1, out=a1)
    c_sum = np.add(c2, c1, out=c2)
    t *= c_sum
    hue /= _one_plus(0.0075, t)
    rotation *= _saturation(c_sum)
    chroma /= _one_plus(0.0225, c_sum)
    grey = np.square(np.add(l2, l1 - 100, out=c1), out=c1)
    grey /= np.sqrt(np.add(grey, 80, out=a2), out=a2)
    lightness = np.subtract(l2, l1, out=a2)
    lightness /= _one_plus(0.0075, grey)

    total = rotation
    total *= hue
    total += chroma
    total *= chroma
    total += np.square(hue, out=hue)
    total += np.square(lightness, out=lightness)
    np.sqrt(total, out=total)
    return total


def _one_plus(factor: float, values: Array) -> Array:
    values *= factor
    values += 1
    return values


def _chroma(a: Array, b_squared: Array) -> Array:
    total: Array = a * a
    total += b_squared
    np.sqrt(total, out=total)
    return total


def _saturation(c_sum: Array) -> Array:
    """Return sqrt(C⁷ / (C⁷ + 25⁷)) of the mean chroma."""
    power: Array = c_sum * c_sum
    power *= c_sum
    power *= power
    power *= c_sum
    power /= power + 50.0**7
    np.sqrt(power, out=power)
    return power


def _hue_difference(a1: Array, b1: Array, c1: Array, a2: Array, b2: Array, c2: Array) -> tuple[Array, list[Array]]:
    """Return ΔH′, and a vector along the mean hue."""
    product = c1 * c2
    spare = b1 * b2
    aligned = a1 * a2
    aligned += spare
    aligned += product
    opposed = aligned < np.multiply(product, 1e-3, out=spare)
    np.maximum(aligned, _TINY, out=aligned)
    aligned *= 0.5
    difference = a1 * b2
    difference -= np.multiply(a2, b1, out=spare)
    difference /= np.sqrt(aligned, out=aligned)
    direction = [np.multiply(a1, c2, out=aligned), b1 * c2]
    direction[0] += np.multiply(a2, c1, out=spare)
    direction[1] += np.multiply(b2, c1, out=spare)

    if opposed.any():  # The algebra cancels for nearly opposite hues, so those few get their angles.
        at = np.unravel_index(np.flatnonzero(opposed), opposed.shape)
        h1 = np.arctan2(np.broadcast_to(b1, a1.shape)[at], a1[at]) % (2 * np.pi)
        turn = np.arctan2(b2[at], a2[at]) % (2 * np.pi) - h1
        turn -= np.copysign(2 * np.pi, turn) * (np.abs(turn) > np.pi + 1e-14)
        difference[at] = 2 * np.sqrt(product[at]) * np.sin(turn / 2)
        direction[0][at], direction[1][at] = np.cos(h1 + turn / 2), np.sin(h1 + turn / 2)
    return difference, direction


def _hue_functions(a: Array, b: Array) -> list[Array]:
    """Look up T and −2 sin 2Δθ by the way round the diamond |a| + |b| = 1, which stands in for the angle.

    `a` is overwritten.
    """
    place = np.abs(a)
    place += np.abs(b)
    place += _TINY
    np.divide(a, place, out=place)
    place += 1
    np.copysign(place, b, out=place)
    place *= -_STEPS
    place += 2 * _STEPS
    entry = place.astype(np.intp)
    place -= entry
    results = []
    for constant, linear, square in _hue_table():
        value = square.take(entry, mode="clip")
        value *= place
        value += linear.take(entry, mode="clip", out=a)
        value *= place
        value += constant.take(entry, mode="clip", out=a)
        results.append(value)
    return results


@cache
def _hue_table() -> Array:
    """Return a parabola for each step of each function, shape (2, 3, steps); they err by under 1e-10."""
    nodes = np.array([0.067, 0.5, 0.933])
    place = (np.arange(4 * _STEPS + 1) + nodes[:, None]) / _STEPS
    a = np.abs(place - 2) - 1
    h = np.degrees(np.arctan2(np.where(place < 2, 1, -1) * (1 - np.abs(a)), a))
    h += 360 * (place > 2)

    def cos(degrees: Array) -> Array:
        return np.cos(np.radians(degrees))

    t = 1 - 0.17 * cos(h - 30) + 0.24 * cos(2 * h) + 0.32 * cos(3 * h + 6) - 0.20 * cos(4 * h - 63)
    rotation = -2 * np.sin(np.radians(60 * np.exp(-(((h - 275) / 25) ** 2))))
    table: Array = np.linalg.inv(np.vander(nodes, increasing=True)) @ np.stack([t, rotation])
    return table


def lab_to_ratios(values: Array) -> Array:
    """Undo `lab`."""
    f = (values[0] + 16) / 116 + np.stack([values[1] / 500, np.zeros(values[0].shape), values[2] / -200])
    ratios: Array = np.where(f > 6 / 29, f**3, (f - 4 / 29) * (108 / 841))
    return ratios
