"""Writing spectra and bases for other programs, at full precision."""

import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..basis.front import Basis
from ..core import hdf5
from ..core.cube import Cube
from ..core.files import PathLike, atomic
from ..core.frames import require_finite, spectra_frame
from ..core.grid import step_of
from ..core.messages import SpectraError, listing, note, quiet_imports
from ..core.source import as_source
from ..core.spreadsheet import defuse
from ..loaders.metadata import metadata
from .cubes import save_cube
from .text import write_csv

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_576, 16_384


def save(spectra: pd.DataFrame | Basis | Cube, path: PathLike, *, overwrite: bool = False) -> None:
    """Write spectra, or export a basis, atomically and at full precision. `load` reads each format back.

    Parameters
    ----------
    spectra : DataFrame, shape (spectra, bands), or Basis or Cube
        Names and metadata are written too. A basis becomes its mean and vectors, a row each.
    path : str or Path
        The suffix picks the format: ``.csv``, ``.xlsx``, ``.cgats`` (or ``.txt``), ``.mat`` or
        ``.h5``. In ``.mat``, spectra take ISET's layout, and a basis Psychtoolbox's ``B_`` and ``S_``.
        A cube is written as ``.h5``, or as ``.hdr`` for ENVI.
    overwrite : bool
        Whether to replace an existing file. The file that the spectra came from never is.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.save(sp.load("colorchecker"), "chart.xlsx")
    >>> sp.load("chart.xlsx").equals(sp.load("colorchecker"))
    True
    """
    if isinstance(spectra, Cube) and _WRITERS.get(Path(path).suffix.lower(), _hdf5) is _hdf5:
        save_cube(spectra, path, overwrite=overwrite)
        return
    writer = writer_for(path)
    if isinstance(spectra, Basis):
        if writer is _hdf5:
            spectra.save(path, overwrite=overwrite)
            return
        basis, spectra = spectra, _rows_of(spectra)
        writer = _psychtoolbox(basis, path) if writer is _matlab else writer
    source = as_source(spectra)

    def block(values: Any) -> Any:
        require_finite(values, source.grid, allow_missing=True)
        return values if values.dtype == np.float32 and writer is _hdf5 else values.astype(float, copy=False)

    checked = spectra_frame(source.rows(block), source.grid, source.names, source.attrs)
    try:
        metadata(checked)
    except SpectraError:
        note(f"The samples' names have changed, so {listing(checked.attrs.pop('metadata'))} cannot be written too.")
    with atomic(path, overwrite=overwrite, inputs=source.attrs.get("files", ())) as scratch:
        writer(checked, scratch)


def writer_for(path: PathLike) -> Callable[[pd.DataFrame, Path], None]:
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise SpectraError(f"Cannot tell the format of {path}. End its name with one of {listing(_WRITERS)}.")
    return _WRITERS[suffix]


def _rows_of(basis: Basis) -> pd.DataFrame:
    """Return the mean and vectors, and the weights where plain products with the vectors do not give the scores."""
    basis.require_one_space()
    parts = [basis.mean.to_frame().T] if basis.provenance.centre else []
    parts.append(basis.vectors.add_prefix("V", axis=0))
    if not np.allclose(basis.model.weights, basis.model.vectors):
        parts.append(basis.weights.add_prefix("W", axis=0))
    rows: pd.DataFrame = pd.concat(parts)
    rows.attrs = {"files": basis.to_record().inputs}
    return rows


def _labelled(spectra: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that go before the bands: the names, then the metadata."""
    about = metadata(spectra).reset_index(drop=True)
    about.insert(0, "sample", hdf5.labels(spectra.index.to_flat_index()), allow_duplicates=True)
    return about


def _wavelength(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _csv(spectra: pd.DataFrame, path: Path) -> None:
    write_csv(_labelled(spectra), list(map(_wavelength, spectra.columns.to_numpy())), spectra.to_numpy(), path)


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, one short of what a float needs."""

    def __format__(self, spec: str) -> str:
        return repr(float(self))


def _excel(spectra: pd.DataFrame, path: Path) -> None:
    with quiet_imports():
        from xlsxwriter import Workbook
    about = _labelled(spectra)
    if len(spectra) >= _EXCEL_ROWS or about.shape[1] + spectra.shape[1] > _EXCEL_COLUMNS:
        raise SpectraError(f"A sheet holds {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns. Use CSV or HDF5.")
    rows = zip(about.itertuples(index=False, name=None), spectra.to_numpy(), strict=True)
    with Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet("spectra")
        sheet.freeze_panes(1, 1)
        for row, (labels, values) in enumerate(chain([(tuple(about), spectra.columns.to_numpy())], rows)):
            for column, cell in enumerate([*labels, *values.tolist()]):
                if isinstance(cell, int | float) and np.isfinite(cell):
                    sheet.write_number(row, column, _Exact(cell))
                else:
                    # Typed as text, so never a formula; the apostrophe is doubled as in CSV, for reading back.
                    text = "NaN" if cell != cell else str(cell)
                    sheet.write_string(row, column, defuse(text) if text.startswith("'") else text)


def _cgats(spectra: pd.DataFrame, path: Path) -> None:
    def quoted(cell: Any) -> str:
        if re.search(r"[\r\n\t]", str(cell)):
            raise SpectraError(f"CGATS cannot hold the line break or tab in {cell!r}. Rename it, or use CSV.")
        return '"{}"'.format(defuse(cell).replace('"', '""')) if isinstance(cell, str) else str(cell)

    about, grid = _labelled(spectra), spectra.columns.to_numpy()
    described = [str(name) if re.fullmatch(r"\w+", str(name)) else quoted(str(name)) for name in about.columns[1:]]
    fields = ["SAMPLE_NAME", *described, *(f"SPEC_{_wavelength(band)}" for band in grid)]
    keywords: dict[str, Any] = {"SPECTRA_KIND": spectra.attrs.get("kind")}
    keywords["SPECTRAL_NORM"] = 1 if keywords["SPECTRA_KIND"] else None
    if step_of(grid):
        keywords |= {"SPECTRAL_BANDS": grid.size, "SPECTRAL_START_NM": grid[0], "SPECTRAL_END_NM": grid[-1]}
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write('CGATS.17\nORIGINATOR "spectra_pca"\n')
        file.writelines(f'KEYWORD "{key}"\n{key} "{value}"\n' for key, value in keywords.items() if value)
        file.write(f"NUMBER_OF_FIELDS {len(fields)}\nBEGIN_DATA_FORMAT\n" + "\t".join(fields))
        file.write(f"\nEND_DATA_FORMAT\nNUMBER_OF_SETS {len(spectra)}\nBEGIN_DATA\n")
        for labels, values in zip(about.itertuples(index=False, name=None), spectra.to_numpy(), strict=True):
            file.write("\t".join([*map(quoted, labels), *map(repr, values.tolist())]) + "\n")
        file.write("END_DATA\n")


def _descriptions(spectra: pd.DataFrame) -> dict[str, tuple[tuple[str, ...], Any]]:
    """Return the names and the metadata, as text, in the arrays that MATLAB and HDF5 files share."""
    about = metadata(spectra)
    arrays: dict[str, Any] = {"sample": (("sample",), hdf5.labels(spectra.index.to_flat_index()))}
    if about.shape[1]:
        texts = np.column_stack([hdf5.labels(list(map(str, column))) for _, column in about.items()])
        arrays |= {"field": (("field",), hdf5.labels(about.columns)), "metadata": (("sample", "field"), texts)}
    return arrays


def _savemat(path: Path, variables: dict[str, Any]) -> None:
    with quiet_imports():
        from scipy.io import savemat
    if max(np.asarray(value).nbytes for value in variables.values()) >= 1 << 31:
        raise SpectraError("A MATLAB v5 variable holds under 2 GB. Use HDF5, which MATLAB reads too.")
    savemat(path, variables, appendmat=False, oned_as="column")


def _matlab(spectra: pd.DataFrame, path: Path) -> None:
    variables = {name: values.ravel() for name, (_, values) in _descriptions(spectra).items()}
    variables |= {key: spectra.attrs[key] for key in ("kind",) if key in spectra.attrs}
    _savemat(path, {"wavelength": spectra.columns.to_numpy(), "data": spectra.to_numpy().T, **variables})


def _psychtoolbox(basis: Basis, path: PathLike) -> Callable[[pd.DataFrame, Path], None]:
    grid, step = basis.wavelengths, step_of(basis.wavelengths)
    if step is None:
        raise SpectraError("Psychtoolbox's S needs an even grid. Use basis.resample, or export to CSV.")
    name = re.sub(r"\W", "_", Path(path).stem.removeprefix("B_"), flags=re.ASCII)[:26]
    variables = {f"B_{name}": basis.model.vectors.T, f"S_{name}": np.array([[grid[0], step, grid.size]])}
    if basis.provenance.centre:
        variables[f"mean_{name}"] = basis.model.mean
        note(f"Psychtoolbox's bases have no mean, so it is in mean_{name}. Fit with centre=False to need none.")
    return lambda _, scratch: _savemat(scratch, variables)


def _hdf5(spectra: pd.DataFrame, path: Path) -> None:
    arrays = {
        "wavelength": (("wavelength",), spectra.columns.to_numpy()),
        "spectra": (("sample", "wavelength"), spectra.to_numpy()),
    }
    attrs = {key: spectra.attrs.get(key) for key in ("kind", "units", "source", "citation")}
    hdf5.write(path, hdf5.Record({"content": "spectra", **attrs}, arrays | _descriptions(spectra)), overwrite=True)


_WRITERS = {
    ".csv": _csv,
    ".xlsx": _excel,
    ".cgats": _cgats,
    ".txt": _cgats,
    ".mat": _matlab,
    ".h5": _hdf5,
    ".hdf5": _hdf5,
}
