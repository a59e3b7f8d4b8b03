"""Bases from files and from the catalogue."""

from dataclasses import replace

import numpy as np

from ..core import hdf5
from ..core.files import PathLike, reading, resolved
from ..core.grid import as_grid
from ..core.messages import SpectraError, listing
from ..loaders import catalogue
from .clustered import ClusteredModel
from .front import Basis
from .model import GivenModel, Model
from .nmf import NonNegativeModel
from .preparation import as_normalise
from .provenance import Provenance

_MODELS: dict[str, type[Model]] = {
    "published": GivenModel,
    "resampled": GivenModel,
    "nmf": NonNegativeModel,
    "clustered": ClusteredModel,
}


def load_basis(path: PathLike) -> Basis:
    """Read what `Basis.save` wrote, or a published basis by its name in `datasets`.

    Any stored scores are in the result's ``scores``.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.fit(sp.load("colorchecker"), 4).save("chips.h5")
    >>> sp.load_basis("chips.h5").n_components, sp.load_basis("cie").n_components
    (4, 2)
    """
    published = [name for name, entry in catalogue.entries().items() if "basis" in entry]
    if isinstance(path, str) and path in published:
        return _published(catalogue.entries()[path])
    if not resolved(path).exists():
        raise SpectraError(f"{path} is neither a file nor a published basis: {listing(published)}.")
    return from_record(hdf5.read(path), path)


def as_basis(basis: Basis | PathLike) -> Basis:
    return basis if isinstance(basis, Basis) else load_basis(basis)


def from_record(record: hdf5.Record, path: PathLike) -> Basis:
    """Undo `Basis.to_record`."""
    with reading(path, "a basis"):
        if "vectors" not in record.arrays:
            raise SpectraError(f"This file holds {record.attrs.get('content')} and no vectors. Give a saved basis.")
        about = Provenance.from_attrs(record.attrs)
        kind = _MODELS.get(about.method, Model)
        basis = Basis(kind(as_grid(record["wavelength"]), **{name: record[name] for name in kind.axes}), about)
        if "scores" not in record.arrays:
            return basis
        scores = np.column_stack([record[name] for name in ("scores", "sample_cluster") if name in record.arrays])
        return replace(basis, _scores=basis.labelled(scores, record["sample"]))


def _published(entry: catalogue.Entry) -> Basis:
    table, choices = catalogue.load_entry(entry), entry["basis"]
    grid, rows = as_grid(table.columns), table.to_numpy()
    mean, vectors = (rows[0], rows[1:]) if choices["centre"] else (np.zeros(grid.size), rows)
    # By its definition, a characteristic vector's sum of squares is its eigenvalue.
    variance = np.square(vectors).sum(axis=1) if choices["scaling"] == "judd" else None
    about = Provenance(
        "published",
        **choices | {"normalise": as_normalise(choices["normalise"])},
        kind=entry["kind"],
        source=entry["name"],
        citation=entry["citation"],
    )
    return Basis(GivenModel.of(grid, mean, vectors, variance), about, _inputs=table.attrs.get("files", ()))
