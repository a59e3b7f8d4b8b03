"""Errors between spectra and any approximation of them."""

from typing import Any

import numpy as np
import pandas as pd

from ..basis.applying import approximated, preparation_for
from ..basis.front import Basis
from ..basis.preparation import Preparation, as_normalise
from ..colorimetry.viewing import Viewing, viewing
from ..core.blocks import Block
from ..core.frames import Kind, kind_of, require_finite_sums
from ..core.grid import Array
from ..core.messages import BadSpectrumError, SpectraError
from ..core.parallel import in_threads, slices
from ..core.source import Source
from ..loaders.streams import source_of

# Colour differences are computed this many at a time: few enough to stay in cache, and enough that threads
# seldom wait for the interpreter lock.
PAIRS = 96_000


def measure_names(view: Viewing | None) -> tuple[str, ...]:
    return ("rmse", "gfc", *(view.measures if view else ()))


def spectral_measures(residual: Array, original: Array, rebuilt: Array, product: Array, bands: int) -> list[Array]:
    """Return RMSE and GFC from three squared lengths and an inner product. A zero spectrum has GFC 0."""
    lengths = rebuilt * original
    np.sqrt(np.maximum(lengths, 1e-300, out=lengths), out=lengths)
    gfc = np.abs(product)
    gfc /= lengths
    rmse = residual * (1 / bands)
    return [np.sqrt(rmse, out=rmse), np.minimum(gfc, 1, out=gfc)]


def colour_measures(view: Viewing, original: Array, rebuilt: Array, units: Array | None, start: int) -> list[Array]:
    """Return colour differences in the spectra's own units, for the rows of a block from `start`."""
    if units is not None and view.kind == "reflectance":
        original, rebuilt = original * units[:, 0], rebuilt * units[:, 0]
    try:
        return view.differences(original, rebuilt)
    except BadSpectrumError as error:
        raise BadSpectrumError(start + error.row, error.problem) from None


def direct_errors(original: Array, rebuilt: Array, units: Array | None, widths: Array, view: Viewing | None) -> Array:
    """Return the measures (measures, spectra) between two blocks on the normalised scale."""
    result = np.empty((len(measure_names(view)), len(original)))
    scenes, root = view.weights.shape[1] if view else 1, np.sqrt(widths) if np.ptp(widths) else None
    for rows in slices(len(original), min(PAIRS // scenes, 4096)):
        x, y = original[rows].astype(float, copy=False), rebuilt[rows].astype(float, copy=False)
        u, v = (x, y) if root is None else (x * root, y * root)
        gap = u - v
        sums = [np.einsum("ij,ij->i", a, b) for a, b in ((gap, gap), (u, u), (v, v), (u, v))]
        result[:2, rows] = spectral_measures(sums[0], sums[1], sums[2], sums[3], widths.size)
        if view:
            seen, reseen = ((view.weights @ spectra.T)[:, :, None] for spectra in (x, y))
            own = None if units is None else units[rows]
            result[2:, rows] = np.concatenate(colour_measures(view, seen, reseen, own, rows.start))
    return result


def errors(
    spectra: Any,
    approximation: Any,
    *,
    kind: Kind | None = None,
    illuminant: Any = None,
    observer: str | int | None = None,
    normalise: float | str | None = None,
    wavelengths: Any = None,
) -> pd.DataFrame:
    """Measure each spectrum against its approximation.

    Parameters
    ----------
    spectra, approximation : DataFrame or array, shape (spectra, bands)
        Paired row by row, in the same units. `spectra` is resampled to the approximation's grid. The
        approximation may also be a `Basis`, which then rebuilds the spectra block by block.
    kind : {"reflectance", "light"}, optional
        Overrides ``spectra.attrs["kind"]``. With no kind there are spectral errors only.
    illuminant : str, spectrum or list of them, default "D65"
        With several, a reflectance's ``delta_e`` is its worst under any of them.
    observer : str or int, default CIE 1931 2°
    normalise : float or "l2", optional
        Give RMSE on the scale where the original is normalised so, as `error_curve` does.
    wavelengths : array_like, optional
        The grid of arrays, in nm.

    Returns
    -------
    DataFrame, shape (spectra, measures)
        ``rmse``; ``gfc``, the absolute cosine (Romero, García-Beltrán and Hernández-Andrés 1997);
        with a kind and 400–700 nm covered, ``delta_e`` (CIEDE2000); and for lights ``delta_uv``.
        A light's ``delta_e`` is the mean over the 24 ColorChecker patches that it lights.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> chips = sp.load("colorchecker")
    >>> sp.errors(chips, sp.fit(chips, 6).approximate(chips)).columns.tolist()
    ['rmse', 'gfc', 'delta_e']
    """
    source = source_of(spectra, wavelengths)
    basis = approximation if isinstance(approximation, Basis) else None
    other = None if basis else _paired(source, source_of(approximation, source.grid))
    grid, attrs = (other.grid, other.attrs) if other else (approximation.wavelengths, vars(approximation.provenance))
    prepare = Preparation(source.grid, grid, as_normalise(normalise))
    view = viewing(grid, kind_of(kind, {**attrs, **source.attrs}), illuminant, observer)

    def checked(values: Array) -> Array:
        require_finite_sums(values @ np.ones(grid.size, values.dtype), values, grid)
        return values

    def measure(values: Array, rebuilt: Array) -> Array:
        original, units = prepare.with_units(values)
        return direct_errors(
            checked(original), rebuilt if units is None else rebuilt / units, units, prepare.widths, view
        ).T

    if other:

        def pair(blocks: tuple[Block, Block]) -> Array:
            rebuilt = blocks[1].apply(checked)
            return blocks[0].apply(lambda values: measure(values, rebuilt))

        table = np.concatenate(list(in_threads(pair, list(zip(source.blocks, other.blocks, strict=True)))))
    else:
        model, own = approximation.model, preparation_for(source, approximation.model, approximation.provenance)
        table = source.rows(lambda values: measure(values, approximated(values, own, model, None)))
    frame = pd.DataFrame(table, index=source.names, columns=measure_names(view), copy=False)
    frame.attrs.update(view.conditions if view else {})
    return frame


def _paired(source: Source, other: Source) -> Source:
    """Return the approximation in blocks that match the spectra's."""
    if source.count != other.count:
        raise SpectraError(f"There are {source.count} spectra and {other.count} approximations. Give one each.")
    names, others = source.names, other.names
    if names is not None and others is not None and not names.equals(others) and set(names) == set(others):
        raise SpectraError("The approximation has the same names in another order. Use .loc[spectra.index].")
    return other.cut_like(source)
