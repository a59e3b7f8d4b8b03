"""Integration over wavelength as a matrix, following ASTM E308 on the grids that it defines."""

from functools import lru_cache

import numpy as np

from ..core.grid import TOLERANCE, Array, covers, describe, step_of, within
from ..core.messages import SpectraError
from ..core.resampling import Resampler
from . import tables
from .tables import FINE

VISIBLE = (400.0, 700.0)
_SLACK = (1, 10)  # nm


def why_no_colour(grid: Array) -> str | None:
    """Say why a grid is too short for colorimetry, or return None."""
    # A grid that was cut to the visible range stops short of it by less than a band, unless a band lies on the edge.
    slack = np.diff(grid)[[0, -1]].clip(*_SLACK) - 2 * TOLERANCE if grid.size > 1 else (0, 0)
    if covers(grid, VISIBLE[0] + slack[0], VISIBLE[1] - slack[1]):
        return None
    return f"Colour needs 400–700 nm, and these spectra span {describe(grid)}."


def quadrature(grid: Array) -> Array:
    """Return Q, shape (bands, 421), such that `spectrum @ Q @ f` integrates spectrum × f for f at 1 nm.

    End values are held beyond the measured range.
    """
    if reason := why_no_colour(grid):
        raise SpectraError(f"{reason} Use spectral errors alone, or spectra with a wider range.")
    return _quadrature(tuple(grid))


@lru_cache(maxsize=8)
def _quadrature(wavelengths: tuple[float, ...]) -> Array:
    grid = np.array(wavelengths)
    exact = step_of(grid) or 0.0
    step = round(exact)
    if step in (1, 5, 10, 20) and abs(exact - step) < TOLERANCE and np.abs(grid - grid.round()).max() < TOLERANCE:
        grid = grid.round()
        if grid[0] % min(step, 10) == 0:
            return _astm_e308(grid, step)
        if step > 5:
            return tables.sprague(grid).T
    # Any other grid: interpolate, or average if it is finer than 1 nm.
    measured = within(FINE, grid[0], grid[-1])
    inner = Resampler(grid, FINE[measured]).matrix(grid.size)
    matrix = inner[:, np.cumsum(measured).clip(1) - 1]
    for beyond, end in ((grid[0] > FINE, 0), (grid[-1] < FINE, -1)):
        matrix[:, beyond] = 0
        matrix[end, beyond] = 1
    return matrix


def _astm_e308(grid: Array, step: int) -> Array:
    inside = within(grid, FINE[0], FINE[-1])
    nodes, to_nodes = grid[inside], np.eye(grid.size)[:, inside]
    if step == 20:
        # Halve the step first: cubic in the middle, quadratic at the ends.
        halved = np.arange(nodes[0], nodes[-1] + 1, 10)
        nodes, to_nodes, step = halved, to_nodes @ _lagrange(nodes, halved), 10
    comb = FINE[::step]
    held = to_nodes[:, np.searchsorted(nodes, comb).clip(max=nodes.size - 1)]
    return held @ _lagrange(comb, FINE) if step == 10 else held @ (step * (comb[:, None] == FINE))


def _lagrange(nodes: Array, points: Array) -> Array:
    """Return the interpolation matrix (nodes, points) of ASTM E2022."""
    matrix = np.zeros((nodes.size, points.size))
    interval = (np.searchsorted(nodes, points, side="right") - 1).clip(0, nodes.size - 2)
    for i in range(nodes.size - 1):
        near = np.arange(max(i - 1, 0), min(i + 3, nodes.size))
        for j in near:
            others = nodes[near[near != j], None]
            matrix[j, interval == i] = ((points[interval == i] - others) / (nodes[j] - others)).prod(axis=0)
    return matrix
