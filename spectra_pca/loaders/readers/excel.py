"""Workbooks, through the same table logic as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from ...core.messages import SpectraError, listing, quiet_imports
from ..request import Choices, File, require_bytes, require_values
from ..table import Table
from ..tabular.cells import Cells, decimal_marks
from ..tabular.layout import NoTableError, find_table

WORKBOOK = rb"PK\x03\x04|\xd0\xcf\x11\xe0"


def sheets(file: File, choices: Choices) -> Iterator[tuple[str, Cells]]:
    """Yield the name and cells of the sheet that was asked for, or else of each."""
    with quiet_imports():
        from python_calamine import CalamineWorkbook

    if file.head.startswith(b"PK"):
        _require_modest(file)
    book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
    names, wanted = book.sheet_names, choices.sheet
    if wanted is not None:
        by_place = {str(place): name for place, name in enumerate(names)} if isinstance(wanted, int) else {}
        name = (by_place or {name.casefold(): name for name in names}).get(str(wanted).casefold())
        if name is None:
            raise SpectraError(f"There is no sheet {wanted!r}. Choose from {listing(names)}.")
        names = [name]

    for name in names:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        yield name, Cells.of(rows, decimal_marks(chain.from_iterable(rows[:200]), choices.decimal))


def read_workbook(file: File, choices: Choices) -> Table:
    """Read the sheet that was asked for, or else the only one that holds spectra."""
    found: dict[str, Table | SpectraError] = {}
    for name, cells in sheets(file, choices):
        try:
            found[name] = find_table(cells, choices)
        except SpectraError as error:
            found[name] = error
    likely = [name for name, one in found.items() if not isinstance(one, NoTableError)] or list(found)[:1]
    if len(likely) > 1:
        raise SpectraError(f"Several sheets hold spectra. Pass sheet= (--sheet), one of {listing(likely)}.")
    table = found[likely[0]]
    if isinstance(table, SpectraError):
        raise SpectraError(f"Sheet {likely[0]!r}: {table}")
    return replace(table, attrs={"layout": f"sheet {likely[0]!r}; {table.attrs['layout']}"})


def _require_modest(file: File) -> None:
    """Check what the workbook unpacks to, and the area of each sheet, which is allocated whole."""
    with zipfile.ZipFile(file.path) as archive:
        require_bytes(sum(member.file_size for member in archive.infolist()))
        if not any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist()):
            raise SpectraError("This is a zip archive but no workbook. Unpack it, and load what it holds.")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                sheet = archive.read(name)
                rows = max(map(int, re.findall(rb'row [^>]*?r="(\d+)"', sheet)), default=0)
                far = rows > 4000 and re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', sheet)
                last = max(set(far or [b"Z"]), key=lambda letters: (len(letters), letters))
                require_values(8 * rows * sum((letter - 64) * 26**power for power, letter in enumerate(last[::-1])))
