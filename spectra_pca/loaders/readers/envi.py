"""ENVI spectral libraries and cubes: a text header beside raw numbers."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ...core.messages import SpectraError, require_choice
from ..request import Choices, File, decoded
from ..table import Table
from ..tabular.axis import unit_in

_TYPES = {"1": "u1", "2": "i2", "3": "i4", "4": "f4", "5": "f8", "12": "u2", "13": "u4", "14": "i8", "15": "u8"}
_ORDERS = {
    "bsq": ("bands", "lines", "samples"),
    "bil": ("lines", "bands", "samples"),
    "bip": ("lines", "samples", "bands"),
}
_SUFFIXES = ("", ".sli", ".img", ".raw", ".dat", ".bil", ".bip", ".bsq", ".bin", ".lib", ".hyspex")


def header_for(file: File) -> File | None:
    """Return the header that describes a file of raw numbers, if one lies beside it."""
    if file.path.suffix.lower() not in _SUFFIXES:
        return None
    beside = (Path(f"{stem}.{hdr}") for stem in (file.path, file.path.with_suffix("")) for hdr in ("hdr", "HDR"))
    return next((File(path) for path in beside if path.is_file() and b"ENVI" in File(path).head[:8]), None)


def _data_for(header: Path) -> Path:
    beside = (Path(f"{header.with_suffix('')}{case(one)}") for one in _SUFFIXES for case in (str.lower, str.upper))
    data = next((path for path in beside if path.is_file() and path != header), None)
    if data is None:
        raise SpectraError("This ENVI header has no data file of the same name beside it. Keep the two together.")
    return data


def read_envi(file: File, choices: Choices, data: Path | None = None) -> Table:
    """Map the numbers without reading them: (spectra, bands) for a library, and (lines, samples, bands) for a cube."""
    fields = re.findall(
        r"^[ \t]*([^=;\n]+?)[ \t]*=[ \t]*(\{[^}]*\}|.*)", decoded(file.data, choices.encoding), re.MULTILINE
    )
    header = {key.lower(): value.strip("{} \n\t") for key, value in fields}
    if absent := [key for key in ("samples", "lines", "bands", "data type") if key not in header]:
        raise SpectraError(f"The ENVI header lacks {absent[0]!r}. It may be truncated.")

    def listed(key: str, kind: Any = float) -> Any:
        return np.array([one.strip() for one in header[key].split(",") if one.strip()], kind) if key in header else None

    interleave, data = header.get("interleave", "bsq").lower(), data or _data_for(file.path)
    require_choice("ENVI data type", header["data type"], _TYPES)
    require_choice("interleave", interleave, _ORDERS)
    dtype = np.dtype(("<", ">")[int(header.get("byte order", 0))] + _TYPES[header["data type"]])
    order, offset = _ORDERS[interleave], int(header.get("header offset", 0))
    shape = tuple(int(header[axis]) for axis in order)
    needed, size = offset + dtype.itemsize * shape[0] * shape[1] * shape[2], data.stat().st_size
    if not needed <= size < needed + max(needed // 100, 4096):
        raise SpectraError(
            f"The header describes {needed:,} bytes, and {data.name} has {size:,}. One of them is wrong."
        )
    values = np.memmap(data, dtype, "r", offset, shape).transpose([order.index(axis) for axis in _ORDERS["bip"]])
    library = "library" in header.get("file type", "").lower()
    names, good, units = listed("spectra names", object), listed("bbl"), header.get("wavelength units", "")
    if re.search("wavenumber|hz|index", units, re.IGNORECASE):
        raise SpectraError(f"Its bands are in {units}, not wavelengths. Convert the header.")
    return Table(
        values[..., 0] if library else values,
        listed("wavelength"),
        names if library and names is not None and len(names) == len(values) else None,
        unit=unit_in(units),
        scale=float(header.get("reflectance scale factor", 0)) or None,
        missing=float(dtype.type(float(header["data ignore value"]))) if "data ignore value" in header else None,
        bad_bands=None if good is None else good == 0,
        attrs={"files": (str(file.path.resolve()), str(data.resolve()))},
    )
