"""Error against component count."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import pandas as pd

from ..basis.applying import preparation_for
from ..basis.fitting import gather, models, summarise
from ..basis.front import Basis
from ..basis.loading import as_basis
from ..basis.model import Model
from ..basis.plan import Plan, make_plan, narrowed, require_cover
from ..basis.preparation import Preparation
from ..colorimetry.viewing import Viewing, viewing
from ..core.frames import Kind, kind_of
from ..core.grid import Array
from ..core.messages import SpectraError, listing
from ..core.source import Source
from ..loaders.streams import source_of
from .folds import Folds, TooFewError
from .kernel import kernel_for
from .measures import measure_names
from .tally import Tally, kept_as
from .targets import first_meeting

DEFAULT_COUNTS = 12


def error_curve(
    spectra: Any,
    max_components: int | None = None,
    *,
    folds: int | None = None,
    basis: Basis | str | None = None,
    target: str | None = None,
    illuminant: Any = None,
    observer: str | int | None = None,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Measure reconstruction error at each component count.

    Parameters
    ----------
    spectra : DataFrame or array, shape (spectra, bands)
    max_components : int, optional
        By default 12, or the rank of the data if that is less.
    folds : int, optional
        Measure each spectrum with a basis fitted to the other folds. Exact duplicates share a fold.
    basis : Basis, file or published name, optional
        Measure this basis, with its own preprocessing, and fit none.
    target : str, optional
        Without `max_components`, go on past 12 until this is met; see `components_needed`.
    illuminant, observer
        As in `errors`; D65 and the CIE 1931 2° observer by default.
    seed : int
        Draws the folds.
    **options
        Those of `fit`, such as ``kind``, ``normalise`` and ``wavelengths``.

    Returns
    -------
    DataFrame, one row for each count from 1
        ``variance`` is the cumulative fraction explained. The other columns summarise the measures
        of `errors`: ``rmse_``, ``delta_e_`` and ``delta_uv_`` with ``mean``, ``median``, ``p95``
        and ``max``, and ``gfc_`` with ``mean``, ``median``, ``p05`` and ``min``. RMSE is on the
        normalised scale where there is one. ``attrs`` names the illuminant and the observer.
        Percentiles are exact in memory, and within 1 % for a long stream or on Dask.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> curve = sp.error_curve(sp.load("cie2017"), 8, folds=5)
    >>> bool(curve.loc[8, "delta_e_mean"] < 1 < curve.loc[3, "delta_e_mean"])
    True
    """
    if basis is not None:
        given = as_basis(basis)
        given = given if max_components is None else given.truncate(max_components)
        return _curve_of(given, spectra, illuminant, observer, folds=folds, **options)
    plan = plan_for(spectra, observer, seed, options)
    view = viewing(plan.grid, plan.about.kind, illuminant, observer)
    split = None if folds is None else Folds.of(plan.source, folds, seed)
    return curve_to_target(plan, view, split, max_components, target)


def plan_for(spectra: Any, observer: Any, seed: int, options: dict[str, Any]) -> Plan:
    """Return the plan of a fit that will be judged by `observer`, for whom a colorimetric basis is then fitted too."""
    shared = options.get("method") == "colorimetric" and options.get("sensors") is None
    return make_plan(spectra, observer=observer if shared else None, seed=seed, **options)


def _curve_of(
    basis: Basis,
    spectra: Any,
    illuminant: Any,
    observer: Any,
    *,
    kind: Kind | None = None,
    wavelengths: Any = None,
    wavelength_range: tuple[float, ...] | None = None,
    **others: Any,
) -> pd.DataFrame:
    if fitting := [name for name, value in others.items() if value is not None]:
        raise SpectraError(f"A given basis is measured as it is, so {listing(fitting)} cannot apply. Leave that out.")
    source = source_of(spectra, basis.wavelengths if wavelengths is None else wavelengths)
    grid = narrowed(basis.wavelengths, wavelength_range)
    require_cover(source.grid, grid, "The basis")
    kind = kind_of(kind, {"kind": basis.provenance.kind, **source.attrs})
    view = viewing(grid, kind, illuminant, observer)
    model = basis.resample(grid).model
    prepare = preparation_for(source, model, basis.provenance)
    curve = tallied(source, measurer(source, prepare, view, [model]), view, grid)
    curve.attrs.update(kind=kind, basis=basis.provenance.source or "given")
    return curve


def curve_to_target(
    plan: Plan, view: Viewing | None, folds: Folds | None, counts: int | None, target: str | None
) -> pd.DataFrame:
    """Return the curve to `counts`, or else one long enough to meet the target if any can."""
    most = DEFAULT_COUNTS
    while True:
        curve = measure_curve(plan, view, folds, counts, most)
        if counts or not target or len(curve) < most or first_meeting(curve, target):
            return curve
        most *= 2


def measure_curve(plan: Plan, view: Viewing | None, folds: Folds | None, counts: int | None, most: int) -> pd.DataFrame:
    """Return the curve to exactly `counts`, or else as far as the data allows, up to `most`."""
    if folds is None:
        measure = measurer(plan.source, plan.prepare, view, _fitted(plan, gather(plan), counts, most))
    else:
        measure = _held_out(plan, view, folds, counts, most)
    curve = tallied(plan.source, measure, view, plan.grid)
    curve.attrs.update(
        kind=plan.about.kind, folds=folds and folds.edges.size + 1, extra_numbers=plan.about.extra_numbers
    )
    return curve


def tallied(source: Source, measure: Callable[[Array], Tally], view: Viewing | None, grid: Array) -> pd.DataFrame:
    """Make the pass that measures, and return the curve."""
    curve = source.reduce(measure, Tally.merge).frame(measure_names(view), grid.size)
    curve.attrs.update(view.conditions if view else {})
    return curve


def measurer(source: Source, prepare: Preparation, view: Viewing | None, fitted: list[Model]) -> Callable[..., Tally]:
    """Return a function that tallies a block's errors at each count, with RMSE on another scale if asked."""
    kernel, keep = kernel_for(fitted, prepare.widths, view), kept_as(source)

    def measure(values: Array, rmse_scale: Preparation | None = None) -> Tally:
        prepared, units = prepare.with_units(values)
        errors, scatter = kernel(prepared, units)
        if rmse_scale:
            errors[0] *= ((1 if units is None else units) / rmse_scale.units(rmse_scale.resample(values))).T
        return Tally.of(errors, scatter, keep)

    return measure


def _fitted(plan: Plan, summary: Any, counts: int | None, most: int) -> list[Model]:
    return models(plan, summary, counts, most, every_count=True)


def _held_out(
    plan: Plan, view: Viewing | None, folds: Folds, counts: int | None, most: int
) -> Callable[[Array], Tally]:
    """Summarise each fold in one pass; a fold's basis comes from merging all the others."""
    light = plan.without_data()

    def gather_folds(values: Array) -> dict[int, Any]:
        return dict(folds.each(values, lambda _, part: summarise(light, part)))

    def merge(left: dict[int, Any], right: dict[int, Any]) -> dict[int, Any]:
        return left | right | {fold: left[fold].merge(right[fold]) for fold in left.keys() & right.keys()}

    summaries = plan.source.reduce(gather_folds, merge)
    if len(summaries) < 2:
        raise TooFewError("The spectra are too nearly all duplicates to hold any out. Leave out folds.")
    fitted = {}
    for fold in summaries:
        others = (part for other, part in sorted(summaries.items()) if other != fold)
        try:
            fitted[fold] = _fitted(plan, reduce(lambda left, right: left.merge(right), others), counts, most)
        except SpectraError as error:
            raise TooFewError(f"With one fold held out: {error}") from None
    fewest = min(own[-1].vectors.shape[-2] for own in fitted.values())
    measurers = {
        fold: measurer(plan.source, plan.prepare, view, [own[0].first(fewest)] if plan.streams else own[:fewest])
        for fold, own in fitted.items()
    }
    return lambda values: reduce(
        Tally.merge, (tally for _, tally in folds.each(values, lambda fold, part: measurers[fold](part)))
    )
