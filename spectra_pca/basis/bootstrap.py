"""How far a basis would move with another sample of the same size (Efron 1979, doi:10.1214/aos/1176344552)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.frames import spectra_frame
from ..core.grid import Array
from ..core.messages import SpectraError, quiet_imports, require_count
from ..core.parallel import in_threads
from .fitting import gather, solve
from .front import Basis
from .moments import Moments
from .plan import Plan, make_plan

_STABLE_COSINE = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Uncertainty:
    """What `bootstrap` found; ``plot.vectors`` draws it.

    Attributes
    ----------
    basis : Basis
    lower, upper : DataFrame, shape (components, bands)
        The band about each vector, at each wavelength apart.
    table : DataFrame, one row a component
        ``variance`` with its ``lower`` and ``upper`` limits; ``cosine``, which the stated share of
        resampled vectors exceed with the fitted one; and ``unstable``, where that is under 0.9 or
        a neighbour's variance is within three standard errors (after North et al. 1982). Such
        vectors mix with each other, so their shapes mean little.
    level : float

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.bootstrap(sp.load("cie2017"), 2).unstable.tolist()
    [False, False]
    """

    basis: Basis
    lower: pd.DataFrame
    upper: pd.DataFrame
    table: pd.DataFrame
    level: float

    @property
    def unstable(self) -> "pd.Series[bool]":
        """Whether each component's shape is too uncertain to interpret."""
        return self.table["unstable"]

    def __repr__(self) -> str:
        return f"Uncertainty at {100 * self.level:g} %\n{self.table}"


def bootstrap(
    spectra: Any, n_components: int, *, resamples: int = 200, level: float = 0.95, seed: int = 0, **options: Any
) -> Uncertainty:
    """Find bands for the vectors and variances, by refitting to spectra drawn with replacement.

    Each resample's vectors are matched to the fitted ones and turned to agree in sign. The bands
    take the spectra as independent, and are too narrow for a run of near-repeats.

    Parameters
    ----------
    spectra : DataFrame or array, shape (spectra, bands)
    n_components : int
    resamples : int
    level : float
        The coverage that the bands aim at.
    seed : int
    **options
        Those of `fit`, for PCA or the colorimetric method.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.bootstrap(sp.load("cie2017"), 3).lower.shape
    (3, 81)
    """
    plan = make_plan(spectra, **options)
    return resampled(plan, solve(plan, gather(plan), n_components), resamples, level, seed)


def resampled(plan: Plan, basis: Basis, resamples: int, level: float, seed: int) -> Uncertainty:
    with quiet_imports():
        from scipy.optimize import linear_sum_assignment

    require_count("resamples", resamples, 20)
    require_count("seed", seed, 0)
    if not 0 < level < 1:
        raise SpectraError(f"level must lie between 0 and 1, such as 0.95, not {level}.")
    if not plan.streams:
        raise SpectraError(f"The vectors of {plan.about.method} have no fixed identity. Use pca or colorimetric.")
    values, count = plan.gathered("The bootstrap"), basis.n_components

    def directions(vectors: Array) -> Array:
        weighted: Array = vectors * np.sqrt(plan.prepare.widths)
        weighted /= np.linalg.norm(weighted, axis=1, keepdims=True)
        return weighted

    def refit(draw: np.random.Generator) -> tuple[Array, Array, Array]:
        moments = Moments.of(values[draw.integers(len(values), size=len(values))], plan.grid, factored=plan.factored)
        # Two spare vectors let the last one change places with those after it.
        model = solve(plan, moments, None, count + 2).model
        if len(model.vectors) < count:
            raise SpectraError(f"Resamples of {len(values)} spectra do not all fix {count} components. Ask for fewer.")
        cosines = directions(basis.model.vectors) @ directions(model.vectors).T
        own, matched = linear_sum_assignment(-np.abs(cosines))
        agreement = cosines[own, matched]
        return model.vectors[matched] * np.sign(agreement)[:, None], model.variance[matched], np.abs(agreement)

    draws = np.random.default_rng(seed).spawn(resamples)
    vectors, variances, cosines = map(np.array, zip(*in_threads(refit, draws), strict=True))
    tails = [(1 - level) / 2, (1 + level) / 2]
    # This rule puts a new draw inside the band at the stated rate, however few the resamples.
    (lower, upper), (least, most) = (np.quantile(one, tails, axis=0, method="weibull") for one in (vectors, variances))
    cosine = np.quantile(cosines, 1 - level, axis=0)
    # Three standard errors are seldom passed by chance where two variances are truly equal.
    every = solve(plan, Moments.of(values, plan.grid, factored=plan.factored), None, count + 1).variance
    errors = (variances.std(axis=0) / basis.variance)[np.arange(every.size).clip(max=count - 1)] * every
    close = np.pad(np.abs(np.diff(every)) < 3 * np.hypot(errors[:-1], errors[1:]), 1) & (plan.root.ndim == 1)
    unstable = (cosine < _STABLE_COSINE) | close[:count] | close[1 : count + 1]
    table = {"variance": basis.variance, "lower": least, "upper": most, "cosine": cosine}
    return Uncertainty(
        basis,
        spectra_frame(lower, plan.grid, basis.components),
        spectra_frame(upper, plan.grid, basis.components),
        pd.DataFrame(table | {"unstable": unstable}, basis.components),
        level,
    )
