"""Grouping spectra by k-means."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..colorimetry.cielab import lab
from ..colorimetry.viewing import viewing
from ..core.frames import Kind, spectra_frame
from ..core.grid import Array
from ..core.messages import SpectraError, quiet_imports, require_choice, require_count
from .fitting import gather, solve
from .kmeans import kmeans
from .plan import Plan, make_plan

Space = Literal["spectra", "scores", "lab"]

_SILHOUETTE_POINTS = 4000


@dataclass(frozen=True, eq=False, repr=False)
class Clusters:
    """What `cluster` found; ``plot.clusters`` and ``plot.centres`` draw it.

    Attributes
    ----------
    labels : Series, shape (spectra,)
        From 0, the largest cluster first.
    centres : DataFrame, shape (clusters, bands)
        Each cluster's mean spectrum, after any normalisation.
    inertia : float
        The sum of squared distances to the centres, in the space that was clustered.
    points : ndarray, shape (spectra, axes)
        The spectra in that space.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.cluster(sp.load("cie2017"), 4).centres.shape
    (4, 81)
    """

    labels: "pd.Series[Any]"
    centres: pd.DataFrame
    inertia: float
    points: Array
    space: str

    @cached_property
    def silhouette(self) -> float:
        """The mean silhouette (Rousseeuw 1987), from −1 to 1, of up to 4000 evenly spaced spectra."""
        with quiet_imports():
            from sklearn.metrics import silhouette_score
        some = slice(None, None, -(-len(self.points) // _SILHOUETTE_POINTS))
        labels = self.labels.to_numpy()[some]
        return float(silhouette_score(self.points[some], labels)) if 1 < len(set(labels)) < len(labels) else np.nan

    def agreement(self, groups: Any) -> float:
        """Return the adjusted Rand index with known groups, one a spectrum: 1 if they match, near 0 by chance."""
        with quiet_imports():
            from sklearn.metrics import adjusted_rand_score
        if len(groups) != len(self.labels):
            raise SpectraError(f"There are {len(groups)} groups for {len(self.labels)} spectra. Give one each.")
        named = isinstance(groups, pd.Series) and groups.index.is_unique and self.labels.index.isin(groups.index).all()
        codes = pd.factorize(groups.loc[self.labels.index] if named else pd.Series(groups))[0]
        return float(adjusted_rand_score(codes[codes >= 0], self.labels.to_numpy()[codes >= 0]))

    def __repr__(self) -> str:
        sizes = ", ".join(map(str, np.bincount(self.labels)))
        return f"Clusters in {self.space}, of {sizes} spectra; inertia {self.inertia:.6g}"


def cluster(
    spectra: Any,
    n_clusters: int,
    *,
    space: Space = "spectra",
    n_components: int | None = None,
    illuminant: Any = None,
    observer: str | int | None = None,
    kind: Kind | None = None,
    seed: int = 0,
    **options: Any,
) -> Clusters:
    """Group spectra by k-means, from ten k-means++ starts, run until no label changes.

    Parameters
    ----------
    spectra : DataFrame or array, shape (spectra, bands)
    n_clusters : int
    space : {"spectra", "scores", "lab"}
        Where distance is measured: between spectra, between their scores, or in CIELAB.
    n_components : int, default 3
        For scores.
    illuminant, observer, kind
        For CIELAB, which takes reflectances; D65 and the CIE 1931 2° observer by default.
    seed : int
    **options
        Those of `fit`, such as ``normalise``.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.cluster(sp.load("colorchecker"), 3, space="lab").labels.nunique()
    3
    """
    placed = _placed(spectra, space, n_components, illuminant, observer, kind=kind, **options)
    return _grouped(*placed, n_clusters, seed)


def cluster_curve(
    spectra: Any, max_clusters: int = 10, *, groups: Any = None, seed: int = 0, **options: Any
) -> pd.DataFrame:
    """Tabulate ``inertia`` and ``silhouette`` for 1 to `max_clusters` clusters, and ``agreement`` with any `groups`.

    The options are those of `cluster`.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.cluster_curve(sp.load("cie2017"), 4)["inertia"].is_monotonic_decreasing
    True
    """
    require_count("max_clusters", max_clusters)
    placed, rows = _placed(spectra, **options), []
    for count in range(1, max_clusters + 1):
        found = _grouped(*placed, count, seed)
        rows.append({"inertia": found.inertia, "silhouette": found.silhouette})
        rows[-1] |= {} if groups is None else {"agreement": found.agreement(groups)}
    return pd.DataFrame(rows, pd.RangeIndex(1, max_clusters + 1, name="clusters"))


def _placed(
    spectra: Any,
    space: str = "spectra",
    n_components: int | None = None,
    illuminant: Any = None,
    observer: Any = None,
    **options: Any,
) -> tuple[Plan, Array, Array, str]:
    """Return the plan, the prepared spectra, their points in the space, and its name."""
    require_choice("space", space, ("spectra", "scores", "lab"))
    if (n_components is not None and space != "scores") or ((illuminant, observer) != (None, None) and space != "lab"):
        raise SpectraError("n_components is for space='scores', and illuminant and observer for space='lab'.")
    plan = make_plan(spectra, **options)
    values = plan.gathered("k-means")
    if space == "scores":
        basis = solve(plan, gather(plan), n_components, 3)
        return plan, values, basis.model.encode(values)[:, : basis.n_components], f"{basis.n_components} scores"
    if space == "spectra":
        return plan, values, values * np.sqrt(plan.prepare.widths) if np.ptp(plan.prepare.widths) else values, space
    view = viewing(plan.grid, plan.about.kind, illuminant, observer or "2")
    if not view or view.kind != "reflectance" or plan.about.normalise:
        raise SpectraError("CIELAB needs reflectances that are not normalised. Cluster these as spectra or scores.")
    points = lab(view.weights @ values.T).reshape(-1, len(values)).T
    return plan, values, np.ascontiguousarray(points), f"CIELAB ({'; '.join(view.conditions.values())})"


def _grouped(plan: Plan, values: Array, points: Array, space: str, count: int, seed: int) -> Clusters:
    labels = kmeans(points, count, seed)
    members = [labels == label for label in range(count)]
    inertia = sum(float(points[own].var(axis=0).sum() * own.sum()) for own in members)
    means = np.array([values[own].mean(axis=0) for own in members])
    centres = spectra_frame(
        means,
        plan.grid,
        pd.RangeIndex(count, name="cluster"),
        {"kind": plan.about.kind, "normalise": plan.about.normalise},
    )
    return Clusters(pd.Series(labels, plan.source.names, name="cluster"), centres, inertia, points, space)
