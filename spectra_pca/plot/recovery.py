"""Figures of metamer sets, and of recovery against the number of channels."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from ..core.messages import quiet_imports, require_choice
from ..recovery.metamers import MetamerSet
from .errors import MEASURES
from .style import BLUE, INK, SKY, VERMILION, WAVELENGTH, axes, count_axes, legend, literal, log_scale


def metamers(found: MetamerSet, *, ax: Axes | None = None) -> Axes:
    """Draw a metamer set's bounds at each wavelength, its centre and a dozen members.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> len(sp.plot.metamers(sp.metamer_set([20, 21, 22], sp.fit(sp.load("cie2017"), 5))).lines)
    13
    """
    ax, grid = axes(ax, WAVELENGTH, "Reflectance"), found.centre.index.to_numpy()
    ax.fill_between(grid, *found.envelope.to_numpy(), color=SKY, alpha=0.3, linewidth=0, label="bounds of the set")
    ax.plot(grid, found.sample(12).to_numpy().T, color=BLUE, linewidth=0.6)[0].set_label("members")
    ax.plot(grid, found.centre, color=INK, linewidth=2, label="centre")
    legend(ax, above=True, columns=3)
    return ax


def mismatch(found: MetamerSet, illuminant: Any = "A", *, ax: Axes | None = None) -> Axes:
    """Draw the region of the a*, b* plane over which a metamer set spreads under another light.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.mismatch(sp.metamer_set([20, 21, 22], sp.fit(sp.load("cie2017"), 5))).get_xlabel()
    'a* under A'
    """
    with quiet_imports():
        from scipy.spatial import ConvexHull
    colours = found.colours(illuminant)
    light = literal(colours.attrs["illuminant"], 24)
    ax, points = axes(ax, f"a* under {light}", f"b* under {light}"), colours[["a", "b"]].to_numpy()
    outline = points[ConvexHull(points, qhull_options="QJ").vertices]
    label = f"up to ΔE₀₀ {colours['delta_e'].max():.1f} from the centre"
    ax.fill(*outline.T, facecolor=(SKY, 0.3), edgecolor=BLUE, label=label)
    ax.plot(*colours.attrs["centre"][1:], "o", color=INK, label="centre")
    ax.set_aspect("equal", adjustable="datalim")
    legend(ax, above=True, columns=2)
    return ax


def sensor_curve(curve: pd.DataFrame, *, measure: str = "delta_e", ax: Axes | None = None) -> Axes:
    """Draw the mean and 95th percentile of ``rmse`` or ``delta_e`` from `spectra_pca.sensor_curve`.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.sensor_curve(sp.sensor_curve(sp.load("cie2017"), 4)).get_xlabel()
    'Channels'
    """
    require_choice("measure", measure, ("rmse", "delta_e"))
    lights = curve.attrs.get("judged_under") if measure == "delta_e" else None
    ax = count_axes(ax, MEASURES[measure] + (f" ({literal(lights, 30)})" if lights else ""), "Channels")
    ax.plot(curve[f"{measure}_mean"], "o-", color=BLUE, markersize=4, label="mean")
    ax.plot(curve[f"{measure}_p95"], "s--", color=VERMILION, markersize=4, label="95th percentile")
    log_scale(ax)
    legend(ax, loc="upper right")
    return ax
