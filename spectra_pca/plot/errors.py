"""Figures of reconstruction error."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from ..colorimetry.quadrature import why_no_colour
from ..colorimetry.tristimulus import display_colours
from ..core.frames import Kind, kind_of
from ..core.messages import require_choice
from .style import BLUE, INK, VERMILION, WAVELENGTH, axes, count_axes, legend, literal, log_scale, quantity, series

MEASURES = {"rmse": "RMSE", "gfc": "1 − GFC", "delta_e": "ΔE₀₀", "delta_uv": "Δu′v′"}


def measure_label(measure: str, attrs: Any) -> str:
    """Name a measure with the light and observer that it depends on."""
    if not measure.startswith("delta") or "observer" not in attrs:
        return MEASURES[measure]
    observer = attrs["observer"].replace(" Degree Standard Observer", "°")
    light = f"{literal(attrs['illuminant'], 24)}; " if "illuminant" in attrs else ""
    return f"{MEASURES[measure]} ({light}{observer})"


def error_curve(
    curve: pd.DataFrame,
    held_out: pd.DataFrame | None = None,
    *,
    measure: str = "rmse",
    ax: Axes | None = None,
) -> Axes:
    """Draw the mean error against component count, with a band from the median to the 95th percentile.

    Parameters
    ----------
    curve, held_out : DataFrame
        From `spectra_pca.error_curve`; the second is drawn over the first.
    measure : {"rmse", "gfc", "delta_e", "delta_uv"}

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.error_curve(sp.error_curve(sp.load("cie2017")), measure="delta_e").get_ylabel()
    'ΔE₀₀ (D65; CIE 1931 2°)'
    """
    require_choice("measure", measure, [name for name in MEASURES if f"{name}_mean" in curve])
    ax = count_axes(ax, measure_label(measure, curve.attrs))
    for table, colour, marks in ((curve, BLUE, "o-"), (held_out, VERMILION, "s--")):
        if table is None:
            continue
        values = table.filter(regex=f"^{measure}_(mean|median|p05|p95)").to_numpy().T
        values = 1 - values if measure == "gfc" else values
        # An exact reconstruction has no place on a logarithmic axis.
        mean, median, tail = np.where(values > 1e-10 * values.max(), values, np.nan)
        label = "held out" if table.attrs.get("folds") else "in sample"
        ax.fill_between(table.index, median, tail, color=colour, alpha=0.15, linewidth=0)
        ax.plot(table.index, mean, marks, color=colour, markersize=3.5, linewidth=1.3, label=label)
    if curve[f"{measure}_mean"].min() != (1 if measure == "gfc" else 0) or len(curve) > 1:
        log_scale(ax)
    legend(ax, loc="upper right")
    return ax


def reconstruction(
    original: "pd.Series[float]",
    approximation: "pd.Series[float]",
    *,
    kind: Kind | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one spectrum and its approximation, with sRGB swatches of both where colour applies.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> chips = sp.load("colorchecker")
    >>> rebuilt = sp.fit(chips, 3).approximate(chips)
    >>> len(sp.plot.reconstruction(chips.loc["cyan"], rebuilt.loc["cyan"]).patches)
    2
    """
    kind = kind_of(kind, original.attrs)
    ax = axes(ax, WAVELENGTH, quantity(kind))
    ax.set_title(literal(original.name, 40), loc="left", fontsize="medium")
    ax.update_datalim([(original.index[0], 0)])
    for place, (spectrum, label, colour, dashes) in enumerate(
        ((original, "original", INK, "-"), (approximation, "rebuilt", VERMILION, "--"))
    ):
        grid = spectrum.index.to_numpy(float)
        ax.plot(grid, spectrum, color=colour, linestyle=dashes, label=label)
        if kind and not why_no_colour(grid) and spectrum.notna().all():
            fill = display_colours(spectrum.to_numpy()[None], grid, kind)[0]
            left = 0.66 + 0.17 * place
            ax.add_patch(Rectangle((left, 0.84), 0.17, 0.11, transform=ax.transAxes, facecolor=tuple(fill)))
            ax.text(left + 0.085, 0.955, label, transform=ax.transAxes, ha="center", va="bottom", fontsize="small")
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.22 * (high - low))
    legend(ax, loc="upper left")
    return ax


def comparison(table: pd.DataFrame, *, measure: str = "rmse", ax: Axes | None = None) -> Axes:
    """Draw the mean error of each method or basis against the numbers stored for a spectrum.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> len(sp.plot.comparison(sp.compare_bases(sp.load("daylight"), ["judd1964", "cie"])).lines)
    2
    """
    require_choice("measure", measure, [name for name in MEASURES if f"{name}_mean" in table])
    ax = count_axes(ax, measure_label(measure, table.attrs), "Numbers stored for a spectrum")
    for index, (name, errors) in enumerate(table[f"{measure}_mean"].groupby(level=1)):
        values = 1 - errors if measure == "gfc" else errors
        ax.plot(values.droplevel(1), marker="osD^v"[index % 5], markersize=4, label=literal(name, 24), **series(index))
    log_scale(ax)
    legend(ax, above=True, columns=4)
    return ax
