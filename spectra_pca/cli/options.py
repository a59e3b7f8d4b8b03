"""Options that several commands take. Each has the name of the Python keyword that it sets."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import spectra_pca as sp


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


_SOURCE = "A data set's name (see `datasets`), or files, a folder or a pattern."
Source = Annotated[list[str], Argument(help=_SOURCE, show_default=False)]
OptionalSource = Annotated[list[str] | None, Argument(help=_SOURCE, show_default=False)]
OutputFile = Annotated[Path, Option("--output", "-o", help="The file to write.", show_default=False)]
OutputFolder = Annotated[Path, Option("--output", "-o", help="The folder to write.", show_default=False)]
Force = Annotated[bool, Option("--force", help="Replace existing outputs (never an input).")]
Count = Annotated[int | None, Option("--components", "-n", help="The number of components.")]
Target = Annotated[str | None, Option(help="Such as 'delta_e_p95<1' or 'variance>=0.99'.")]
Folds = Annotated[int | None, Option(help="Measure on held-out spectra, in this many folds.")]
Seed = Annotated[int, Option(help="For anything drawn at random.")]
AsFormat = Annotated[Format, Option("--format", help="How to print the table.")]


def option(panel: str, text: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=text, rich_help_panel=panel, show_default=False, **more)


def numbers(text: str, form: str) -> tuple[float, ...]:
    """Read numbers joined by colons; `form` shows how many."""
    try:
        values = tuple(float(part) for part in text.split(":"))
    except ValueError:
        values = ()
    if not form.split("[")[0].count(":") < len(values) <= (999 if "…" in form else form.count(":") + 1):
        raise sp.SpectraError(f"Cannot read {text!r}. Write it as {form}.")
    return values


def span(text: str | None) -> tuple[float, ...] | None:
    """Read the value of --range."""
    return numbers(text, "START:END[:STEP]") if text else None


def given(group: Any) -> dict[str, Any]:
    """Return a group's options that were set, so that Python's defaults stand for the rest."""
    return {name: value for name, value in vars(group).items() if value not in (None, [])}


def _one_or_many(source: str | list[str]) -> str | list[str]:
    return source[0] if isinstance(source, list) and len(source) == 1 else source


@dataclass(frozen=True)
class Reading:
    kind: Annotated[str | None, option("Reading", "reflectance or light; needed for colour.")] = None
    wavelengths: Annotated[str | None, option("Reading", "START:END:STEP in nm, for a file that has no grid.")] = None
    sheet: Annotated[str | None, option("Reading", "A workbook's sheet.")] = None
    variable: Annotated[str | None, option("Reading", "The array in a MATLAB, NumPy or HDF5 file.")] = None
    scale: Annotated[float | None, option("Reading", "What to divide by: 100 for percent.")] = None
    orientation: Annotated[str | None, option("Reading", "Wavelengths run across or down.")] = None
    decimal: Annotated[str | None, option("Reading", "The decimal mark, where it is ambiguous.")] = None
    encoding: Annotated[str | None, option("Reading", "Such as cp932, if not Unicode or Western.")] = None

    mask: Annotated[str | None, option("Reading", "A cube's pixels to use: a variable, an image, or none.")] = None

    def keywords(self) -> dict[str, Any]:
        from ..core.grid import even_grid

        options = given(self)
        if self.wavelengths:
            options["wavelengths"] = even_grid(*numbers(self.wavelengths, "START:END:STEP"))
        return options | ({"mask": False} if self.mask == "none" else {})

    def load(self, source: str | list[str]) -> Any:
        """Return a frame."""
        if self.mask:
            raise sp.SpectraError("--mask applies to fit, errors, report, image, reconstruct and convert.")
        return sp.load(_one_or_many(source), **self.keywords())

    def open(self, source: str | list[str], *, distributed: bool = False) -> Any:
        """Return a frame, a cube, or a stream of what is too large to load."""
        from ..loaders.streams import opened

        return opened(_one_or_many(source), distributed=distributed, **self.keywords())

    def saved(self, source: str | list[str]) -> Any:
        """Return the basis, recovery or restored cube that a name or a file stands for, or None if it holds spectra."""
        from ..core import hdf5
        from ..loaders.catalogue import entries

        source = _one_or_many(source)
        if isinstance(source, list):
            return None
        content = ("basis" if "basis" in entries()[source] else None) if source in entries() else hdf5.content(source)
        if content in (None, "spectra") or self.variable:
            return None
        return getattr(sp, {"recovery": "load_recovery", "cube scores": "restore"}.get(content or "", "load_basis"))(
            source
        )


@dataclass(frozen=True)
class Preparing:
    normalise: Annotated[str | None, option("Fitting", "A wavelength in nm (scaled to 100 there), l2 or none.")] = None
    wavelength_range: Annotated[
        str | None,
        option("Fitting", "START:END in nm, or START:END:STEP to resample.", "--wavelength-range", "--range"),
    ] = None
    missing: Annotated[str | None, option("Fitting", "For gaps: drop_bands, drop_spectra or estimate.")] = None

    def keywords(self) -> dict[str, Any]:
        options = given(self)
        if self.normalise and self.normalise.lower() not in ("l2", "none"):
            options["normalise"] = numbers(self.normalise, "a wavelength in nm, l2 or none")[0]
        elif self.normalise:
            options["normalise"] = self.normalise.lower()
        if self.wavelength_range:
            options["wavelength_range"] = span(self.wavelength_range)
        return options


@dataclass(frozen=True)
class Fitting(Preparing):
    method: Annotated[str | None, option("Fitting", "pca (the default), colorimetric, nmf or clustered.")] = None
    recipe: Annotated[str | None, option("Fitting", "A paper's choices: judd1964 or hernandez2001.")] = None
    centre: Annotated[bool | None, option("Fitting", "Subtract the mean (the default).", "--centre/--no-centre")] = None
    scaling: Annotated[str | None, option("Fitting", "unit (the default) or judd.")] = None
    n_clusters: Annotated[
        int | None, option("Methods", "Clustered: how many (8 by default).", "--n-clusters", "-k")
    ] = None
    training_lights: Annotated[
        list[str] | None, option("Methods", "Colorimetric: a light to fit for; repeat it.", "--training-lights")
    ] = None
    sensors: Annotated[str | None, option("Methods", "Colorimetric: a file of camera sensitivities.")] = None
    spectral_weight: Annotated[float | None, option("Methods", "Colorimetric: 1e-6 to 1, which is PCA.")] = None

    def keywords(self) -> dict[str, Any]:
        options = super().keywords()
        if self.training_lights:
            options["training_lights"] = [light(one) for one in self.training_lights]
        if self.sensors:
            options["sensors"] = sp.load(self.sensors)
        return options


@dataclass(frozen=True)
class Running:
    scheduler: Annotated[str | None, option("Cluster", "The address of a Dask scheduler to work on.")] = None
    workers: Annotated[int | None, option("Cluster", "Start a local Dask cluster of this many processes.", min=1)] = (
        None
    )

    @property
    def wanted(self) -> bool:
        return bool(given(self))

    @contextmanager
    def around_command(self) -> Iterator[None]:
        if not self.wanted:
            yield
            return
        from ..core.blocks import dask_library

        if self.scheduler and self.workers:
            raise sp.SpectraError("Give --scheduler or --workers, not both.")
        dask_library()
        from distributed import Client

        local = {
            "n_workers": self.workers,
            "threads_per_worker": 1,
            "host": "127.0.0.1",
            "dashboard_address": "127.0.0.1:0",
        }
        with Client(self.scheduler, timeout=10) if self.scheduler else Client(**local):
            yield


def light(text: str) -> Any:
    """Return an illuminant's name, or the spectra in the file of that name."""
    return sp.load(Path(text), kind="light") if Path(text).is_file() else text


@dataclass(frozen=True)
class Colour:
    illuminant: Annotated[
        list[str] | None,
        option("Colour", "A name (D65 by default) or a file. Repeat it for the worst under several."),
    ] = None
    observer: Annotated[str | None, option("Colour", "2 (CIE 1931, the default) or 10 (CIE 1964).")] = None

    def keywords(self) -> dict[str, Any]:
        return {
            "illuminant": [light(one) for one in self.illuminant or ()] or None,
            "observer": self.observer,
        }
