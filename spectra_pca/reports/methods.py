"""The main report's section on what the other methods would gain and cost."""

from typing import get_args

import numpy as np
import pandas as pd

from .. import plot
from ..basis.clustered import DEFAULT_CLUSTERS
from ..basis.plan import OWN_OPTIONS, Method
from ..colorimetry.quadrature import why_no_colour
from ..core.messages import SpectraError
from ..core.resampling import resample
from ..reconstruction.comparison import compare_methods
from ..storage.text import brief
from .analysis import Analysis
from .page import Section, panels

_SPECTRA, _BANDS, _COUNTS = 600, 120, 6
_SHARED = ("illuminant", "observer", "seed", *(name for names in OWN_OPTIONS.values() for name in names))


def methods_section(analysis: Analysis, sample: pd.DataFrame) -> list[Section]:
    """Compare on a sample, since NMF and clusters are refitted for every count and fold."""
    if analysis.held_out is None:
        return []
    some, grid = sample.iloc[:: -(-len(sample) // _SPECTRA)], analysis.plan.grid
    if grid.size > _BANDS:
        some = resample(some, np.linspace(grid[0], grid[-1], _BANDS))
    options = {name: value for name, value in analysis.options.items() if name in _SHARED}
    unfit = {"nmf": bool(some.to_numpy().min() < 0), "colorimetric": bool(why_no_colour(grid))}
    options["methods"] = [method for method in get_args(Method) if not unfit.get(method)]
    options["n_clusters"] = min(options.get("n_clusters") or DEFAULT_CLUSTERS, max(len(some) // 4, 1))
    try:
        table = compare_methods(
            some, min(_COUNTS, len(analysis.held_out)), normalise=analysis.plan.about.normalise, **options
        )
    except SpectraError as error:
        return [Section("Other methods", f"They could not be compared. {error}")]
    measures = ["rmse", "delta_e"] if analysis.view else ["rmse"]
    figure, axes = panels(len(measures))
    for measure, ax in zip(measures, axes, strict=True):
        plot.comparison(table, measure=measure, ax=ax)
    text = (
        f"Each method of fitting, on {len(some):,} spectra in five folds, always held out. A cluster's label counts as "
        "a stored number, and so does the level of a spectrum that is normalised and centred. The colorimetric method "
        "buys colour accuracy with spectral error, and gains less under lights that it was not trained for."
    )
    text += " NMF is left out, since some values are negative." if unfit["nmf"] else ""
    numbers = table.index.get_level_values("numbers")
    middle = min(4, numbers.max())
    shown = brief(table[numbers == middle].droplevel("numbers"))
    return [Section("Other methods", f"{text} The table is for {middle} numbers.", ("methods", figure), shown)]
