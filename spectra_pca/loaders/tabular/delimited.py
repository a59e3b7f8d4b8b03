"""Splitting delimited text into cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

import numpy as np

from ...core.messages import SpectraError, quiet_imports
from ...core.parallel import in_threads
from ..request import Choices, File, decoded
from ..table import Table
from .axis import HEADING, LABEL
from .cells import KEPT_COLUMNS, KEPT_ROWS, MISSING, Cells, as_run, decimal_marks, number
from .layout import find_table

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_COMMENT = re.compile(r"\s*(#+|%|//)(?=\s|$)")
_NUMBER = re.compile(r"\s*[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+|nm|%)?\s*", re.IGNORECASE)
_LINE = re.compile(r".*\n|.+")
_NULLS = ["", *MISSING, *map(str.upper, MISSING)]
_SAMPLE_LINES = 200
_ARROW_FROM = 2500  # characters


def read_delimited(text: str, choices: Choices, file: File | None = None) -> Table:
    """Find the spectra in delimited text. If `file` is given, `text` is only its top."""
    cells, dialect = read_cells(text, choices, file)
    table = find_table(cells, choices)
    table.attrs["layout"] += f"; {dialect}"
    return table


def read_cells(text: str, choices: Choices, file: File | None = None) -> tuple[Cells, str]:
    """Split text into cells, and say how."""
    head = [line for line in islice(_lines(text), _SAMPLE_LINES) if line.strip() and not _COMMENT.match(line)]
    sample = head[::-1][:: max(len(head) // 8, 1)]
    separator = _separator([line[:200] for line in sample])
    plain = "," not in text or (separator == "," and '"' not in text)
    split = [cell for row in _rows(sample if plain else head, separator) for cell in row[:100]]
    if separator == "," and "." not in "".join(sample) and sum(bool(re.fullmatch(r"0\d+", c)) for c in split) > 2:
        raise SpectraError("Commas seem to mark decimals as well as fields. Save it with semicolons or tabs.")
    marks = decimal_marks(split, choices.decimal, comma_likely=separator == ";")
    top, reader = _top(text, separator)
    cells = None
    if len(text) > _ARROW_FROM and not (file and choices.encoding) and f'{separator} "' not in text:
        cells = _with_arrow(top, reader.line_num, file.path if file else text.encode(), separator, marks)
    if cells is None:
        top, reader = _top(decoded(file.data, choices.encoding), separator) if file else (top, reader)
        cells = Cells.of([*top, *reader], marks)
    return cells, _SEPARATORS[separator] + ("; decimal comma" if "," in marks else "")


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
        return sum(bool(_NUMBER.fullmatch(cell)) for line in sample for cell in _split(line, separator))

    counts = {one: freed(one) for one in _SEPARATORS if one == " " or any(one in line for line in sample)}
    return next(one for one, count in counts.items() if count >= 0.75 * max(counts.values()))


def _top(text: str, separator: str) -> tuple[list[list[str]], Any]:
    """Return the rows down to a few into the numbers, and a reader of the rest."""
    reader = _rows(_uncommented(_lines(text), separator), separator)
    top: list[list[str]] = []
    numeric = 0
    for row in reader:
        top.append(row)
        tail = row[len(row) // 2 :][:4]
        alike = len(row) > 1 and len(row) == len(top[max(len(top) - 2, 0)]) and any(map(_NUMBER.fullmatch, tail))
        # Beside a single spectrum, lines of settings hold a number too.
        numeric = numeric + 1 if alike and (len(row) > 3 or _NUMBER.fullmatch(row[0])) else 0
        if numeric > 2 or len(top) >= KEPT_ROWS:
            break
    _align_header(top, text)
    return top, reader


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


def _with_arrow(top: list[list[str]], skip: int, source: Path | bytes, separator: str, marks: str) -> Cells | None:
    """Parse the regular rest of a file with Arrow, which is exact and fast. Return None if it is irregular."""
    with quiet_imports():
        import pyarrow as pa
        import pyarrow.csv as arrow

    model = [cell.strip() for cell in top[-1]]
    if marks == ",." or len(model) < 2:
        return None
    wordy = [place for place, cell in enumerate(model) if _is_word(cell, marks)]
    # Whole numbers in the first columns may be names, such as 007.
    coded = [place for place, cell in enumerate(model[:KEPT_COLUMNS]) if len(model) > 8 and cell.isdigit()]
    types = dict.fromkeys(map(str, range(len(model))), pa.float64()) | dict.fromkeys(
        map(str, wordy + coded), pa.string()
    )
    floats = sorted(set(range(len(model))) - {*wordy, *coded})
    block = max(1 << 20, 200 * sum(map(len, model)), 2 * sum(len(cell) + 4 for row in top for cell in row))
    try:
        with pa.BufferReader(source) if isinstance(source, bytes) else pa.memory_map(str(source)) as stream:
            body = arrow.read_csv(
                stream,
                arrow.ReadOptions(
                    use_threads=isinstance(source, Path), block_size=block, skip_rows=skip, column_names=list(types)
                ),
                arrow.ParseOptions(delimiter=separator),
                arrow.ConvertOptions(column_types=types, null_values=_NULLS, decimal_point=marks[0]),
            )
    except pa.ArrowException:
        return None
    if not floats or not len(body):
        return None
    cells = Cells.blank(len(top) + len(body), max(map(len, top)), "F")
    cells.fill(top, marks)
    batches = body.select(floats).to_batches()
    starts = accumulate((len(batch) for batch in batches), initial=len(top))

    def place_batch(job: tuple[int, Any]) -> bool:
        start, batch = job
        values = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        cells.numbers[start : start + len(values), as_run(floats)] = values
        return bool(np.isnan(values[np.isnan(values[:, -1])]).all(axis=1).any())

    # Arrow reads a line of bare separators and a line of NaN alike.
    if any(list(in_threads(place_batch, list(zip(starts, batches, strict=False))))):
        return None
    for place in wordy + coded:
        texts = list(map(str.strip, body.column(place).to_numpy(zero_copy_only=False)))
        if place == 0 and re.search(r"\n(#+|%|//)\s", "\n".join(["", *texts, ""])):
            return None
        if place in coded:
            for row, one in enumerate(texts, len(top)):
                cells.put(row, place, one, marks)
        else:
            cells.text.put(slice(len(top), None), place, texts)
            cells.words[:, place] |= np.isnan(cells.numbers[:, place]) & (cells.text.places[:, place] > 0)
    return cells


def _is_word(cell: str, marks: str) -> bool:
    return bool(cell) and not cell.replace(marks[0], "", 1).isdigit() and number(cell, marks) is None
