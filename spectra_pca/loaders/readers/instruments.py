"""Text from instruments and libraries. Each reader cuts out the part that is the spectrum."""

import re
from dataclasses import replace

import numpy as np

from ...core.messages import SpectraError, listing
from ..request import Choices
from ..table import Table
from ..tabular.axis import unit_in
from ..tabular.delimited import read_delimited

_METER_LINE = re.compile(r'^"?(?:Spectral Data )?(\d+) ?\[?nm.*\n?', re.MULTILINE)


def _only(table: Table, row: int) -> Table:
    return replace(table, values=table.values[[row]], names=None, metadata={})


def read_ocean(text: str, choices: Choices) -> Table:
    """SpectraSuite, Jaz and OceanView. Only the arrows of their markers are the same in every language."""
    preamble, body, *after = re.split(r"^>{4,}.*\n?", text, flags=re.MULTILINE)
    table = read_delimited(body, choices)
    # The declared count is often wrong, so it only counts against a file that also lacks its end marker.
    declared = re.search(r"(\d+)\s*\Z", preamble)
    if "++++" in preamble and not after and declared and table.values.shape[1] < int(declared[1]):
        raise SpectraError("The data stops before its end marker. The file is truncated: export it again.")
    if "P" in (table.names or ()):
        return _only(table, table.names.index("P"))
    if len(table.values) > 1 and "down" in table.attrs["layout"]:
        raise SpectraError(f"There is no processed column P among {listing(table.names or ())}. Export it with one.")
    return table


def read_avantes(text: str, choices: Choices) -> Table:
    """AvaSoft, whose last column is the result, after any sample, dark and reference counts."""
    units = re.search(r"^\[nm\].*", text, re.MULTILINE)
    assert units
    table = read_delimited(text[units.start() :], replace(choices, orientation="down"))
    if re.search(r"[;\t]\s*(dark|ref|reference)\s*\Z", text[: units.start()], re.IGNORECASE):
        raise SpectraError("It holds raw counts with dark and reference, and no processed column. Export it with one.")
    return replace(_only(table, -1), scale=100 if "%" in units[0].rsplit("[", 1)[1] else None)


def read_meter(text: str, choices: Choices) -> Table:
    """Sekonic, UPRtek and LI-COR. Of several blocks, the first of the finest is the spectrum."""
    lines = list(_METER_LINE.finditer(text))
    if not lines:
        return read_delimited(text, choices)
    grid = np.array([int(line[1]) for line in lines])
    blocks = np.split(np.arange(grid.size), np.flatnonzero(np.diff(grid) <= 0) + 1)
    if len({grid[block[-1]] for block in blocks}) > 1:
        raise SpectraError(f"The last block stops at {grid[-1]} nm. The file is truncated: export it again.")
    body = "".join(lines[index][0] for index in max(blocks, key=len))
    return replace(read_delimited(body, replace(choices, orientation="down")), kind="light")


def read_ecostress(text: str, choices: Choices) -> Table:
    """The ECOSTRESS and ASTER spectral libraries."""
    fields = list(re.finditer(r"^([A-Za-z][\w .]*):[ \t]*(.*)", text, re.MULTILINE))
    about = {field[1].strip(): field[2].strip() for field in fields}
    if re.search(r"wave ?number", about["X Units"], re.IGNORECASE):
        raise SpectraError("Its axis is in wavenumbers. Convert it to wavelengths.")
    table = read_delimited("wavelength\n" + text[fields[-1].end() :], replace(choices, orientation="down"))
    declared = about.get("Number of X Values", "")
    if declared.isdigit() and int(declared) > table.values.shape[1]:
        raise SpectraError(f"It declares {declared} values and holds {table.values.shape[1]}. It may be truncated.")
    return replace(
        table,
        names=[about["Name"]] if "Name" in about and len(table.values) == 1 else None,
        metadata={key: [about[key]] * len(table.values) for key in ("Type", "Class", "Sample No.") if key in about},
        unit=unit_in(about["X Units"]),
        scale=100 if re.search("percent|%", about["Y Units"], re.IGNORECASE) else None,
    )
