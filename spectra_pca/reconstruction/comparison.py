"""Setting bases side by side: by their geometry, and by their errors on the same spectra."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd

from ..basis.applying import preparation_for
from ..basis.front import Basis
from ..basis.loading import as_basis
from ..basis.plan import OWN_OPTIONS, Method
from ..basis.preparation import Preparation
from ..colorimetry.viewing import viewing
from ..core.frames import Kind, kind_of
from ..core.grid import Array, band_weights, common_grid, describe
from ..core.messages import SpectraError, note
from ..loaders.streams import source_of
from .curve import error_curve, measurer, tallied


def cosines(first: Basis | str, second: Basis | str) -> pd.DataFrame:
    """Compute the signed cosine between each vector of one basis and each of another, over their common range.

    Either may be a `Basis`, a saved file or a published basis's name. The result has a row for
    each vector of `first`.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> round(float(sp.cosines("judd1964", "cie").loc[1, 1]), 3)
    1.0
    """
    left, right = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in _on_common_grid(first, second))
    return pd.DataFrame(left @ right.T, pd.RangeIndex(1, len(left) + 1, name="component"), range(1, len(right) + 1))


def principal_angles(first: Basis | str, second: Basis | str) -> Array:
    """Compute the angles in degrees, smallest first, between the spaces that two bases' vectors span.

    Unlike `cosines`, they ignore how each basis turns within its space (Björck and Golub 1973,
    doi:10.1090/S0025-5718-1973-0348991-3). Means are left out.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> basis = sp.fit(sp.load("cie2017"), 3)
    >>> sp.principal_angles(basis, basis.truncate(2)).round(6).tolist()
    [0.0, 0.0]
    """
    small, large = sorted((np.linalg.qr(rows.T)[0].T for rows in _on_common_grid(first, second)), key=len)
    along = small @ large.T
    # Sines keep small angles accurate, and cosines large ones.
    sines = np.linalg.svd(small - along @ large, compute_uv=False)[::-1]
    angles: Array = np.degrees(np.arctan2(sines, np.linalg.svd(along, compute_uv=False)))
    return angles


def _on_common_grid(*given: Basis | str) -> list[Array]:
    bases = [as_basis(basis) for basis in given]
    for basis in bases:
        basis.require_one_space()
    grid = common_grid([basis.wavelengths for basis in bases])
    return [basis.resample(grid).model.vectors * np.sqrt(band_weights(grid)) for basis in bases]


def compare_bases(
    spectra: Any,
    bases: Mapping[str, Basis | str] | Iterable[str],
    *,
    kind: Kind | None = None,
    illuminant: Any = None,
    observer: str | int | None = None,
    wavelengths: Any = None,
) -> pd.DataFrame:
    """Rank bases by their errors on the same spectra, over the range that all of them share.

    Parameters
    ----------
    spectra : DataFrame or array, shape (spectra, bands)
    bases : dict of name to Basis, or list of files and published names
    kind, illuminant, observer, wavelengths
        As in `errors`.

    Returns
    -------
    DataFrame, indexed by ``numbers`` and ``basis``
        The error columns of `error_curve`, best first within each count of `Basis.numbers` stored
        for a spectrum. If any basis normalises, RMSE is on the scale of the first that does.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.compare_bases(sp.load("daylight"), ["judd1964", "cie"]).loc[3, "components"].tolist()
    [2, 2]
    """
    given = bases if isinstance(bases, Mapping) else {str(name): name for name in bases}
    named = {name: as_basis(basis) for name, basis in given.items()}
    source = source_of(spectra, wavelengths)
    grid = common_grid([*(basis.wavelengths for basis in named.values()), source.grid])
    view = viewing(grid, kind_of(kind, source.attrs), illuminant, observer)
    normalise = next(filter(None, (basis.provenance.normalise for basis in named.values())), None)
    shared = Preparation(source.grid, grid, normalise)
    curves = {}
    for name, basis in named.items():
        model = basis.resample(grid).model
        own = preparation_for(source, model, basis.provenance)
        measure = partial(measurer(source, own, view, [model]), rmse_scale=shared)
        curves[name] = (tallied(source, measure, view, grid), basis.provenance.extra_numbers)
    table = _ranked(curves, "basis")
    table.attrs.update(wavelengths=describe(grid), normalise=normalise)
    return table


def compare_methods(
    spectra: Any,
    max_components: int = 6,
    *,
    methods: Iterable[Method] | None = None,
    folds: int = 5,
    **options: Any,
) -> pd.DataFrame:
    """Measure each method of `fit` on the same held-out spectra, in spectral and in colour error.

    Parameters
    ----------
    spectra : DataFrame or array, shape (spectra, bands)
    max_components : int
    methods : list of str, optional
        By default all; one that cannot fit these spectra is then left out, with a note.
    folds : int
    **options
        Those of `error_curve`. An option of one method goes to that method alone.

    Returns
    -------
    DataFrame, indexed by ``numbers`` and ``method``
        As from `compare_bases`. A cluster's label counts as a number.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> table = sp.compare_methods(sp.load("cie2017"), 3, methods=["pca", "colorimetric"])
    >>> table.loc[3, "rmse_mean"].idxmin(), table.loc[3, "delta_e_mean"].idxmin()
    ('pca', 'colorimetric')
    """
    curves = {}
    for method in methods or get_args(Method):
        foreign = {name for other, names in OWN_OPTIONS.items() if other != method for name in names} - {"observer"}
        foreign |= {"centre", "scaling"} if method in ("nmf", "clustered") else set()
        own = {name: value for name, value in options.items() if name not in foreign}
        try:
            curve = error_curve(spectra, max_components, method=method, folds=folds, **own)
        except SpectraError as error:
            if methods or method == "pca":
                raise
            note(f"The {method} method is left out. {error}")
            continue
        curves[method] = (curve, curve.attrs["extra_numbers"])
    return _ranked(curves, "method")


def _ranked(curves: Mapping[Any, tuple[pd.DataFrame, int]], level: str) -> pd.DataFrame:
    """Join error curves, each with the numbers that it stores beyond its scores."""
    parts = [
        curve.drop(columns="variance").reset_index().assign(numbers=curve.index + extra, **{level: name})
        for name, (curve, extra) in curves.items()
    ]
    table = pd.concat(parts).sort_values(["numbers", "rmse_mean"], kind="stable").set_index(["numbers", level])
    table.attrs = {key: value for key, value in parts[0].attrs.items() if key != "extra_numbers"}
    return table
