"""The main report: how many components the data needs, the figures, and a basis to publish."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import plot
from ..basis.bootstrap import Uncertainty, resampled
from ..core.cube import Cube
from ..core.files import PathLike
from ..core.messages import SpectraError, note
from ..loaders.collection import names_files
from ..loaders.front import load
from ..loaders.streams import opened
from ..plot.errors import MEASURES
from ..plot.style import GREY, literal
from ..storage.text import brief
from .analysis import Analysis, analyse
from .images import map_sections
from .methods import methods_section
from .page import Chapter, Section, panels, require_free, write_report
from .survey import Survey, survey

EMBEDDED = {"daylight": "", "cie2017": "reflectances/"}


def report(
    spectra: Any,
    folder: PathLike,
    n_components: int | None = None,
    *,
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Write ``index.html``, figures, ``errors.csv`` and ``basis.h5``, and return the page's path.

    Lights are normalised to 100 at 560 nm unless ``normalise`` or a recipe says otherwise.

    Parameters
    ----------
    spectra : DataFrame, shape (spectra, bands), or None
        None analyses the embedded daylight and reflectances.
    folder : str or Path
    n_components : int, optional
        The size of the saved basis; by default the smallest that meets the target.
    overwrite : bool
        Whether to replace an earlier report's files.
    **options
        Those of `error_curve`. ``folds`` is 5, and ``target`` is ``"delta_e_p95<1"`` where colour
        applies and ``"variance>=0.99"`` elsewhere.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.report(sp.load("colorchecker"), "chart").name
    'index.html'
    """
    return run_report(spectra, folder, n_components, overwrite=overwrite, **options)[0]


def run_report(
    spectra: Any, folder: PathLike, n_components: int | None, *, overwrite: bool, **options: Any
) -> tuple[Path, list[Analysis]]:
    """Write the report, and also return what it found."""
    require_free(folder, overwrite=overwrite)
    spectra = opened(spectra) if names_files(spectra) else spectra
    sets = {place: load(name) for name, place in EMBEDDED.items()} if spectra is None else {"": spectra}
    analyses = [analyse(one, n_components, **options) for one in sets.values()]
    for analysis in analyses:
        for text in analysis.notes:
            note(text)
    chapters = [replace(chapter(analysis), folder=place) for analysis, place in zip(analyses, sets, strict=True)]
    if isinstance(spectra, Cube):
        colour = {key: options.get(key) for key in ("illuminant", "observer")}
        chapters[0].sections[1:1] = map_sections(spectra, analyses[0].basis, **colour)
    return write_report(folder, "How many components?", chapters, overwrite=overwrite), analyses


def chapter(analysis: Analysis) -> Chapter:
    plan, basis = analysis.plan, analysis.basis
    measure = "delta_e" if analysis.view else "rmse"
    median = analysis.in_sample[f"{measure}_median"].iloc[basis.n_components - 1]
    found = survey(plan, basis, analysis.view, measure, median)
    sections = [
        Section("Components needed", " ".join(analysis.notes), table=analysis.counts()),
        _spectra(analysis, found),
        _vectors(analysis),
        _variance(analysis),
        _errors(analysis),
        _examples(analysis, found, measure),
        *methods_section(analysis, found.sample),
        *_scores(analysis, found),
        _physical_range(analysis, found),
        _settings(analysis),
    ]
    files: dict[str, Any] = {"basis.h5": basis, "errors.csv": analysis.in_sample}
    if analysis.held_out is not None:
        files["errors_held_out.csv"] = analysis.held_out
    return Chapter(analysis.name, analysis.answer, sections, files, tuple(plan.source.attrs.get("files", ())))


def _spectra(analysis: Analysis, found: Survey) -> Section:
    figure, (ax,) = panels()
    plot.spectra(found.sample, normalise=analysis.plan.about.normalise, ax=ax)
    text = f"There are {analysis.plan.source.count:,} spectra, over {analysis.basis.summary()['wavelengths']}."
    return Section("The spectra", text, ("spectra", figure))


def _vectors(analysis: Analysis) -> Section:
    figure, (left, right) = panels(2, width_ratios=(2, 3))
    plot.mean(analysis.basis, ax=left)
    bands = _uncertainty(analysis)
    plot.vectors(bands or analysis.basis, ax=right)
    count = analysis.basis.n_components
    text = f"Each spectrum is modelled as the mean plus a weighted sum of vectors. The saved basis has {count}"
    text += "; the first six are drawn." if count > 6 else "."
    if bands:
        text += " Bands hold 95 % of 100 refits to spectra drawn with replacement."
        if unstable := ", ".join(f"V{number}" for number in bands.table.index[bands.unstable]):
            text += f" Unstable, since they mix with neighbours of nearly equal variance: {unstable}."
    return Section("Mean and vectors", text, ("vectors", figure))


def _uncertainty(analysis: Analysis) -> Uncertainty | None:
    """Bootstrap where it is quick; with many more spectra the bands would be too thin to see."""
    plan = analysis.plan
    count, bands = plan.source.count, plan.grid.size
    if not plan.streams or count * bands * min(count, bands) > 4e8 or count > 50_000:
        return None
    try:
        return resampled(plan, analysis.basis, 100, 0.95, analysis.options["seed"])
    except SpectraError:  # Too few spectra for every resample to have the rank.
        return None


def _variance(analysis: Analysis) -> Section:
    figure, (ax,) = panels()
    plot.variance(analysis.widest, ax=ax)
    text = f"The saved basis explains {100 * analysis.basis.variance_ratio.sum():.3f} % of the variance."
    return Section("Variance", text, ("variance", figure))


def _errors(analysis: Analysis) -> Section:
    measures = [name for name in MEASURES if f"{name}_mean" in analysis.in_sample]
    figure, axes = panels(2, 2) if len(measures) == 4 else panels(len(measures))
    for measure, ax in zip(measures, axes, strict=True):
        plot.error_curve(analysis.in_sample, analysis.held_out, measure=measure, ax=ax)
        ax.axvline(analysis.basis.n_components, color=GREY, linewidth=0.8, linestyle=":")
    text = (
        "Lines are means, bands run from the median to the 95th percentile, and the dotted line marks the saved "
        "basis. GFC is the cosine between a spectrum and its reconstruction. "
    )
    if analysis.view and analysis.view.kind == "light":
        text += "A light's ΔE00 is the mean over the 24 ColorChecker patches that it lights. "
    if analysis.view and "," in analysis.view.conditions.get("illuminant", ""):
        text += "A spectrum's ΔE00 is its worst under any of the lights. "
    text += f"The table is {'in sample' if analysis.held_out is None else 'for held-out spectra'}."
    return Section("Error against count", text, ("errors", figure), brief(analysis.curve))


def _examples(analysis: Analysis, found: Survey, measure: str) -> Section:
    figure, axes = panels(2)
    rebuilt = analysis.basis.approximate(found.examples)
    for row, (rank, ax) in enumerate(zip(("Median", "Worst"), axes, strict=True)):
        plot.reconstruction(found.examples.iloc[row], rebuilt.iloc[row], ax=ax)
        title = f"{rank}: {literal(rebuilt.index[row], 28)}, {MEASURES[measure]} {found.example_errors[row]:.3g}"
        ax.set_title(title, loc="left", fontsize="medium")
    text = "Rebuilt from the saved basis, in the spectra's own units."
    if analysis.view:
        lit = "under D65" if analysis.view.kind == "reflectance" else "at equal luminance"
        text += f" Swatches are sRGB, {lit}, for the CIE 1931 2° observer."
    return Section("The median and the worst reconstruction", text, ("reconstructions", figure))


def _scores(analysis: Analysis, found: Survey) -> list[Section]:
    pairs = [(1, 2), (2, 3)][: analysis.widest.n_components - 1]
    if not pairs or analysis.plan.about.method == "clustered":
        return []
    figure, axes = panels(len(pairs), height=3.8)
    for pair, ax in zip(pairs, axes, strict=True):
        plot.scores(analysis.widest, found.sample, components=pair, ax=ax)
    text = "Each point is a spectrum. The arrows are the principal axes, two standard deviations each way."
    return [Section("Scores", text, ("scores", figure))]


def _physical_range(analysis: Analysis, found: Survey) -> Section:
    outside, count = found.outside, analysis.plan.source.count
    if analysis.plan.about.kind == "reflectance":
        text = f"leave the range 0–1: {outside['below']:,} go below 0 and {outside['above']:,} above 1."
    else:
        text = "go below zero somewhere."
    text = f"{outside['either']:,} of {count:,} reconstructions {text}"
    text += f" So do {outside['measured']:,} of the originals." if outside["measured"] else ""
    return Section("Physical range", f"{text} Nothing is clipped.")


def _settings(analysis: Analysis) -> Section:
    facts = analysis.basis.summary() | {"target": analysis.target}
    if analysis.held_out is not None:
        facts["held out"] = f"{analysis.held_out.attrs['folds']} folds; exact duplicates share a fold"
    if analysis.view:
        facts |= analysis.view.conditions
        facts["colour"] = "ASTM E308 weights; CIEDE2000 after Sharma, Wu and Dalal (2005). doi:10.1002/col.20070"
    if read := analysis.plan.source.attrs.get("notes"):
        facts["reading"] = " ".join(read)
    return Section("Settings and citations", facts=facts)
