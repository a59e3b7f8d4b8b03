"""Figures of a photograph's pixels. Those in three dimensions need axes made with ``projection="3d"``."""

from itertools import combinations, product
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from ..core.grid import Array
from ..core.messages import quiet_imports, require_choice
from ..imaging.photograph import CHANNELS, PixelPCA
from .style import BLUE, DASHES, GREEN, GREY, INK, VERMILION, axes, count_axes, legend, log_scale

_COLOURS = (VERMILION, GREEN, BLUE)


def _value_label(found: PixelPCA) -> str:
    return "Linear value" if found.linear else "Encoded value"


def pixel_histograms(found: PixelPCA, *, ax: Axes | None = None) -> Axes:
    """Draw the histograms of R, G and B.

    Examples
    --------
    >>> import numpy as np, spectra_pca as sp
    >>> len(sp.plot.pixel_histograms(sp.image_pca(np.random.default_rng(0).random((9, 9, 3)))).patches)
    3
    """
    ax = axes(ax, _value_label(found), "Share of pixels (%)")
    for index, values in enumerate(found.sample(1_000_000).T):
        counts, edges = np.histogram(values, 64, (0, 1))
        style: dict[str, Any] = {"color": _COLOURS[index], "linestyle": DASHES[index], "linewidth": 1.5}
        ax.stairs(100 * counts / values.size, edges, label=CHANNELS[index], **style)
    legend(ax, above=True, columns=3)
    return ax


def pixel_cloud(found: PixelPCA, *, view: Literal["rgb", "centred", "pca"] = "rgb", ax: Any = None) -> Any:
    """Scatter pixels in their own colours: in the RGB cube with their shadows, centred, or in the PCA basis.

    The centred view adds the principal axes. The PCA view carries the cube and its three colour planes along.

    Examples
    --------
    >>> import numpy as np, spectra_pca as sp
    >>> sp.plot.pixel_cloud(sp.image_pca(np.random.default_rng(0).random((9, 9, 3)))).get_zlabel()
    'B'
    """
    with quiet_imports():
        from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection
    require_choice("view", view, ("rgb", "centred", "pca"))
    if ax is None:
        with quiet_imports():
            import matplotlib.pyplot as plt
        ax = plt.figure(figsize=(6, 5), layout="constrained").add_subplot(projection="3d")
    ax.computed_zorder = False

    def moved(points: Array) -> Array:
        shifted = points if view == "rgb" else points - found.mean
        return shifted @ found.vectors.T if view == "pca" else shifted

    values, corners = found.sample(3000), np.array(list(product((0.0, 1.0), repeat=3)))
    dots = {"s": 4, "linewidths": 0, "depthshade": False, "rasterized": True}
    for flat in range(3):
        face = corners[corners[:, flat] == 0][[0, 1, 3, 2]]
        tint = 1 - np.eye(3)[flat]
        ax.add_collection3d(Poly3DCollection([moved(face)], facecolor=(*tint, 0.1), edgecolor="none"))
        if view == "rgb":
            ax.scatter(*(values * tint).T, color="#b0b0b0", alpha=0.25, **dots)
    edges = [moved(np.array(pair)) for pair in combinations(corners, 2) if np.abs(pair[0] - pair[1]).sum() == 1]
    ax.add_collection3d(Line3DCollection(edges, colors=GREY, linewidths=0.5))
    ax.scatter(*moved(values).T, color=found.displayed(values), **dots)
    if view == "centred":
        for number, vector in enumerate(found.vectors, 1):
            ax.plot(*np.outer(vector, [0, 0.6]), color=INK, linewidth=1.5)
            ax.text(*(0.66 * vector), number, ha="center", va="center", fontweight="bold")
    for name, corner in zip(CHANNELS, np.eye(3), strict=True) if view == "pca" else ():
        ax.text(*moved(corner), name, fontweight="bold")

    labels = [f"{number}: {name}" for number, name in found.axes["name"].items()] if view == "pca" else CHANNELS
    for letter, label, reach in zip("xyz", labels, moved(corners).T, strict=True):
        ax.set(
            **{f"{letter}label": label + " − mean" * (view == "centred"), f"{letter}lim": (reach.min(), reach.max())}
        )
    ax.set_box_aspect(np.ptp(moved(corners), axis=0), zoom=0.85)
    ax.locator_params(nbins=2)
    ax.grid(False)
    ax.view_init(20, -60 if view == "pca" else 20)
    return ax


def pixel_covariance(found: PixelPCA, *, rotated: bool = False, ax: Axes | None = None) -> Axes:
    """Draw the covariance of R, G and B or, if `rotated`, of the components, on one colour scale.

    Examples
    --------
    >>> import numpy as np, spectra_pca as sp
    >>> len(sp.plot.pixel_covariance(sp.image_pca(np.random.default_rng(0).random((9, 9, 3)))).texts)
    9
    """
    matrix, top = found.score_covariance if rotated else found.covariance, found.score_covariance[0, 0]
    ax, labels = axes(ax), ["1", "2", "3"] if rotated else CHANNELS
    ax.imshow(matrix, cmap="RdBu", vmin=-top, vmax=top)
    for (row, column), value in np.ndenumerate(matrix):
        text = f"{value:.3g}" if abs(value) > 1e-12 * top else "0"
        ax.text(column, row, text, ha="center", va="center", color="white" if abs(value) > 0.6 * top else INK)
    ax.set(xticks=range(3), yticks=range(3), xticklabels=labels, yticklabels=labels)
    ax.spines[:].set_visible(False)
    return ax


def pixel_centring(found: PixelPCA, *, ax: Axes | None = None) -> Axes:
    """Draw the first axis with and without centring, in the plane that holds both.

    Examples
    --------
    >>> import numpy as np, spectra_pca as sp
    >>> len(sp.plot.pixel_centring(sp.image_pca(np.random.default_rng(0).random((9, 9, 3)))).lines)
    4
    """
    first, values = found.uncentred_axis, found.sample(3000)
    across = found.vectors[0] - (found.vectors[0] @ first) * first
    across = across / np.linalg.norm(across) if np.linalg.norm(across) > 1e-9 else found.vectors[1]
    plane = np.array([first, across]).T
    ax = axes(ax, "Along the uncentred axis", "Across it")
    ax.scatter(values @ first, values @ across, s=4, color=found.displayed(values), linewidths=0, rasterized=True)
    ax.plot([0, (values @ first).max()], [0, 0], color=VERMILION, linestyle="--", label="uncentred")
    along = (values - found.mean) @ found.vectors[0]
    ax.plot(
        *((found.mean + np.outer([along.min(), along.max()], found.vectors[0])) @ plane).T, color=INK, label="centred"
    )
    ax.plot(*found.mean @ plane, "o", color=INK, markerfacecolor="white", label="mean")
    ax.plot(0, 0, "s", color=INK, label="black")
    ax.set_aspect("equal", adjustable="datalim")
    legend(ax, above=True, columns=4)
    return ax


def pixel_coding(found: PixelPCA, *, ax: Axes | None = None) -> Axes:
    """Draw the error against bits a pixel, spent on R, G and B or on the components.

    Examples
    --------
    >>> import numpy as np, spectra_pca as sp
    >>> sp.plot.pixel_coding(sp.image_pca(np.random.default_rng(0).random((30, 30, 3)))).get_xlabel()
    'Bits a pixel'
    """
    ax = count_axes(ax, f"RMSE ({_value_label(found).lower()})", "Bits a pixel")
    errors = found.coding()[["rmse_rgb", "rmse_pca"]].clip(lower=1e-6)
    ax.plot(errors["rmse_rgb"], "s--", color=VERMILION, markersize=4, label="spent on R, G and B")
    ax.plot(errors["rmse_pca"], "o-", color=BLUE, markersize=4, label="spent on the components")
    log_scale(ax)
    legend(ax, loc="upper right")
    return ax
