"""The figures of Judd, MacAdam and Wyszecki (1964), with measured daylight beside them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .. import daylight, plot
from ..basis.preparation import Preparation
from ..core.files import PathLike
from ..core.grid import describe, within
from ..core.messages import SpectraError, note
from ..core.source import as_source
from ..daylight.standard import FIVE_PHASES, FORMULAE, RANGE
from ..loaders.front import load
from ..plot.style import BLUE, GREEN, GREY, INK, VERMILION, WAVELENGTH, axes, legend, literal, quantity
from ..reconstruction.comparison import cosines, principal_angles
from .page import Chapter, Section, panels, require_free, write_report

REDRAWN = "Redrawn from published values."


def judd_report(spectra: Any, folder: PathLike, *, overwrite: bool = False, **options: Any) -> Path:
    """Write the 1964 figures and tables beside those of measured daylight, and return the page's path.

    Parameters
    ----------
    spectra : DataFrame, shape (spectra, bands), or None
        Stands in for the paper's lost measurements, over as much of 330–700 nm as it covers. None
        takes the embedded ``daylight``.
    folder : str or Path
    overwrite : bool
        Whether to replace an earlier report's files.
    **options
        Those of `daylight.fit_model`.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.judd_report(None, "judd").name  # doctest: +SKIP
    'index.html'
    """
    require_free(folder, overwrite=overwrite)
    measured = _measured(load("daylight") if spectra is None else spectra, options)
    return write_report(folder, "Daylight after Judd 1964", [_published(), measured], overwrite=overwrite)


def _published() -> Chapter:
    basis = daylight.judd1964()
    xy = daylight.chromaticity(FIVE_PHASES)
    table = xy.join(daylight.multiples(xy)).set_axis(pd.Index(FIVE_PHASES, name="nominal K"))
    distributions = daylight.phase(FIVE_PHASES, wavelengths=basis.wavelengths).rename(index="{:g} K".format)
    (vectors, (top,)), (locus, (plane,)) = panels(height=4.4), panels(height=4.8)
    (phases, (spectral,)), (multiples, (thermal,)) = panels(), panels()
    plot.characteristic_vectors(ax=top)
    plot.daylight_locus(ax=plane)
    plot.spectra(distributions, ax=spectral).set_ylabel(quantity("light", 560))
    plot.scalar_multiples(ax=thermal)
    sections = [
        Section(
            "The mean and four characteristic vectors",
            f"{REDRAWN} The scale is the paper's, 1000 at 560 nm. The mean, V1 and V2 are the CIE's S0, S1 and S2; "
            "V3 and V4 rest on a single transcription, by D. Garside.",
            ("vectors", vectors),
        ),
        Section(
            "The daylight locus",
            f"{REDRAWN} The locus is y = 2.870x − 3.000x² − 0.275, a little to the green side of the Planckian "
            "locus. Grey lines join points of one correlated colour temperature.",
            ("locus", locus),
        ),
        Section(
            "Five phases of daylight",
            f"{REDRAWN} Each is the mean plus M1 times V1 plus M2 times V2. Temperatures are nominal. The values "
            "follow the CIE's formulae; the paper's own multiples may differ by about 0.01.",
            ("phases", phases),
            table,
        ),
        Section("Scalar multiples", "Computed from the published formulae.", ("multiples", multiples)),
        Section("Source", facts={"citation": str(basis.provenance.citation)}),
    ]
    along = daylight.chromaticity(np.arange(RANGE[0], RANGE[1] + 1, 100))
    files: dict[str, Any] = {
        "vectors.csv": (10 * pd.concat([basis.mean, basis.vectors.T.add_prefix("V")], axis=1)).round(6),
        "phases.csv": table,
        "distributions.csv": distributions.T.round(6),
        "multiples.csv": along.join(daylight.multiples(along)),
        "judd1964.h5": basis,
    }
    answer = "Judd, MacAdam and Wyszecki reduced 622 spectra of daylight to a mean and four vectors."
    return Chapter("The published model", answer, sections, files)


def _measured(spectra: pd.DataFrame, options: dict[str, Any]) -> Chapter:
    source, judd = as_source(spectra), daylight.judd1964()
    name = source.attrs.get("source", "the data")
    shared = judd.wavelengths[within(judd.wavelengths, source.grid[0], source.grid[-1])]
    if not shared.size:
        raise SpectraError(f"The spectra span {describe(source.grid)}, outside the paper's 330–700 nm.")
    model = daylight.fit_model(spectra, **{"wavelength_range": (shared[0], shared[-1]), **options})
    basis, grid = model.basis, model.basis.wavelengths
    stand_in = (
        f"The {basis.provenance.n_samples:,} spectra of {name} stand in for the 622 of the paper, which are lost."
    )
    overlap = ""
    if grid.size < judd.wavelengths.size:
        overlap = f" Only the overlap with the paper's 330–700 nm is used: {describe(grid)}."
        note(overlap.strip())

    prepared = pd.DataFrame(source.rows(Preparation(source.grid, grid, 560.0)), source.names, grid).dropna()
    found = daylight.cct(prepared)
    scatter, (plane,) = panels(height=4.8)
    plot.daylight_locus(found, model=model, ax=plane)
    alike = cosines(basis, judd)
    angles = ", ".join(f"{angle:.1f}°" for angle in principal_angles(basis.truncate(3), judd.truncate(3)))
    sections = [
        Section("Measured chromaticities", stand_in + overlap, ("measured_locus", scatter), facts=model.summary()),
        Section(
            "Each phase over the nearest measured spectrum",
            f"{stand_in} Nearest is in chromaticity. The fitted phase comes from this set's own vectors and locus.",
            ("measured_phases", _nearest(prepared, found, model)),
        ),
        Section(
            "This set's vectors beside Judd's",
            f"{stand_in} Signs are turned to agree. The spaces of the first three vectors meet at {angles}. The table "
            "gives the cosine of each of this set's vectors, as saved, with each of Judd's.",
            ("measured_vectors", _beside(model, np.diag(alike), name)),
            alike.add_prefix("Judd V"),
        ),
        Section("Settings and citations", facts=basis.summary()),
    ]
    formulae = pd.DataFrame(np.hstack([model.formulae, FORMULAE]), pd.Index(["D", "M1*D", "M2*D"], name="formula"))
    files: dict[str, Any] = {
        "measured_vectors.csv": pd.concat([basis.mean, basis.vectors.T.add_prefix("V")], axis=1),
        "measured_chromaticities.csv": found,
        "formulae.csv": formulae.set_axis([f"{who} {term}" for who in ("fitted", "1964") for term in "1xy"], axis=1),
        "cosines.csv": alike.add_prefix("Judd V"),
        "model.h5": model,
    }
    answer = (
        f"In {name}, {basis.n_components} vectors explain {100 * basis.variance_ratio.sum():.2f} % of the variance, "
        f"and the first has a cosine of {abs(alike.to_numpy()[0, 0]):.2f} with Judd's."
    )
    return Chapter(f"Measured daylight: {name}", answer, sections, files, tuple(source.attrs.get("files", ())))


def _nearest(prepared: pd.DataFrame, found: pd.DataFrame, model: daylight.DaylightModel) -> Any:
    figure, grid = panels(3, 2, height=2.7, sharey=True)
    wavelengths = model.basis.wavelengths
    standard = daylight.phase(FIVE_PHASES)
    for kelvin, xy, ax in zip(FIVE_PHASES, daylight.chromaticity(FIVE_PHASES).to_numpy(), grid, strict=False):
        row = int(np.nanargmin(np.square(found[["x", "y"]].to_numpy() - xy).sum(axis=1)))
        axes(ax, WAVELENGTH, quantity("light", 560) if ax in grid[::3] else "")
        ax.plot(wavelengths, prepared.iloc[row], color=INK, linewidth=1, label="nearest measured")
        ax.plot(
            standard.loc[kelvin].loc[wavelengths[0] : wavelengths[-1]], color=VERMILION, ls="--", label="1964 phase"
        )
        if model.cct_range[0] <= kelvin <= model.cct_range[1]:
            ax.plot(model.phase(kelvin).iloc[0], color=GREEN, linestyle=":", label="fitted phase")
        ax.set_title(f"{kelvin} K; measured {found['cct'].iloc[row]:.0f} K", loc="left", fontsize="medium")
    grid[-1].axis("off")
    lines = {line.get_label(): line for ax in grid for line in ax.lines}
    legend(grid[-1], handles=lines.values(), loc="center")
    return figure


def _beside(model: daylight.DaylightModel, agreement: Any, name: str) -> Any:
    figure, grid = panels(2, 2, height=2.7)
    judd, own = daylight.judd1964().vectors, model.basis.vectors
    for number, cosine, ax in zip(judd.index, agreement, grid, strict=False):
        axes(ax, WAVELENGTH, f"V{number} (mean 100 at 560 nm)").axhline(0, color=GREY, linewidth=0.6)
        ax.plot(judd.loc[number], color=INK, linestyle="--", label="Judd 1964")
        ax.plot(np.copysign(1, cosine) * own.loc[number], color=BLUE, label=literal(name, 30))
    legend(grid[0])
    return figure
