"""Fitting a basis to spectra."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..core.frames import Kind, require_finite_sums
from ..core.grid import Array
from ..core.messages import BadSpectrumError, SpectraError, require_count
from .clustered import fit_clustered
from .front import Basis
from .gaps import Missing
from .model import Model
from .moments import Moments
from .nmf import fit_nmf
from .pca import EPSILON, principal_axes, require_rank
from .plan import Method, Plan, Scaling, make_plan

_CLUSTER_AXES = 64  # Clusters' own vectors are sought among this many principal components of the whole set.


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
    missing: Missing = "refuse",
    n_clusters: int | None = None,
    training_lights: Any = None,
    observer: str | int | None = None,
    sensors: Any = None,
    spectral_weight: float | None = None,
    seed: int = 0,
) -> Basis:
    """Fit a basis. PCA and the colorimetric method are exact, and make one pass over the spectra.

    On an uneven grid, bands are weighted by their width. Each vector's largest element is positive.

    Parameters
    ----------
    spectra : DataFrame or array, shape (spectra, bands)
        Also a `Cube`, a memory map, an h5py dataset, a Dask array, or files, all read in blocks.
    n_components : int, optional
        By default a recipe's number, or else as many as the data determines.
    method : {"pca", "colorimetric", "nmf", "clustered"}
        Least spectral error; least visible error; non-negative vectors and scores; or a small
        basis for each cluster. docs/methods.md compares them.
    centre : bool, default True
        Whether to subtract the mean spectrum. NMF never does.
    normalise : float, "l2" or "none", optional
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
        Overrides ``spectra.attrs["kind"]``. It is recorded, and does not change the fit.
    missing : {"refuse", "drop_bands", "drop_spectra", "estimate"}
        What to do about NaN. Estimation iterates probabilistic PCA.
    n_clusters : int, default 8
        For the clustered method.
    training_lights, observer, sensors, spectral_weight
        For the colorimetric method: illuminants as names or spectra (eleven by default); an
        observer, or a camera's sensitivities as a frame (channels, bands); and the share of plain
        spectral error in the cost, from 1e-6 to 1, which is PCA (0.01 by default).
    seed : int
        For NMF and clustering.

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
    plan = make_plan(**{name: value for name, value in locals().items() if name != "n_components"})
    return solve(plan, gather(plan), plan.n_components if n_components is None else n_components)


@dataclass(frozen=True)
class Rows:
    """The spectra themselves, which stand in for moments where a method iterates over them."""

    parts: tuple[Array, ...]

    def merge(self, other: "Rows") -> "Rows":
        return Rows(self.parts + other.parts)


def summarise(plan: Plan, values: Array) -> Any:
    """Return what the plan's method needs of a block: Moments, or Rows. Either can merge with its like."""
    prepared = plan.prepare(values)
    if plan.streams:
        return Moments.of(prepared, plan.grid, factored=plan.factored)
    require_finite_sums(prepared, prepared, plan.grid)
    if plan.about.method == "nmf" and prepared.min() < 0:
        row, band = np.unravel_index(prepared.argmin(), prepared.shape)
        raise BadSpectrumError(
            int(row), f"is negative at {plan.grid[band]:g} nm, which NMF cannot fit. Narrow the range, or clip it."
        )
    return Rows((prepared.astype(float),))


def gather(plan: Plan) -> Any:
    """Make the one pass over the data."""
    light = plan.without_data()
    return plan.source.reduce(lambda values: summarise(light, values), lambda left, right: left.merge(right))


def solve(plan: Plan, summary: Moments | Rows, n_components: int | None, most: int | None = None) -> Basis:
    """Turn a summary into a basis of `n_components`, or else of as many as there are, up to `most`."""
    if not (plan.streams or n_components is not None or most):
        raise SpectraError(f"Say how many components: each count is another {plan.about.method} basis.")
    (model,) = models(plan, summary, n_components, most, every_count=False)
    count = summary.count if isinstance(summary, Moments) else sum(map(len, summary.parts))
    return Basis(model, replace(plan.about, n_samples=count), _inputs=tuple(plan.source.attrs.get("files", ())))


def models(plan: Plan, summary: Moments | Rows, count: int | None, most: int | None, *, every_count: bool) -> list[Any]:
    """Return the one model, or one for `every_count` up to it where the method is not nested."""
    if count is not None:
        require_count("The number of components", count)
    if isinstance(summary, Moments):
        return [_linear(plan, summary, count, most)]
    spectra, options = np.concatenate(summary.parts), plan.about.method_options()
    moments = Moments.of(spectra, plan.grid, factored=plan.factored)
    whole = _linear(plan, moments, None, max(_CLUSTER_AXES, count or most or 0))
    require_rank(count, len(whole.vectors), moments)
    last = count or min(most or 1, len(whole.vectors))
    counts = list(range(1 if every_count else last, last + 1))
    if plan.about.method == "nmf":
        return [fit_nmf(spectra, plan.grid, one, options["seed"]) for one in counts]
    return fit_clustered(spectra, whole, counts, options["n_clusters"], options["seed"])


def _linear(plan: Plan, moments: Moments, count: int | None, most: int | None) -> Model:
    if moments.count < 2:
        raise SpectraError("A basis needs at least two spectra, and there is one. Give one spectrum a row.")
    about, widths = plan.about, plan.prepare.widths
    scatter = moments if about.centre else moments.about_zero()
    # Rounding the input, or summing it, leaves this much scatter in every direction.
    noise = max(plan.source.precision, 64 * EPSILON) ** 2 * moments.count * float(np.max(moments.mean**2))
    squares, vectors, weights = principal_axes(scatter, plan.root, count or most or widths.size, noise)
    require_rank(count, squares.size, moments)

    # Scores are uncorrelated under any inner product, so each vector explains its own spectral variance.
    lengths = np.sqrt(vectors**2 @ widths) if plan.root.ndim > 1 else np.ones(squares.size)
    squares = squares * lengths**2
    variance = squares / (moments.count - about.centre)
    scale = ((np.sqrt(variance) if about.scaling == "judd" else 1) / lengths)[:, None]
    weights = weights / scale
    return Model(
        grid=plan.grid,
        mean=scatter.mean,
        vectors=vectors * scale,
        weights=weights,
        variance=variance,
        variance_ratio=squares / (scatter.diagonal() @ widths),
        score_mean=weights @ (moments.mean - scatter.mean),
        score_covariance=moments.times(weights) @ weights.T / (moments.count - 1),
    )
