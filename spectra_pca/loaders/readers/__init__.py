"""One small reader a format, chosen by what the file holds. A reader only finds the table."""

import re
from collections.abc import Callable
from dataclasses import replace

from ...core.messages import SpectraError
from ..photos import PHOTO
from ..request import Choices, File, decoded
from ..table import Table
from ..tabular.delimited import read_delimited
from . import arrays, cgats, envi, excel, instruments, markup

# Name, pattern for the first bytes, reader
BINARY: list[tuple[str, bytes, Callable[[File, Choices], Table]]] = [
    ("MATLAB", rb"MATLAB \d\.\d MAT", arrays.read_matlab),
    ("NumPy", rb"\x93NUMPY|PK\x03\x04.{26}[^\0]*?\.npy", arrays.read_numpy),
    ("HDF5", rb"(.{512})?\x89HDF\r\n", arrays.read_hdf5),
    ("Excel", excel.WORKBOOK, excel.read_workbook),
    ("ENVI", rb"(\xef\xbb\xbf)?ENVI\s*[\r\n]", envi.read_envi),
]
# Name, pattern for any line near the top, reader
TEXT: list[tuple[str, str, Callable[[str, Choices], Table]]] = [
    ("IES TM-27", r"<(\w+:)?IESTM27", markup.read_spdx),
    ("CxF3", r"<(\w+:)?CxF\b", markup.read_cxf),
    (
        "CGATS",
        r"^[ \t]*(BEGIN_DATA_FORMAT|KEYWORD[ \t]+\")|\A(CGATS|ISO28178|CTI\d|CCSS|SPECT)[.\d]*\s*$",
        cgats.read_cgats,
    ),
    ("Ocean", r"^>{4,}", instruments.read_ocean),
    (
        "Avantes",
        r"^Wave +[;\t].*\n\[nm\]|^\[nm\] *([;\t] *\[counts\] *){2,}[;\t] *\[(?!counts)",
        instruments.read_avantes,
    ),
    ("light meter", r"^Model Name\t|^\"?Spectral Data \d+ ?\[nm\]", instruments.read_meter),
    ("ECOSTRESS", r"^X Units ?:.*\n+Y Units ?:", instruments.read_ecostress),
]
# These hold rows of numbers too, and would be half read as a table.
FOREIGN = {
    "JCAMP-DX": r"^##(JCAMP|XYDATA|XYPOINTS)",
    "JSON": r'\A\s*(\{\s*"|\[\s*[\[{])',
    "XML or HTML of an unknown kind": r"\A\s*<(\?xml|!DOCTYPE|html)",
    "PDF": r"\A%PDF",
    "an instrument's own export with several channels": r"^/\*\*\* Spectra Vista|^Comment:.*\nVersion:",
    "binary data of an unknown kind": r"\A(?:[^\x01-\x08\x0e-\x19]{0,200}[\x01-\x08\x0e-\x19]){4}",
}
_TOP = 1 << 13


def holds_arrays(file: File) -> bool:
    """Say whether a file is of a format that may hold a cube."""
    starts = (start for name, start, _ in BINARY if name != "Excel")
    return any(re.match(start, file.head, re.DOTALL) for start in starts) or bool(envi.header_for(file))


def read_file(file: File, choices: Choices) -> Table:
    """Read a file by its content, and record the format in the table's attrs."""
    if not file.head:
        raise SpectraError("The file is empty. Export it again.")
    for name, start, binary_reader in BINARY:
        if re.match(start, file.head, re.DOTALL):
            return _stamped(binary_reader(file, choices), name)
    if re.match(PHOTO, file.head, re.DOTALL):
        raise SpectraError("This is a photograph, which holds no spectra. Use the image command, or sp.image_pca.")
    if header := envi.header_for(file):
        return _stamped(envi.read_envi(header, choices, file.path), "ENVI")
    text = decoded(file.top, choices.encoding)
    for name, line, reader in TEXT:
        if re.search(line, text[:_TOP], re.MULTILINE):
            return _stamped(reader(decoded(file.data, choices.encoding), choices), name)
    for name, line in FOREIGN.items():
        if re.search(line, text[:_TOP], re.MULTILINE):
            raise SpectraError(f"This is {name}, which is not read. Export it as CSV, or see docs/files.md.")
    return _stamped(
        read_delimited(text, choices, file if len(file.top) < file.path.stat().st_size else None), "delimited text"
    )


def _stamped(table: Table, name: str) -> Table:
    return replace(table, attrs={**table.attrs, "format": name})
