"""Figures of daylight, after Judd, MacAdam and Wyszecki (1964)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from .. import daylight
from ..basis.front import Basis
from ..daylight.standard import FIVE_PHASES, NOMINAL_TO_TODAY, RANGE
from ..daylight.temperature import isotherm
from .style import BLUE, GREEN, GREY, INK, SKY, VERMILION, WAVELENGTH, axes, legend, series


def characteristic_vectors(basis: Basis | None = None, *, scale: float = 10, ax: Axes | None = None) -> Axes:
    """Draw a mean and its vectors on one axis; by default Judd's, at the paper's `scale` of 1000 at 560 nm.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.characteristic_vectors().get_legend_handles_labels()[1]
    ['mean', 'V1', 'V2', 'V3', 'V4']
    """
    basis = basis or daylight.judd1964()
    ax = axes(ax, WAVELENGTH, "Relative spectral power")
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.plot(basis.wavelengths, scale * basis.mean, color=INK, linewidth=2, label="mean")
    for index, vector in enumerate(basis.vectors.to_numpy()):
        ax.plot(basis.wavelengths, scale * vector, label=f"V{index + 1}", **series(index))
    legend(ax, above=True, columns=7)
    return ax


def daylight_locus(
    measured: pd.DataFrame | None = None,
    *,
    model: daylight.DaylightModel | None = None,
    phases: Sequence[float] = FIVE_PHASES,
    ax: Axes | None = None,
) -> Axes:
    """Draw the daylight and Planckian loci in CIE 1931 x, y, with phases and their isotemperature lines.

    Parameters
    ----------
    measured : DataFrame, optional
        From `daylight.cct`: chromaticities to scatter.
    model : DaylightModel, optional
        Adds its own locus.
    phases : sequence of float
        Nominal temperatures in kelvin.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.daylight_locus(sp.daylight.cct(sp.load("daylight"))).get_xlabel()
    'CIE 1931 x'
    """
    ax = axes(ax, "CIE 1931 x", "CIE 1931 y")
    if measured is not None:
        shown = measured.iloc[:: -(-len(measured) // 5000)]
        ax.scatter(shown["x"], shown["y"], s=5, color=SKY, alpha=0.6, linewidths=0, rasterized=True, label="measured")
    ax.plot(*isotherm(np.geomspace(3700, 50000, 100)), color=INK, linestyle="--", linewidth=1, label="Planckian")
    ax.plot(*daylight.chromaticity(np.geomspace(*RANGE, 100)).to_numpy().T, color=BLUE, label="daylight, 1964")
    if model is not None:
        x = isotherm(np.geomspace(*model.cct_range, 100))[0]
        ax.plot(x, np.polyval(model.locus[::-1], x), color=GREEN, linestyle="-.", label="fitted locus")
    for kelvin in phases:
        ends = isotherm(kelvin * NOMINAL_TO_TODAY, np.array([-0.008, 0.011]))
        ax.plot(*ends, color=GREY, linewidth=0.8)
        ax.annotate(f"{kelvin:g} K", tuple(ends[:, 0]), (2, -2), textcoords="offset points", va="top", fontsize="small")
    ax.plot(*daylight.chromaticity(phases).to_numpy().T, "o", color=VERMILION, markersize=5, label="phases")
    ax.set_aspect("equal", adjustable="datalim")
    legend(ax, loc="upper left")
    return ax


def scalar_multiples(model: daylight.DaylightModel | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw M1 and M2 against temperature, for the published model or your own.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.scalar_multiples().get_legend_handles_labels()[1]
    ['M1', 'M2']
    """
    steps = model or daylight
    kelvin = np.geomspace(*(model.cct_range if model else RANGE), 200)
    ax = axes(ax, "Correlated colour temperature (K)", "Scalar multiple")
    ax.axhline(0, color=GREY, linewidth=0.6)
    for index, (name, values) in enumerate(steps.multiples(steps.chromaticity(kelvin)).items()):
        ax.plot(kelvin, values, label=name, **series(index))
    ax.set_xscale("log")
    ticks = [tick for tick in (3000, 4000, 5500, 7500, 10000, 15000, 25000, 50000) if kelvin[0] <= tick <= kelvin[-1]]
    ax.set_xticks(ticks, map(str, ticks))
    ax.xaxis.set_minor_locator(NullLocator())
    legend(ax, above=True, columns=2)
    return ax
