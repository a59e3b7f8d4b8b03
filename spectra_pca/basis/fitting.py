"""Fitting a basis to spectra."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..core.frames import Kind
from ..core.messages import SpectraError, require_count
from .front import Basis
from .model import Model
from .moments import Moments
from .pca import EPSILON, principal_axes, require_rank
from .plan import Method, Plan, Scaling, make_plan


def fit(
    spectra: Any,
    n_components: int | None = None,
    *,
    method: Method = "pca",
    centre: bool | None = None,
    normalise: float | str | None = None,
    scaling: Scaling | None = None,
    recipe: str | None = None,
    wavelengths: Any = None,
    wavelength_range: tuple[float, ...] | None = None,
    kind: Kind | None = None,
) -> Basis:
    """Fit a basis, exactly and in one pass over the spectra.

    On an uneven grid, bands are weighted by their width. Each vector's largest element is positive.

    Parameters
    ----------
    spectra : DataFrame or array, shape (spectra, bands)
    n_components : int, optional
        By default a recipe's number, or else as many as the data determines.
    method : {"pca"}
    centre : bool, default True
        Whether to subtract the mean spectrum.
    normalise : float or "l2", optional
        Scale each spectrum to 100 at this wavelength in nm, or to unit length.
    scaling : {"unit", "judd"}, default "unit"
        Unit vectors, or characteristic vectors whose sum of squares is their eigenvalue, so that
        scores have unit variance (Simonds 1963; Judd, MacAdam and Wyszecki 1964).
    recipe : {"judd1964", "hernandez2001"}, optional
        A paper's grid, normalisation, centring, scaling and count. Options that you give override it.
    wavelengths : array_like, optional
        The grid of the basis, in nm. It labels the bands of an array; a frame is resampled to it.
    wavelength_range : (start, end) or (start, end, step), optional
        Keep only this range, in nm; with a step, resample to it.
    kind : {"reflectance", "light"}, optional
        Overrides ``spectra.attrs["kind"]``.

    Returns
    -------
    Basis

    Examples
    --------
    >>> import spectra_pca as sp
    >>> basis = sp.fit(sp.load("daylight"), 3, normalise=560, scaling="judd")
    >>> round(float(basis.mean[560]), 6)
    100.0
    """
    plan = make_plan(
        spectra,
        method=method,
        centre=centre,
        normalise=normalise,
        scaling=scaling,
        recipe=recipe,
        wavelengths=wavelengths,
        wavelength_range=wavelength_range,
        kind=kind,
    )
    return solve(plan, gather(plan), plan.n_components if n_components is None else n_components)


def gather(plan: Plan) -> Moments:
    """Make the one pass over the data."""
    prepare, factored = plan.prepare, plan.factored
    return plan.source.reduce(
        lambda values: Moments.of(prepare(values), prepare.grid, factored=factored), Moments.merge
    )


def solve(plan: Plan, moments: Moments, n_components: int | None, most: int | None = None) -> Basis:
    """Turn moments into a basis of `n_components`, or else of as many as there are, up to `most`."""
    if n_components is not None:
        require_count("The number of components", n_components)
    if moments.count < 2:
        raise SpectraError("A basis needs at least two spectra, and there is one. Give one spectrum a row.")
    about, widths = plan.about, plan.prepare.widths
    scatter = moments if about.centre else moments.about_zero()
    divisor = moments.count - about.centre
    # Rounding the input, or summing it, leaves this much scatter in every direction.
    noise = max(plan.source.precision, 64 * EPSILON) ** 2 * moments.count * float(np.max(moments.mean**2))
    squares, vectors, weights = principal_axes(scatter, np.sqrt(widths), n_components or most or widths.size, noise)
    require_rank(n_components, squares.size, moments)

    variance = squares / divisor
    if about.scaling == "judd":
        deviation = np.sqrt(variance)[:, None]
        vectors, weights = vectors * deviation, weights / deviation
    model = Model(
        grid=plan.grid,
        mean=scatter.mean,
        vectors=vectors,
        weights=weights,
        variance=variance,
        variance_ratio=squares / (scatter.diagonal() @ widths),
        score_mean=weights @ (moments.mean - scatter.mean),
        score_covariance=moments.times(weights) @ weights.T / (moments.count - 1),
    )
    inputs = tuple(plan.source.attrs.get("files", ()))
    return Basis(model, replace(about, n_samples=moments.count), _inputs=inputs)
