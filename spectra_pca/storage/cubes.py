"""Writing a cube, line by line."""

from pathlib import Path

import numpy as np

from ..core import hdf5
from ..core.cube import Cube, Lazy
from ..core.files import PathLike, atomic
from ..core.grid import Array
from ..core.messages import SpectraError


def save_cube(cube: Cube, path: PathLike, *, overwrite: bool) -> None:
    """Write HDF5, or an ENVI header with its ``.img``. Masked pixels are NaN."""
    rows, columns, bands = cube.values.shape
    dtype = np.dtype("<f8" if cube.values.dtype.itemsize > 4 else "<f4")

    def lines(some: slice) -> Array:
        return np.where(cube.mask[some, :, None], np.asarray(cube.values[some]), np.nan).astype(dtype)

    inputs, suffix = tuple(cube.attrs.get("files", ())), Path(path).suffix.lower()
    if suffix in (".h5", ".hdf5"):
        arrays = {
            "wavelength": (("wavelength",), cube.wavelengths),
            "spectra": (("row", "column", "wavelength"), Lazy(lines, cube.values.shape, dtype)),
        }
        attrs = {"content": "spectra", "kind": cube.attrs.get("kind")}
        hdf5.write(path, hdf5.Record(attrs, arrays, inputs), overwrite=overwrite)
    elif suffix == ".hdr":
        fields = {"samples": columns, "lines": rows, "bands": bands, "header offset": 0, "file type": "ENVI Standard"}
        fields |= {"data type": 4 if dtype.itemsize == 4 else 5, "interleave": "bip", "byte order": 0}
        fields |= {
            "wavelength units": "Nanometers",
            "wavelength": f"{{{', '.join(map(repr, cube.wavelengths.tolist()))}}}",
        }
        with (
            atomic(path, overwrite=overwrite, inputs=inputs) as header,
            atomic(Path(path).with_suffix(".img"), overwrite=overwrite, inputs=inputs) as data,
            data.open("wb") as file,
        ):
            file.writelines(lines(slice(row, row + 1)).tobytes() for row in range(rows))
            header.write_text("ENVI\n" + "".join(f"{key} = {value}\n" for key, value in fields.items()), "ascii")
    else:
        raise SpectraError(f"A cube is written as .h5, or as .hdr for ENVI, not as {path}.")
