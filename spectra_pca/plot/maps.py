"""Figures of a cube."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..colorimetry.tables import FINE
from ..colorimetry.tristimulus import XYZ_TO_SRGB, encode_srgb, lights, xyz_weights
from ..core.cube import Cube
from .style import axes


def picture(image: Any, *, ax: Axes | None = None, **options: Any) -> Axes:
    """Show an array as an image with square pixels and no axes.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> len(sp.plot.picture([[0, 1], [1, 0]]).images)
    1
    """
    ax = axes(ax)
    ax.imshow(image, **options)
    ax.axis("off")
    return ax


def true_colour(cube: Cube, *, ax: Axes | None = None) -> Axes:
    """Render a cube in sRGB, exposed for its brightest 1 %: reflectance under D65, or white-balanced if no kind.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> chart = sp.load("colorchecker")
    >>> cube = sp.Cube(chart.to_numpy().reshape(4, 6, 81), chart.columns, attrs=chart.attrs)
    >>> sp.plot.true_colour(cube).images[0].get_array().shape
    (4, 6, 4)
    """
    kind = cube.attrs.get("kind")
    power = np.ones((1, FINE.size)) if kind == "light" else lights(None)[1]
    to_rgb = (XYZ_TO_SRGB @ xyz_weights(cube.wavelengths, power, None)[:, 0]).T
    linear = cube.as_source().rows(lambda values: np.nan_to_num(values) @ to_rgb)
    top = np.quantile(linear, 0.99, axis=0).clip(1e-300)
    rgb = cube.image(encode_srgb(linear / (top.max() if kind else top)))
    return picture(np.dstack([np.nan_to_num(rgb), cube.mask]), ax=ax)


def pixel_map(cube: Cube, values: Any, *, label: str = "", ax: Axes | None = None) -> Axes:
    """Map one value a pixel, such as a score or an error, with a colour bar that spares the extreme 1 %.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> chart = sp.load("colorchecker")
    >>> cube = sp.Cube(chart.to_numpy().reshape(4, 6, 81), chart.columns)
    >>> sp.plot.pixel_map(cube, sp.fit(cube, 2).project(cube)[1], label="Score 1").get_title()
    'Score 1'
    """
    values = np.asarray(values, dtype=float)
    top, signed = np.quantile(np.abs(values), 0.99), bool(values.min() < 0)
    ax = picture(cube.image(values), ax=ax, cmap="RdBu" if signed else "viridis", vmin=-top * signed, vmax=top)
    ax.set_title(label, fontsize="medium")
    ax.figure.colorbar(ax.images[-1], cax=ax.inset_axes((1.03, 0, 0.04, 1)), extend="both" if signed else "max")
    return ax
