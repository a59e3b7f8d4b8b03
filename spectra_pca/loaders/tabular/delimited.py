"""Splitting delimited text into cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from ...core.messages import SpectraError, quiet_imports
from ..request import Choices
from ..table import Table
from .axis import HEADING, LABEL
from .cells import KEPT_COLUMNS, KEPT_ROWS, MISSING, Cells, decimal_marks, number
from .layout import find_table

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_COMMENT = re.compile(r"\s*(#+|%|//)(?=\s|$)")
_LINE = re.compile(r".*\n|.+")
_SAMPLE_LINES = 200
_ARROW_FROM = 30_000  # characters


def read_delimited(text: str, choices: Choices) -> Table:
    """Find the spectra in delimited text."""
    head = [line[:600] for line in islice(_lines(text), _SAMPLE_LINES) if line.strip() and not _COMMENT.match(line)]
    sample = head[:: max(len(head) // 24, 1)]
    separator = _separator(sample)
    # A long line was cut short, perhaps within its last cell.
    split = [cell for line in head for cell in _split(line, separator)[: None if len(line) < 600 else -1]]
    if separator == "," and "." not in "".join(sample) and sum(bool(re.fullmatch(r"0\d+", c)) for c in split) > 2:
        raise SpectraError("Commas seem to mark decimals as well as fields. Save it with semicolons or tabs.")
    marks = decimal_marks(split, choices.decimal, comma_likely=separator == ";")
    table = find_table(_cells(text, separator, marks), choices)
    table.attrs["layout"] += f"; {_SEPARATORS[separator]}" + ("; decimal comma" if "," in marks else "")
    return table


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text))


def _rows(lines: Iterable[str], separator: str) -> Any:
    if separator == " ":
        # A unit in brackets belongs to the word before it.
        lines = (re.sub(r"(?<=\w) (?=[(\[])", "\xa0", line.replace("\t", " ").strip()) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _split(line: str, separator: str) -> list[str]:
    return next(_rows([line], separator), [])


def _separator(sample: list[str]) -> str:
    """Return the first separator that frees about as many numbers as any."""

    def freed(separator: str) -> int:
        cells = (cell.strip() for line in sample for cell in _split(line, separator))
        return sum(number(cell, ".,") is not None or bool(re.fullmatch(r"\d+nm", cell)) for cell in cells if cell)

    counts = {one: freed(one) for one in _SEPARATORS if one == " " or any(one in line for line in sample)}
    return next(one for one, count in counts.items() if count >= 0.75 * max(counts.values()))


def _cells(text: str, separator: str, marks: str) -> Cells:
    reader = _rows(_uncommented(_lines(text), separator), separator)
    top: list[list[str]] = []
    for row in reader:
        top.append(row)
        # Wide lines are slow to take cell by cell, and their header comes early.
        if len(top) >= KEPT_ROWS or sum(map(len, top)) > 1500 + 4 * len(row):
            break
    _align_header(top, text)
    start = sum(map(len, islice(_lines(text), reader.line_num)))
    cells = _with_arrow(top, text, start, separator, marks) if len(text) - start > _ARROW_FROM else None
    if cells is None:
        rest = list(reader)
        cells = Cells.blank(len(top) + len(rest), max(map(len, chain(top, rest)), default=0))
        cells.fill(chain(top, rest), marks)
    return cells


def _uncommented(lines: Iterator[str], separator: str) -> Iterator[str]:
    """Blank out comments, but for one just above the table that is its header, as NumPy writes it."""
    above = []
    for line in lines:
        above.append(line)
        if line.strip() and not line.lstrip().startswith("#") and not _COMMENT.match(line):
            break
    *comments, first = above or [""]
    bare = comments[-1].lstrip().lstrip("#%/").lstrip(" ") if comments else ""
    cells, below = (_split(line, separator) for line in (bare, first))
    values = [number(cell.strip(), ".,") for cell in cells]
    commented_data = None not in values and not all(value and value >= 100 for value in values)
    yield from ["\n"] * (len(comments) - 1)
    yield from [bare if len(cells) == len(below) and not commented_data else "\n"] * bool(comments)
    yield first
    yield from ("\n" if _COMMENT.match(line) else line for line in lines)


def _align_header(rows: list[list[str]], text: str) -> None:
    """R leaves out the header's cell above the row names."""
    if len(rows) > 1 and len(rows[0]) > 1 and all(len(row) == len(rows[0]) + 1 and row[-1] for row in rows[1:]):
        first, last = rows[0][0], rows[0][-1]
        if LABEL.fullmatch(first) or re.match(r'.*\n"1"', text) or not (HEADING.match(first) or LABEL.fullmatch(last)):
            rows[0].insert(0, "")


def _with_arrow(top: list[list[str]], text: str, start: int, separator: str, marks: str) -> Cells | None:
    """Parse the long, regular rest of a file with Arrow, which is exact and fast. Return None if it is irregular."""
    with quiet_imports():
        import pyarrow as pa
        import pyarrow.csv as arrow

    model = top[-1]
    if marks == ",." or len(model) < 2 or (separator != " " and text.find(f'{separator} "', start, start + 9999) > 0):
        return None
    wordy = {place for place, cell in enumerate(model) if cell.strip() and number(cell.strip(), marks) is None}
    # A column that is mostly whole numbers may be names, such as 007.
    wordy |= {place for place, cell in enumerate(model[:KEPT_COLUMNS]) if len(model) > 8 and cell.strip().isdigit()}
    try:
        body = arrow.read_csv(
            pa.py_buffer(text.encode()).slice(len(text[:start].encode())),
            arrow.ReadOptions(
                column_names=list(map(str, range(len(model)))), block_size=max(1 << 22, len(model) << 10)
            ),
            arrow.ParseOptions(delimiter=separator, newlines_in_values='"' in text),
            arrow.ConvertOptions(
                column_types={
                    str(place): pa.string() if place in wordy else pa.float64() for place in range(len(model))
                },
                null_values=["", *MISSING, *map(str.upper, MISSING)],
                decimal_point=marks[0],
            ),
        )
    except pa.ArrowInvalid:
        return None
    cells, rest = Cells.blank(len(top) + len(body), max(map(len, top)), "F"), slice(len(top), None)
    cells.fill(top, marks)
    for place, column in enumerate(body.columns):
        if place not in wordy:
            cells.numbers[rest, place] = column.to_numpy()
            continue
        texts = [one.strip() or None for one in column.to_pylist()]
        if place == 0 and any(one and one[0] in "#%/" and _COMMENT.match(one) for one in texts):
            return None
        cells.text[rest, place], cells.words[rest, place] = texts, list(map(bool, texts))
        if number(model[place].strip(), marks) is not None:
            for row, one in enumerate(texts, len(top)):
                cells.put(row, place, one, marks)
    # Arrow reads an empty line of separators and a line of NaN alike.
    floats = [place for place in range(len(model)) if place not in wordy]
    suspects = cells.numbers[rest][np.isnan(cells.numbers[rest, -1])]
    return None if np.isnan(suspects[:, floats]).all(axis=1).any() else cells
