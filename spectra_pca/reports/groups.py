"""A report of k-means clusters."""

from pathlib import Path
from typing import Any

import pandas as pd

from .. import plot
from ..basis.clusters import cluster, cluster_curve
from ..basis.fitting import fit
from ..core.files import PathLike
from .page import Chapter, Section, panels, require_free, write_report

_PREPARATION = ("normalise", "wavelength_range", "missing", "recipe")


def cluster_report(
    spectra: Any, folder: PathLike, n_clusters: int | None, *, groups: Any, overwrite: bool, **options: Any
) -> tuple[Path, pd.DataFrame]:
    """Write the page, ``labels.csv`` and ``centres.csv``. With no count, take the one with the best silhouette."""
    require_free(folder, overwrite=overwrite)
    most = max(n_clusters or 0, min(10, len(spectra.drop_duplicates()) - 1), 2)
    curve = cluster_curve(spectra, most, groups=groups, **options)
    count = n_clusters or int(curve["silhouette"].fillna(-1).argmax()) + 1
    found = cluster(spectra, count, **options)

    figure, (left, right) = panels(2, height=4)
    plane = fit(spectra, 2, **{key: options[key] for key in _PREPARATION if key in options})
    kept = (
        spectra
        if len(spectra) == len(found.labels)
        else spectra.loc[:, plane.wavelengths[0] : plane.wavelengths[-1]].dropna()
    )
    plot.clusters(found, plane, kept, ax=left)
    plot.centres(found, ax=right)
    choice, axes = panels(curve.shape[1], height=2.8)
    for measure, ax in zip(curve.columns, axes, strict=True):
        plot.cluster_curve(curve, measure=measure, ax=ax)
    advice = "Look for a bend in the inertia and a peak in the silhouette; a silhouette under 0.5 means no clear gaps."
    sections = [
        Section(
            "Clusters",
            "In the plane of the first two principal components, with each one's mean spectrum.",
            ("clusters", figure),
        ),
        Section("How many clusters?", advice, ("cluster_curve", choice), curve),
    ]
    answer = f"k-means in {found.space} puts {len(found.labels):,} spectra into {count} clusters"
    answer += "." if n_clusters else ", the count with the best silhouette."
    if groups is not None:
        answer += f" The adjusted Rand index with the known groups is {found.agreement(groups):.2f}."
        table = pd.crosstab(pd.Index(groups, name="group"), found.labels.to_numpy()).add_prefix("cluster ")
        sections.append(Section("Known groups", table=table.head(50)))
    files: dict[str, Any] = {
        "labels.csv": found.labels.to_frame(),
        "centres.csv": found.centres,
        "cluster_curve.csv": curve,
    }
    chapter = Chapter(spectra.attrs.get("source", "Spectra"), answer, sections, files, spectra.attrs.get("files", ()))
    return write_report(folder, "Clusters of spectra", [chapter], overwrite=overwrite), curve
