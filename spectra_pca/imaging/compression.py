"""A cube kept as a basis and each pixel's scores."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..basis.applying import preparation_for, whole
from ..basis.front import Basis
from ..basis.loading import as_basis, from_record
from ..colorimetry.viewing import viewing
from ..core import hdf5
from ..core.cube import Cube, Lazy
from ..core.files import PathLike, reading, require_writable, resolved
from ..core.grid import Array
from ..reconstruction.measures import direct_errors, measure_names


def compress(cube: Cube, basis: Basis | str, path: PathLike, *, overwrite: bool = False) -> dict[str, float]:
    """Save a cube as a basis and float32 scores. `restore` rebuilds it, and `load_basis` reads the basis.

    Returns
    -------
    dict
        ``size_ratio``, the cube's own bytes over the file's; and the mean and worst ``rmse`` of what
        is restored, in the cube's units, with ``delta_e`` (D65, 2°) where colour applies. The file
        holds the errors too.

    Examples
    --------
    >>> import numpy as np, spectra_pca as sp
    >>> chips = sp.load("cie2017")
    >>> cube = sp.Cube(np.tile(chips, (50, 1, 1)), chips.columns)
    >>> sp.compress(cube, sp.fit(cube, 6), "small.h5")["size_ratio"] > 20
    True
    """
    basis, source = as_basis(basis), cube.as_source()
    model, prepare = basis.model, preparation_for(source, basis.model, basis.provenance)
    record = replace(basis, _scores=None).to_record()
    inputs = (*record.inputs, *cube.attrs.get("files", ()))
    require_writable(path, overwrite=overwrite, inputs=inputs)
    view = viewing(
        basis.wavelengths, cube.attrs.get("kind") if cube.attrs.get("kind") == "reflectance" else None, None, None
    )
    names = [name for name in measure_names(view) if name != "gfc"]

    def block(values: Array) -> Array:
        prepared, units = whole(values, prepare, model)
        levels = np.ones((len(values), 1)) if units is None else units
        kept = np.column_stack([model.encode(prepared), levels]).astype(np.float32)
        errors = direct_errors(prepared * levels, model.decode(kept[:, :-1]) * kept[:, -1:], None, prepare.widths, view)
        return np.column_stack([kept, np.delete(errors, 1, axis=0).T]).astype(np.float32)

    table, count = source.rows(block), len(basis.columns)
    figures = {
        f"{name}_{label}": float(summarise(errors.astype(float)))
        for name, errors in zip(names, table[:, count + 1 :].T, strict=True)
        for label, summarise in (("mean", np.mean), ("max", np.max))
    }
    arrays: dict[str, Any] = {
        "pixel_scores": (("row", "column", "component"), cube.image(table[:, : basis.n_components]))
    }
    if count > basis.n_components:
        arrays["pixel_cluster"] = (("row", "column"), cube.image(table[:, count - 1]))
    if basis.provenance.normalise:
        arrays["pixel_level"] = (("row", "column"), cube.image(table[:, count]))
    extra = hdf5.Record({"content": "cube scores", "kind": cube.attrs.get("kind"), **figures}, arrays, inputs)
    hdf5.write(path, record | extra, overwrite=overwrite)
    own_bytes = np.prod(cube.values.shape) * cube.attrs.get("item_size", cube.values.dtype.itemsize)
    return {"size_ratio": float(own_bytes / resolved(path).stat().st_size), **figures}


def restore(path: PathLike) -> Cube:
    """Open what `compress` wrote. Pixels are rebuilt as they are read; ``np.asarray(cube.values)`` rebuilds all.

    Examples
    --------
    >>> import numpy as np, spectra_pca as sp
    >>> chart = sp.load("colorchecker")
    >>> cube = sp.Cube(chart.to_numpy().reshape(4, 6, 81), chart.columns)
    >>> _ = sp.compress(cube, sp.fit(cube, 23), "chart.h5")
    >>> np.allclose(sp.restore("chart.h5").values, cube.values, atol=1e-6)
    True
    """
    record = hdf5.read(path, "cube scores")
    with reading(path, "a cube's scores"):
        basis = from_record(record, path)
        scores = np.dstack([record[name] for name in ("pixel_scores", "pixel_cluster") if name in record.arrays])
        levels = record["pixel_level"] if "pixel_level" in record.arrays else np.ones(scores.shape[:2], np.float32)
    model, bands = basis.model, basis.wavelengths.size

    def lines(rows: slice) -> Array:
        rebuilt = model.decode(scores[rows].reshape(-1, scores.shape[2])).reshape(-1, scores.shape[1], bands)
        return np.multiply(rebuilt, levels[rows, :, None], dtype=np.float32)

    errors = ", ".join(f"{key} {value:.3g}" for key, value in record.attrs.items() if key.startswith(("rmse", "delta")))
    attrs = {"kind": basis.provenance.kind, "source": resolved(path).name, "files": (str(resolved(path)),)}
    attrs |= {"format": f"{basis.n_components} scores a pixel; {errors}"}
    values = Lazy(lines, (*scores.shape[:2], bands), np.dtype(np.float32))
    return Cube(values, basis.wavelengths, ~np.isnan(scores[..., 0]), {key: one for key, one in attrs.items() if one})
