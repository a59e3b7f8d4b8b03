"""Missing bands: estimating them from a basis, and the ways in which a fit can deal with them."""

from typing import Literal

import numpy as np

from ..core.frames import require_finite
from ..core.grid import Array, as_grid, band_weights
from ..core.messages import BadSpectrumError, SpectraError, note
from ..core.parallel import slices
from ..core.resampling import Resampler
from ..core.source import Source, as_source
from .moments import Moments
from .pca import principal_axes

Missing = Literal["refuse", "drop_bands", "drop_spectra", "estimate"]

# A misfit is smooth, not white: it lies mostly along the next few components.
_MISFIT_SHARE = 0.2
_ESTIMATE_COMPONENTS = 24
_ESTIMATE_ROUNDS = 50


def filled(
    spectra: Array, mean: Array, vectors: Array, grid: Array, spread: Array | None = None, noise: float | None = None
) -> Array:
    """Replace NaN by the fit of ``mean + scores @ vectors`` to each spectrum's other bands.

    The fit is least squares. Given the scores' covariance `spread`, they are shrunk as by a Gaussian
    prior, against a `noise` variance that by default follows each spectrum's own misfit. So one that
    lies in the basis is filled exactly, and one that does not is kept from swinging in its gaps.
    """
    gaps = np.isnan(spectra)
    rows = np.flatnonzero(gaps.any(axis=1))
    if not rows.size:
        return spectra
    require_finite(spectra, grid, allow_missing=True)
    root = np.sqrt(band_weights(grid))
    axes, triangle = np.linalg.qr((vectors * root).T)
    result, count = spectra.astype(float), axes.shape[1]
    for part in slices(rows.size, (1 << 22) // (count * grid.size)):
        at = rows[part]
        # Spectra often share their gaps, and then share this work.
        packed = np.ascontiguousarray(np.packbits(gaps[at], axis=1))
        _, first, pattern = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        grams = (axes.T * ~gaps[at[first], None]) @ axes
        known = np.where(gaps[at], 0, (result[at] - mean) * root)
        along, doubt = (known @ axes)[..., None], noise
        if doubt is None:
            if (loose := np.linalg.eigvalsh(grams)[:, 0] < 1e-10).any():
                row = int(at[loose[pattern].argmax()])
                raise BadSpectrumError(
                    row,
                    f"has {(~gaps[row]).sum()} bands, which cannot fix {count} scores. Drop it, or truncate the basis.",
                )
            misfit = known - (np.linalg.inv(grams)[pattern] @ along)[..., 0] @ axes.T * ~gaps[at]
            doubt = _MISFIT_SHARE * np.square(misfit).sum(axis=1)[:, None, None]
        prior = 0 if spread is None else doubt * np.linalg.pinv(triangle @ spread @ triangle.T, hermitian=True)
        scores = np.linalg.solve(grams[pattern] + prior, along)[..., 0]
        result[at] = np.where(gaps[at], mean + scores @ axes.T / root, result[at])
    return result


def without_gaps(source: Source, grid: Array, missing: Missing, *, levelled: bool) -> Source:
    """Return the spectra on `grid`, or on what is left of it, with no NaN."""
    onto = Resampler(source.grid, grid)
    source = source.through(onto, grid)
    if missing == "drop_bands":
        gaps: Array = source.reduce(lambda values: np.isnan(values).sum(axis=0), np.add) > 0
        if gaps.sum() > grid.size - 2:
            raise SpectraError("Nearly every band has a gap somewhere. Use missing='drop_spectra' or 'estimate'.")
        if gaps.any():
            note(f"{gaps.sum()} of {grid.size} bands have gaps, and were dropped.")
        return source.through(lambda values: values[:, ~gaps], as_grid(grid[~gaps]))
    whole = source.rows(lambda values: np.isnan(values).sum(axis=1) == 0)
    if whole.all():
        return source
    if missing == "drop_spectra":
        if not whole.any():
            raise SpectraError("Every spectrum has a gap. Use missing='drop_bands' or 'estimate'.")
        note(f"{(~whole).sum():,} of {whole.size:,} spectra have gaps, and were dropped.")
        return source.selected(whole)
    source.require_memory("missing='estimate'")
    note(f"The gaps in {(~whole).sum():,} of {whole.size:,} spectra were estimated.")
    values = _estimated(source.rows(lambda values: _checked(values, grid)), grid, levelled=levelled)
    return source.holding(as_source(values, grid))


def _checked(values: Array, grid: Array) -> Array:
    require_finite(values, grid, allow_missing=True)
    if (empty := np.isnan(values).all(axis=1)).any():
        raise BadSpectrumError(int(empty.argmax()), "has no values at all. Drop it.")
    return values.astype(float)


def _estimated(values: Array, grid: Array, *, levelled: bool) -> Array:
    """Alternate between PCA and the gaps' expected values under it (Tipping and Bishop 1999, probabilistic PCA)."""
    gaps = np.isnan(values)
    if (never := gaps.all(axis=0)).any():
        raise SpectraError(f"No spectrum has {grid[never][0]:g} nm to estimate it from. Use missing='drop_bands'.")
    current = values.copy()
    for row in np.flatnonzero(gaps.any(axis=1)):
        current[row] = np.interp(grid, grid[~gaps[row]], values[row, ~gaps[row]])
    # Spectra that will be normalised must not be weighed by their brightness here either.
    levels = np.sqrt(np.square(current).mean(axis=1, keepdims=True)).clip(1e-300) if levelled else 1
    current, scaled, widths = current / levels, values / levels, band_weights(grid)
    most = int(np.clip(min(values.shape) // 2, 1, _ESTIMATE_COMPONENTS))
    for _ in range(_ESTIMATE_ROUNDS):
        moments = Moments.of(current, grid, factored=len(values) < grid.size)
        squares, vectors, _ = principal_axes(moments, np.sqrt(widths), most, 0)
        if not squares.size:
            break
        # The last component stands for the noise, which keeps the fit from chasing it.
        previous, current = current, filled(scaled, moments.mean, vectors, grid, np.diag(squares), squares[-1])
        if np.square(current - previous).sum() < 1e-9 * squares.sum():
            break
    return np.where(gaps, current * levels, values)
