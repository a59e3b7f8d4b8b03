"""Figures of spectra themselves."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ..basis.preparation import Preparation, as_normalise
from ..core.source import as_source
from .style import BLUE, INK, WAVELENGTH, axes, legend, literal, quantity, series

_NAMED, _DRAWN = 8, 300


def spectra(spectra: pd.DataFrame, *, normalise: Any = None, ax: Axes | None = None) -> Axes:
    """Draw spectra (spectra, bands): a few by name, or up to 300 of many under their median and 5–95 % range.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.plot.spectra(sp.load("daylight"), normalise=560).get_ylabel()
    'Spectral power (100 at 560 nm)'
    """
    source, normalise = as_source(spectra), as_normalise(normalise)
    grid = source.grid
    values = source.rows(Preparation(grid, grid, normalise))
    ax = axes(ax, WAVELENGTH, quantity(source.attrs.get("kind"), normalise))
    if len(values) <= _NAMED:
        for index, (name, row) in enumerate(zip(np.asarray(source.names), values, strict=True)):
            ax.plot(grid, row, label=literal(name, 24), **series(index))
    else:
        shown = values[:: -(-len(values) // _DRAWN)]
        lines = [np.column_stack([grid, row]) for row in shown]
        alpha = float(np.clip(20 / len(shown), 0.15, 0.6))
        ax.add_collection(LineCollection(lines, colors=BLUE, linewidths=0.5, alpha=alpha, rasterized=True))
        low, median, high = pd.DataFrame(values).quantile([0.05, 0.5, 0.95]).to_numpy()
        ax.plot(grid, median, color=INK, label="median")
        ax.plot(grid, low, color=INK, linewidth=0.8, linestyle="--", label="5th and 95th percentiles")
        ax.plot(grid, high, color=INK, linewidth=0.8, linestyle="--")
    legend(ax, above=True, columns=5)
    return ax
