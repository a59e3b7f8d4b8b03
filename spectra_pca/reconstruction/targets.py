"""The smallest component count that meets a target."""

import operator
import re

import numpy as np
import pandas as pd

from ..colorimetry.tristimulus import NEEDS_KIND
from ..core.messages import SpectraError, require_choice

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_CONDITION = re.compile(r"\s*(\w+)\s*([<>]=?)\s*((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(%?)\s*")


def first_meeting(curve: pd.DataFrame, target: str) -> int | None:
    """Return the smallest count in `curve` that meets every condition of `target`, or None."""
    met = np.ones(len(curve), dtype=bool)
    for condition in target.lower().split(","):
        match = _CONDITION.fullmatch(condition)
        if not match:
            raise SpectraError(f"Cannot read the target {target!r}. Write it as 'delta_e_p95<1' or 'variance>=0.99'.")
        column, comparison, number, percent = match.groups()
        if column.startswith("delta_") and "delta_e_mean" not in curve:
            reason = "Colour needs spectra that cover 400–700 nm." if curve.attrs.get("kind") else NEEDS_KIND
            raise SpectraError(f"There is no {column} to meet. {reason}")
        require_choice("column", column, list(curve.columns))
        met &= _COMPARISONS[comparison](curve[column].to_numpy(), float(number) / (100 if percent else 1))
    return int(curve.index[met][0]) if met.any() else None


def components_needed(curve: pd.DataFrame, target: str) -> int:
    """Find the smallest component count that meets a target.

    Parameters
    ----------
    curve : DataFrame
        From `error_curve`.
    target : str
        A column, a comparison and a number, such as ``"delta_e_p95<1"``. Join several with commas.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.components_needed(sp.error_curve(sp.load("colorchecker")), "variance>=0.95")
    3
    """
    count = first_meeting(curve, target)
    if count is None:
        raise SpectraError(f"No count up to {curve.index[-1]} meets {target!r}. Allow more components, or relax it.")
    return count
