"""Files of named arrays: MATLAB, NumPy and HDF5."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import hdf5
from ...core.frames import KINDS
from ...core.grid import MAX_BANDS
from ...core.messages import SpectraError, listing, quiet_imports, require_choice
from ..request import Choices, File, require_values
from ..table import Table
from ..tabular.cells import Cells
from ..tabular.layout import find_table, runs_down, typed
from .mat_tags import require_sound

_GRID = re.compile(r"wave(length)?s?(_?nm)?|wls?|wvl|lambdas?|nm|bands?", re.IGNORECASE)
_NAMES = re.compile(r"(sample_?)?names|samples?|labels(_\w+)?(\.label)?", re.IGNORECASE)
_USUAL = ("data", "spectra", "reflectance", "reflectances")


def read_matlab(file: File, choices: Choices) -> Table:
    with quiet_imports():
        from pymatreader import read_mat

    if file.head.startswith(b"MATLAB 7.3"):
        with hdf5.opened(file.path) as opened:
            require_values(sum(dataset.size or 0 for dataset in _datasets(opened).values()))
    else:
        require_sound(file.path.read_bytes())
    with warnings.catch_warnings(action="ignore"):  # It warns of every class that it skips.
        variables = dict(_flattened(read_mat(str(file.path))))
    # Psychtoolbox and ISET both keep a spectrum a column.
    by_convention = "data" in variables or any(name.startswith("S_") for name in variables)
    return _from_variables(variables, choices, square="down" if by_convention else None)


def _flattened(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif not name.startswith("__"):
            yield prefix + name, value


def read_numpy(file: File, choices: Choices) -> Table:
    if not file.head.startswith(b"PK"):
        if b"'|O'" in file.head:
            raise SpectraError("It holds pickled objects, which are never loaded. Save an array of numbers.")
        return _from_variables({file.path.stem: np.load(file.path, mmap_mode="r")}, choices)
    variables = {}
    with zipfile.ZipFile(file.path) as archive, np.load(file.path) as arrays:
        require_values(sum(member.file_size for member in archive.infolist()) // 4)
        for name in arrays.files:
            with archive.open(f"{name}.npy") as member:
                pickled = b"'|O'" in member.read(128)
            variables[name] = None if pickled else arrays[name]
    return _from_variables(variables, choices)


def _datasets(opened: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    opened.visititems(lambda name, item: found.update({name: item} if hasattr(item, "dtype") else {}))
    if outside := [name for name, dataset in found.items() if dataset.external]:
        raise SpectraError(f"{listing(outside)} keeps its values in other files, which are never opened. Copy them in.")
    return found


def read_hdf5(file: File, choices: Choices) -> Table:
    """The file stays open for as long as the table's values are held."""
    opened = hdf5.opened(file.path)
    variables = _datasets(opened)
    if opened.attrs.get("format") == hdf5.FORMAT:
        attrs = hdf5.read_attrs(opened)
        if attrs["content"] != "spectra" and not choices.variable:
            raise SpectraError(
                f"It holds a saved {attrs['content']}, not spectra. Give it to info, reconstruct or recover."
            )
        table = _from_variables(variables | {"kind": attrs.get("kind")}, choices, "across")
        return replace(table, unit=1, attrs={key: attrs[key] for key in ("citation", "units") if key in attrs})
    for owner in (opened, *variables.values()):
        variables |= {key: owner.attrs[key] for key in owner.attrs if _GRID.fullmatch(key)}
    return _from_variables(variables, choices)


def _is_numeric(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "fiu" and bool(value.shape) and (value.size or 0) > 1


def _grids(variables: Mapping[str, Any]) -> dict[str, Any]:
    """Return each variable that gives wavelengths, as a list of them."""
    grids = {}
    for name, value in variables.items():
        if _is_numeric(value) and value.size == max(value.shape) <= 10 * MAX_BANDS:
            flat, last = np.asarray(value, dtype=float).ravel(), re.split("[./]", name)[-1]
            if re.fullmatch(r"S(_\w+)?", last) and flat.size == 3 and flat[2] <= 10 * MAX_BANDS:
                grids[name] = flat[0] + flat[1] * np.arange(int(flat[2]))
            elif _GRID.fullmatch(last) and flat.min() > 0 and not (flat[0] == 1 and (np.diff(flat) == 1).all()):
                grids[name] = flat
    return grids


def _from_variables(variables: Mapping[str, Any], choices: Choices, square: str | None = None) -> Table:
    """Find the spectra and their wavelengths; `square` is the orientation that the format prescribes."""
    grids = _grids(variables)
    numeric = {name: one for name, one in variables.items() if name not in grids and _is_numeric(one)}
    name = _chosen(numeric, [grid.size for grid in grids.values()], choices)
    values = numeric[name]
    fitting = {key: grid for key, grid in grids.items() if grid.size in values.shape}
    own = f"S_{name.split('_', 1)[-1]}"
    options = [fitting[own]] if own in fitting else list({grid.tobytes(): grid for grid in fitting.values()}.values())
    if len(options) > 1 and choices.wavelengths is None:
        raise SpectraError(f"{listing(fitting)} could each be the wavelengths of {name!r}. Pass wavelengths=.")
    grid = options[0] if len(options) == 1 else None
    given = grid if grid is not None else choices.wavelengths
    attrs = {"layout": f"variable {name!r}"}

    if len(values.shape) == 2 and (given is None or np.size(given) not in values.shape):
        # The wavelengths may be the matrix's own first row or column.
        cells = Cells.blank(*values.shape)
        cells.numbers[:] = values
        return replace(find_table(cells, choices), attrs=attrs)
    if len(values.shape) == 1:
        values = np.asarray(values)[None]
    elif given is not None:
        sides = (values.shape[0], values.shape[-1])
        usual = (square if len(values.shape) == 2 else "across") if sides[0] == sides[1] else None
        if runs_down(sides, np.size(given), choices.orientation or usual):
            require_values(values.size)
            values = np.moveaxis(np.asarray(values), 0, -1)

    masks = {key: one for key, one in variables.items() if getattr(one, "shape", None) == values.shape[:-1]}
    table = Table(values, grid, masks=masks, attrs=attrs, **_descriptions(variables, values.shape[0]))
    return _unpadded(table) if name.startswith("sur_") and grid is not None else table


def _chosen(numeric: Mapping[str, Any], sizes: list[int], choices: Choices) -> str:
    if choices.variable:
        require_choice("variable", choices.variable.lstrip("/"), numeric)
        return choices.variable.lstrip("/")
    sizes = sizes if choices.wavelengths is None else [np.size(choices.wavelengths)]
    names = [name for name, one in numeric.items() if set(sizes) & set(one.shape)] or list(numeric)
    # A matrix is likelier than a row beside it, such as bandwidths, and a cube than its mask.
    most = max((np.count_nonzero(np.array(numeric[name].shape) > 1) for name in names), default=0)
    usual = [name for name in names if name.casefold() in _USUAL]
    names = usual or [name for name in names if not sizes or len(numeric[name].shape) >= most]
    if not names:
        raise SpectraError("It holds no array of numbers.")
    if len(names) > 1:
        also = "" if sizes else " and wavelengths= (--wavelengths)"
        raise SpectraError(f"Pass variable= (--variable){also}, to choose among {listing(names, 20)}.")
    return names[0]


def _texts(value: Any) -> list[Any]:
    """Return labels as they are, and any other text as strings, flat."""
    flat = np.asarray(value[()] if hasattr(value, "dtype") else value, dtype=object).ravel().tolist()
    flat = [one.decode() if isinstance(one, bytes) else "" if np.size(one) == 0 else one for one in flat]
    return [one.rstrip() if isinstance(one, str) and getattr(value, "dtype", "O") != "O" else one for one in flat]


def _descriptions(variables: Mapping[str, Any], count: int) -> dict[str, Any]:
    """Return the names, metadata and kind that lie beside the spectra."""
    labelled = (one for name, one in variables.items() if _NAMES.fullmatch(name) and one is not None)
    names = next((_texts(one) for one in labelled if getattr(one, "size", None) in (None, count)), [])
    found: dict[str, Any] = {"names": names if len(names) == count else None}
    if {"metadata", "field"} <= variables.keys():
        fields, texts = _texts(variables["field"]), _texts(variables["metadata"])
        found["metadata"] = {field: typed(texts[place :: len(fields)]) for place, field in enumerate(fields)}
    kind = variables.get("kind")
    return found | ({"kind": kind, "scale": 1} if isinstance(kind, str) and kind in KINDS else {})


def _unpadded(table: Table) -> Table:
    """Psychtoolbox pads surfaces with zeros to a standard range."""
    measured = np.flatnonzero(np.asarray(table.values).any(axis=0))
    if not measured.size > 0 or measured[-1] - measured[0] + 1 == table.wavelengths.size:
        return table
    kept = slice(measured[0], measured[-1] + 1)
    grid = table.wavelengths[kept]
    note = f"The zeros outside {grid[0]:g}–{grid[-1]:g} nm are padding, and were left out."
    return replace(table, values=table.values[:, kept], wavelengths=grid, notes=(note,))
