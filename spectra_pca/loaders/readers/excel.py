"""Workbooks, through the same table logic as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from ...core.messages import SpectraError, listing, quiet_imports
from ..request import Choices, File, require_bytes, require_values
from ..table import Table
from ..tabular.cells import Cells, decimal_marks
from ..tabular.layout import NoTableError, find_table

WORKBOOK = rb"PK\x03\x04|\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Sheet:
    """A sheet's cells. Doubt over its decimal mark counts only once it is chosen, since most are merely passed over."""

    name: str
    cells: Cells
    doubt: SpectraError | None

    def require_clear(self) -> None:
        if self.doubt:
            raise SpectraError(f"Sheet {self.name!r}: {self.doubt}")


def sheets(file: File, choices: Choices) -> Iterator[Sheet]:
    """Yield the sheet that was asked for, or else each."""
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
        try:
            marks, doubt = decimal_marks(chain.from_iterable(rows[:200]), choices.decimal), None
        except SpectraError as error:
            marks, doubt = ",", error
        yield Sheet(name, Cells.of(rows, marks), doubt)


def read_workbook(file: File, choices: Choices) -> Table:
    """Read the sheet that was asked for, or else the only one that holds spectra."""
    found = [(sheet, _attempt(sheet, choices)) for sheet in sheets(file, choices)]
    likely = [(sheet, one) for sheet, one in found if not isinstance(one, NoTableError)] or found[:1]
    if len(likely) > 1:
        names = listing(sheet.name for sheet, _ in likely)
        raise SpectraError(f"Several sheets hold spectra. Pass sheet= (--sheet), one of {names}.")
    ((sheet, table),) = likely
    sheet.require_clear()
    if isinstance(table, SpectraError):
        raise SpectraError(f"Sheet {sheet.name!r}: {table}")
    return replace(table, attrs={"layout": f"sheet {sheet.name!r}; {table.attrs['layout']}"})


def _attempt(sheet: Sheet, choices: Choices) -> Table | SpectraError:
    try:
        return find_table(sheet.cells, choices)
    except SpectraError as error:
        return error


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
