"""Figures of clusters."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from ..basis.clusters import Clusters
from ..basis.front import Basis
from ..core.messages import SpectraError
from .style import BLUE, PALETTE, WAVELENGTH, axes, count_axes, legend, quantity, series

_MARKERS = "osD^v"


def clusters(found: Clusters, basis: Basis, spectra: Any, *, ax: Axes | None = None) -> Axes:
    """Scatter up to 5000 spectra by cluster in the plane of a basis's first two scores, with each cluster's number.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> chips = sp.load("cie2017")
    >>> len(sp.plot.clusters(sp.cluster(chips, 4), sp.fit(chips, 2), chips).collections)
    4
    """
    points = basis.project(spectra).to_numpy()
    if basis.n_components < 2 or len(points) != len(found.labels):
        raise SpectraError("Give a basis of at least two components, and the spectra that were clustered.")
    ax, stride = axes(ax, "Score 1", "Score 2"), -(-len(points) // 5000)
    halo = [withStroke(linewidth=3, foreground="white")]
    for label in found.centres.index:
        x, y = points[found.labels.to_numpy() == label, :2].T
        style: dict[str, Any] = {"color": PALETTE[label % len(PALETTE)], "marker": _MARKERS[label % len(_MARKERS)]}
        ax.scatter(x[::stride], y[::stride], s=12, alpha=0.6, linewidths=0, rasterized=True, **style)
        ax.text(x.mean(), y.mean(), label, ha="center", va="center", fontweight="bold", path_effects=halo)
    ax.set_aspect("equal", adjustable="datalim")
    return ax


def centres(found: Clusters, *, ax: Axes | None = None) -> Axes:
    """Draw each cluster's mean spectrum, in the colours of `clusters`, with its size in the legend.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> len(sp.plot.centres(sp.cluster(sp.load("cie2017"), 4)).lines)
    4
    """
    ax = axes(ax, WAVELENGTH, quantity(found.centres.attrs.get("kind"), found.centres.attrs.get("normalise")))
    for label, (size, centre) in enumerate(zip(np.bincount(found.labels), found.centres.to_numpy(), strict=True)):
        ax.plot(found.centres.columns, centre, label=f"{label} ({size:,})", **series(label))
    if len(found.centres) <= 16:
        legend(ax, above=True, columns=4)
    return ax


def cluster_curve(curve: pd.DataFrame, *, measure: str = "inertia", ax: Axes | None = None) -> Axes:
    """Draw one column of `spectra_pca.cluster_curve` against the number of clusters.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.cluster_curve(sp.cluster_curve(sp.load("cie2017"), 4), measure="silhouette").get_ylabel()
    'Silhouette'
    """
    ax = count_axes(ax, measure.capitalize(), "Clusters")
    ax.plot(curve[measure], "o-", color=BLUE, markersize=4)
    return ax
