"""Figures of a basis."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..basis.bootstrap import Uncertainty
from ..basis.front import Basis
from ..core.messages import SpectraError
from .style import BLUE, GREY, INK, VERMILION, WAVELENGTH, axes, count_axes, legend, log_scale, quantity, series

_POINTS = 5000


def mean(basis: Basis, *, ax: Axes | None = None) -> Axes:
    """Draw the mean spectrum.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.mean(sp.fit(sp.load("colorchecker"), 3)).get_ylabel()
    'Reflectance'
    """
    ax = axes(ax, WAVELENGTH, quantity(basis.provenance.kind, basis.provenance.normalise))
    lines = ax.plot(basis.wavelengths, basis.model.mean.T, color=INK)
    lines[0].set_label(
        "clusters' means" if len(lines) > 1 else "mean" if basis.provenance.centre else "no mean: uncentred"
    )
    ax.update_datalim([(basis.wavelengths[0], 0)])
    legend(ax, above=True)
    return ax


def vectors(basis: Basis | Uncertainty, *, most: int = 6, ax: Axes | None = None) -> Axes:
    """Draw the first vectors, up to `most` of them; given `bootstrap`'s result, with their bands.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.vectors(sp.fit(sp.load("colorchecker"), 3)).get_legend_handles_labels()[1]
    ['V1', 'V2', 'V3']
    """
    ax = axes(ax, WAVELENGTH, "Vector")
    ax.axhline(0, color=GREY, linewidth=0.6)
    bands, model = (basis, basis.basis.model) if isinstance(basis, Uncertainty) else (None, basis.model)
    clustered = model.vectors.ndim > 2
    ax.set_ylabel("Vector of the largest cluster" if clustered else "Vector")
    for index, vector in enumerate((model.vectors[0] if clustered else model.vectors)[:most]):
        lines = ax.plot(model.grid, vector, **series(index))
        lines[0].set_label(f"V{index + 1}" + ("*" if bands and bands.unstable.iloc[index] else ""))
        if bands:
            limits = bands.lower.iloc[index], bands.upper.iloc[index]
            ax.fill_between(model.grid, *limits, color=lines[0].get_color(), alpha=0.2, linewidth=0)
    if bands:
        flagged = "; * unstable" if bands.unstable.iloc[:most].any() else ""
        ax.set_ylabel(f"Vector ({100 * bands.level:g} % band{flagged})")
    legend(ax, above=True, columns=6, handlelength=1.8)
    return ax


def variance(basis: Basis, *, ax: Axes | None = None) -> Axes:
    """Draw each component's share of the variance, and the share still unexplained, in percent.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.variance(sp.fit(sp.load("colorchecker"), 8)).get_yscale()
    'log'
    """
    if np.isnan(basis.variance_ratio).any():
        raise SpectraError("This basis came without its data's variance. Use error_curve(spectra, basis=basis).")
    ax = count_axes(ax, "Share of variance (%)")
    left = 100 * (1 - basis.variance_ratio.cumsum())
    ax.bar(
        basis.components,
        100 * basis.variance_ratio,
        color=BLUE,
        label="explained by this component",
        log=True,
    )
    ax.plot(
        basis.components[left > 1e-9],
        left[left > 1e-9],
        "o-",
        color=VERMILION,
        ms=4,
        label="still unexplained",
    )
    log_scale(ax)
    legend(ax, above=True, columns=2)
    return ax


def scores(basis: Basis, spectra: Any, *, components: tuple[int, int] = (1, 2), ax: Axes | None = None) -> Axes:
    """Scatter up to 5000 spectra's scores, with the principal axes drawn two standard deviations long.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> chips = sp.load("cie2017")
    >>> sp.plot.scores(sp.fit(chips, 3), chips).get_xlabel()
    'Score 1'
    """
    if not set(components) <= set(basis.components):
        raise SpectraError(f"The basis has components 1 to {basis.n_components}, not {components}.")
    points = basis.project(spectra)[list(components)].to_numpy()
    ax = axes(ax, *(f"Score {component}" for component in components))
    shown = points[:: -(-len(points) // _POINTS)]
    size = float(np.clip(6000 / len(shown), 4, 20))
    ax.scatter(shown[:, 0], shown[:, 1], s=size, color=BLUE, alpha=0.5, linewidths=0, rasterized=True)
    if len(points) > 1:
        centre = points.mean(axis=0)
        spreads, directions = np.linalg.eigh(np.cov(points.T))
        for spread, direction in zip(spreads, directions.T, strict=True):
            reach = 2 * np.sqrt(max(spread, 0)) * direction
            arrow = {"arrowstyle": "<|-|>", "color": VERMILION, "linewidth": 1.5, "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", centre + reach, centre - reach, arrowprops=arrow)
            ax.update_datalim([centre - reach, centre + reach])
    ax.set_aspect("equal", adjustable="datalim")
    ax.autoscale_view()
    return ax
