"""A grid of cells, and the numbers in it as people write them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.grid import Array
from ...core.messages import SpectraError
from ...core.spreadsheet import restore
from ..request import require_values

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING = frozenset(["nan", "na", "n/a", "n.a.", "null", "none", "-", "--", "–", "—", "?", *_SPREADSHEET_ERRORS])
# Names and labels that look like numbers lie in the first rows and columns, so these keep their text.
KEPT_ROWS, KEPT_COLUMNS = 64, 4

CERTAIN = "!"  # Follows a decimal mark that the user gave, so that the other mark can only group thousands.

_MARKED = re.compile(r"[-+−]?(\d*)([.,])(\d+)(e[-+]?\d+)?\s*%?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., '’])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?")


def decimal_marks(texts: Iterable[Any], given: str | None, *, comma_likely: bool = False) -> str:
    """Return the marks that a sample of cells uses for decimals. Alone, 1,234 could be either."""
    sure, unsure = set(), {}
    texts = [text for text in texts if isinstance(text, str)]
    for text in texts if "," in "".join(texts) else ():
        if match := _MARKED.fullmatch(text.strip()):
            whole, mark, fraction, exponent = match.groups()
            if len(fraction) == 3 and 0 < len(whole) < 4 and whole[0] != "0" and not exponent:
                unsure[mark] = text
            else:
                sure.add(mark)
    if given or sure or "," not in unsure or comma_likely:
        return given + CERTAIN if given else "".join(sorted(sure)) or ("," if "," in unsure else ".")
    raise SpectraError(
        f"In {unsure[','].strip()!r} the comma may mark decimals or thousands. Pass decimal=',' or '.' (--decimal)."
    )


def number(text: str, marks: str) -> float | None:
    """Return the number that a cell holds, NaN for a mark of a missing one, or None for a word."""
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    if plain.casefold() in MISSING:
        return np.nan
    plain, divisor = (plain[:-1].rstrip(), 100) if plain.endswith("%") else (plain, 1)
    grouped = _GROUPED.fullmatch(plain)
    if grouped and (grouped[2] or grouped[1] not in marks):
        if not grouped[2] and plain.count(grouped[1]) == 1 and grouped[1] in ".," and CERTAIN not in marks:
            return None  # Thousands, or a slip into the other decimal mark.
        plain = plain.replace(grouped[1], "")
    try:
        return None if "_" in plain else float(plain.replace(",", ".")) / divisor
    except ValueError:
        return None


@dataclass(frozen=True)
class Texts:
    """A grid of text or None, held as places in a list so that cells without text cost no memory."""

    places: Array
    known: list[str | None]

    def __getitem__(self, index: Any) -> Any:
        places = self.places[index]
        return list(map(self.known.__getitem__, places.tolist())) if places.ndim else self.known[places]

    def put(self, rows: Any, column: int, texts: list[str]) -> None:
        self.places[rows, column] = np.arange(len(self.known), len(self.known) + len(texts)) * np.fromiter(
            map(bool, texts), bool
        )
        self.known.extend(texts)


@dataclass(frozen=True)
class Cells:
    """Arrays of one shape: each cell's number or NaN, whether it is a word, and its text or None.

    `lengths` counts the fields of each line of a text file, and `lines` numbers the rows for messages.
    """

    numbers: Array
    words: Array
    text: Texts
    lines: Array
    lengths: Array | None = None

    @classmethod
    def blank(cls, rows: int, columns: int, order: Any = "C") -> "Cells":
        require_values(rows * columns)
        shape = (rows, columns)
        numbers, words = np.full(shape, np.nan, order=order), np.zeros(shape, bool, order)
        text = Texts(np.zeros(shape, np.int32, order), [None])
        return cls(numbers, words, text, np.arange(1, rows + 1), np.full(rows, columns))

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], marks: str) -> "Cells":
        """Read rows of text, numbers and dates."""
        cells = cls.blank(len(rows), max(map(len, rows), default=0))
        cells.fill(rows, marks)
        return cells

    def fill(self, rows: Iterable[Sequence[Any]], marks: str) -> None:
        """Read rows into the top of the grid."""
        assert self.lengths is not None
        for index, row in enumerate(rows):
            self.lengths[index] = len(row)
            careful = len(row)
            if index >= KEPT_ROWS and careful > KEPT_COLUMNS:
                with suppress(TypeError, ValueError):
                    self.numbers[index, KEPT_COLUMNS:careful] = row[KEPT_COLUMNS:]
                    plain = "." in marks and not np.isnan(self.numbers[index, KEPT_COLUMNS:careful]).any()
                    careful = KEPT_COLUMNS if plain else careful
            for column in range(careful):
                self.put(index, column, row[column], marks)

    def put(self, row: int, column: int, cell: Any, marks: str) -> None:
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            self.numbers[row, column] = cell
        elif text := "" if cell is None else str(cell).strip():
            try:
                value = float(text) if "." in marks and "_" not in text else number(text, marks)
            except ValueError:
                value = number(text, marks)
            self.text.places[row, column], self.words[row, column] = len(self.text.known), value is None
            self.text.known.append(text)
            self.numbers[row, column] = np.nan if value is None else value

    def transposed(self) -> "Cells":
        return Cells(self.numbers.T, self.words.T, Texts(self.text.places.T, self.text.known), self.lines)

    def words_in(self, row: int, columns: Any) -> list[str]:
        return [text for text, word in zip(self.text[row, columns], self.words[row, columns], strict=True) if word]

    def texts(self, rows: Any, columns: Any) -> list[str]:
        """Return part of one row or column as text."""
        texts = self.text[rows, columns]
        if all(texts) and (whole := "".join(texts)).isascii() and "'" not in whole:
            return list(texts)
        pairs = zip(texts, self.numbers[rows, columns].tolist(), strict=True)
        return [
            restore(unicodedata.normalize("NFC", text))
            if text
            else ("" if value != value else repr(value).removesuffix(".0"))
            for text, value in pairs
        ]


def as_run(indices: Any) -> Any:
    """Return ascending indices as a slice where they have no gap, which spares a copy."""
    return slice(indices[0], indices[-1] + 1) if indices[-1] - indices[0] + 1 == len(indices) else indices
