"""From a grid of cells to a table: which cells are spectra, which name them, and which are neither."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...core.grid import Array
from ...core.messages import SpectraError, listing
from ..request import Choices
from ..table import Table
from .axis import HEADING, LABEL, NAME_HEADING, Axis, best_axis, choose
from .cells import MISSING, Cells, Texts, as_run

_TOP_ROWS = 1000  # A table starts within these.
_NEAR_AXIS = 12  # Columns that describe the bands lie this close to the wavelengths.
_PERCENT = re.compile(r"^%$|%\s?(r|t|refl\w*|trans\w*)\b|\b(r|t|refl\w*|trans\w*|in)[\s_]?%|[(\[]\s*%|percent", re.I)
_UNIT = re.compile(r"[(\[].*[)\]]|%\w?|-|a\.?u\.?|counts|units?|\S*w/\S*m\S*", re.IGNORECASE)
_COUNTER = re.compile(r"index|pixels?|channel|band|no\.?|nr\.?|#|wave\s*num.*|fwhm.*|bandwidth.*", re.IGNORECASE)
_RAW = [re.compile(rf"{word}\s*(spectrum|[(\[].*)?", re.IGNORECASE) for word in ("dark", "ref(erence)?")]
_SUMMARY = re.compile(
    r"(grand )?total|sum|summe|gesamt|mean|average|avg|mittelwert|st?d\.?\s?(ev|dev)?\.?", re.IGNORECASE
)


class NoTableError(SpectraError):
    """The cells hold no spectra at all, as against spectra with a fault."""


def find_table(cells: Cells, choices: Choices) -> Table:
    """Find the spectra in a grid of cells, or say what is in the way."""
    numeric = ~np.isnan(cells.numbers)
    if not numeric.any() and (cells.words | (cells.text.places == 0)).all():
        raise NoTableError("It holds no table of numbers. See docs/files.md for the formats that are read.")
    filled, turned = numeric[:_TOP_ROWS] | cells.words[:_TOP_ROWS], cells.transposed()
    down = best_axis(turned, filled.sum(axis=0)) if choices.orientation != "across" else None
    narrow = down and down.places.size > 3 >= filled.shape[1]
    across = best_axis(cells, filled.sum(axis=1)) if choices.orientation != "down" and not narrow else None
    axis = choose(across, down)
    if axis is None or (choices.wavelengths is not None and not (axis.named or axis.convincing)):
        return _without_axis(cells, choices)
    if axis is across:
        return _Layout(cells, numeric, axis, down=False, lengths=cells.lengths).table()
    return _Layout(turned, numeric.T, axis, down=True, lengths=cells.lengths).table()


def _without_axis(cells: Cells, choices: Choices) -> Table:
    """Read a bare block of numbers, by giving it the header that it lacks."""
    if choices.wavelengths is None:
        raise NoTableError(
            "No row or column holds wavelengths, in nm or µm. If the file has none, pass wavelengths= "
            "(--wavelengths START:END:STEP)."
        )
    grid = np.asarray(choices.wavelengths, dtype=float)
    # pandas labels rows and columns 0, 1, 2… unless told not to.
    for side in (cells, cells.transposed()) if (np.floor(cells.numbers) < cells.numbers).any() else ():
        labels = side.numbers[0, np.isfinite(side.numbers[0])]
        if labels.size > 1 and np.array_equal(labels, np.arange(labels.size)):
            side.numbers[0], side.text.places[0] = np.nan, 0
    numeric = ~np.isnan(cells.numbers)
    rows, columns = (np.flatnonzero(counts > counts.max() / 2) for counts in (numeric.sum(1), numeric.sum(0)))
    down = runs_down((rows.size, columns.size), grid.size, choices.orientation)
    view, places = (cells.transposed(), rows) if down else (cells, columns)
    headed = Cells.blank(len(view.numbers) + 1, view.numbers.shape[1])
    headed.numbers[1:], headed.words[1:], headed.text.places[1:] = view.numbers, view.words, view.text.places
    headed = replace(
        headed,
        text=Texts(headed.text.places, view.text.known),
        lines=cells.lines if down else np.insert(cells.lines, 0, 0),
    )
    axis = Axis(0, places, grid, 1, "", "", named=True, steady=True, visible=True)
    return _Layout(headed, ~np.isnan(headed.numbers), axis, down, cells.lengths if down else None).table()


def runs_down(shape: tuple[int, ...], bands: int, orientation: str | None) -> bool:
    """Say whether bands lie along the first axis of a matrix."""
    fits = [way for way, size in zip(("down", "across"), shape, strict=True) if size == bands]
    fits = [way for way in fits if orientation in (None, way)]
    if not fits:
        raise SpectraError(
            f"There are {bands} wavelengths for {shape[0]} × {shape[1]} numbers. Give one for each band."
        )
    if len(fits) > 1:
        raise SpectraError("The numbers form a square. Pass orientation='across' or 'down' (--orientation).")
    return fits == ["down"]


@dataclass(frozen=True)
class _Layout:
    """Cells turned so that a spectrum is a row; `down` says that the file has them as columns."""

    cells: Cells
    numeric: Array
    axis: Axis
    down: bool
    lengths: Array | None

    def table(self) -> Table:
        axis, cells = self.axis, self.cells
        rows = self._spectra()
        others = np.delete(np.arange(cells.numbers.shape[1]), axis.places)
        self._require_whole(rows, others)
        described = {int(place): cells.texts(rows, place) for place in self._descriptions(rows, others)}
        headings = dict(zip(described, cells.texts(axis.line, list(described)), strict=True))
        units = [place for place, texts in described.items() if all(map(_UNIT.fullmatch, filter(None, texts)))]
        units = [place for place in units if self.down or not NAME_HEADING.fullmatch(headings[place])]
        name = self._name_place(rows, {place: text for place, text in headings.items() if place not in units})
        names = None if name is None else described[name]
        near = [*(described[place] for place in units), *([names] if self.down and names else [])]
        percent = "%" in axis.template or any(all(map(_PERCENT.search, texts)) for texts in near)

        if self.down and names and all(any(map(pattern.fullmatch, names)) for pattern in _RAW):
            raise SpectraError(
                f"{listing(names)} look like an instrument's raw channels, with dark and reference. "
                "Export only the processed column."
            )

        values = cells.numbers[as_run(rows)][:, as_run(axis.places)]
        keep = len(values) - summary_rows(values, names)
        metadata: dict[str, Any] = {}
        for place, texts in described.items():
            if place != name and place not in units:
                label = headings[place] or self._where(None, place)
                metadata[f"{label} ({place + 1})" if label in metadata else label] = typed(texts[:keep])
        notes = (
            [f"{listing(names[keep:])} only summarises the rest, and was left out."] if names and names[keep:] else []
        )
        return Table(
            values[:keep],
            axis.wavelengths,
            names and names[:keep],
            metadata,
            unit=axis.unit,
            scale=100 if percent else None,
            attrs={"layout": f"wavelengths {'down' if self.down else 'across'}, from {self._where(axis.line, None)}"},
            notes=(*notes, *self._empty_notes(rows, name)),
        )

    def _spectra(self) -> Array:
        """Return the rows that are spectra."""
        cells, places, line = self.cells, self.axis.places, self.axis.line
        counts = _count(self.numeric[:, as_run(places)], 1)
        wordy = _count(cells.words[:, as_run(places)], 1)
        marked = [row for row in np.flatnonzero(counts + wordy == 0) if cells.text.places[row, places].all()]
        wanted = (counts > 0) & ((counts >= wordy) | ((counts > 2) & (counts + wordy > places.size / 2)))
        wanted[marked] = True
        wanted[line if self.down else slice(line + 1)] = False
        # A footer stands apart from the table, and holds a stray number or two, such as a count.
        for row in [] if self.down else np.flatnonzero(wanted)[:0:-1]:
            apart = counts[row - 1] <= 2 and not self.numeric[row - 1, places[2:]].any()
            if not (apart and counts[row] and places.size > 4) or self.numeric[row, places[2:]].any():
                break
            wanted[row] = False
        first, second = cells.numbers[:, places[:2]].T
        suspects = (first == first[line]) | np.isin(second - first, (-1, 1))
        suspects[: line + _NEAR_AXIS] |= self.down
        for row in np.flatnonzero(wanted & suspects):
            wanted[row] = not self._is_scale(int(row))
        if not wanted.any():
            words = listing([w for row in range(line + 1, len(counts))[:2] for w in cells.words_in(row, places)][:2])
            raise SpectraError(
                f"It has wavelengths but no spectra{words and f', only text: {words}'}. Export it again."
            )
        return np.flatnonzero(wanted)

    def _is_scale(self, row: int) -> bool:
        """Say whether a row repeats the wavelengths, or only counts the bands."""
        values, wavelengths = self.cells.numbers[row, self.axis.places], self.axis.wavelengths
        if values[-1] == wavelengths[-1] and np.array_equal(values, wavelengths):
            return True
        heading = "".join(self.cells.words_in(row, slice(self.axis.places[0]))[-1:])
        if self.axis.named and heading == self.axis.heading and HEADING.match(heading) and row > self.axis.line:
            raise SpectraError(f"There are other wavelengths in {self._where(row, None)}. Save each grid as a file.")
        counting = float(values[0]).is_integer() and bool((np.abs(np.diff(values.clip(-1e9, 1e9))) == 1).all())
        return bool(_COUNTER.fullmatch(heading)) or (counting and row < self.axis.line)

    def _require_whole(self, rows: Array, others: Array) -> None:
        """Refuse words among the numbers, short lines, and numbers that have no wavelength."""
        cells, axis = self.cells, self.axis
        if (wordy := cells.words[as_run(rows)][:, as_run(axis.places)]).any():
            row, band = np.unravel_index(wordy.argmax(), wordy.shape)
            text = cells.text[rows[row], axis.places[band]]
            raise SpectraError(f"{text!r} in {self._where(rows[row], axis.places[band])} is not a number. Correct it.")
        if self.lengths is not None:
            lines, needed = (axis.places, max(rows[-1], axis.line)) if self.down else (rows, axis.places[-1])
            if (short := lines[self.lengths[lines] <= needed]).size:
                raise SpectraError(
                    f"Row {cells.lines[short[0]]} has {self.lengths[short[0]]} fields where others have {needed + 1}. "
                    "The file may be truncated; if a value is missing, mark its place with NaN."
                )
        numeric = others[_count(self.numeric[:, others][as_run(rows)], 0) > rows.size / 2]
        step = np.abs(np.diff(axis.wavelengths)).max()
        for place in numeric.tolist() if axis.template else ():
            (heading,) = cells.texts(axis.line, [place])
            match, beside = LABEL.search(heading), place in (axis.places[0] - 1, axis.places[-1] + 1)
            near = match and np.abs(axis.wavelengths - float(match[2].replace(",", "."))).min() <= step
            titled = place > 0 and cells.text.places[rows, place - 1].any() and cells.words[axis.line, place - 1]
            unnamed = not cells.words[axis.line, place] and (place > axis.places[0] or bool(heading) or titled)
            thousands = re.fullmatch(r"\d[.,]\d{3}", heading)
            inside = axis.places[0] < place < axis.places[-1]
            set_aside = heading.startswith("#") and heading.casefold() not in MISSING
            if not set_aside and (inside or (beside and (near or unnamed or thousands))):
                raise SpectraError(
                    f"The numbers in {self._where(None, place)} have {f'{heading!r}' if heading else 'nothing'} for a "
                    "wavelength. Label them as the others are, or remove them; commas may be splitting decimals."
                )

    def _descriptions(self, rows: Array, others: Array) -> list[int]:
        """Return the places beside the bands that say something of the samples, unlike a title or a footer."""
        cells = self.cells
        filled = (self.numeric[:, others] | (cells.text.places[:, others] > 0)).T
        least = rows.size / 2 if self.down else 0
        # A line of prose splits into more fields than the table has.
        fields = self.lengths if self.down and self.lengths is not None else np.zeros(cells.numbers.shape[1])
        most = fields[self.axis.places].max()
        return [
            place
            for place, marks in zip(others.tolist(), filled, strict=True)
            if marks[rows].sum() > least and not (fields[place] > most and marks[int(most) :].any())
        ]

    def _name_place(self, rows: Array, headings: dict[int, str]) -> int | None:
        """Choose the description that names the samples."""
        first = self.axis.places[0]
        wordy = [place for place in headings if self.cells.words[rows, place].mean() > 0.5]
        named = [place for place, text in headings.items() if NAME_HEADING.fullmatch(text)]
        named.sort(key=lambda place: headings[place].casefold().endswith("id"))
        if self.down:
            beside = [place for place, text in headings.items() if HEADING.match(text) and first - 4 < place < first]
            above = [place for place in wordy[::-1] if place < first and (rows.size > 1 or place == first - 1)]
            unheaded = [place for place, text in headings.items() if place == first - 1 and not text]
            return next(iter([*beside, *(place for place in named if rows.size > 1), *above, *unheaded]), None)
        corner = [place for place, text in headings.items() if place < first and (not text or HEADING.match(text))]
        return next(iter([*named, *wordy, *corner]), None)

    def _empty_notes(self, rows: Array, name: int | None) -> list[str]:
        """Name what had a name in the table, but no numbers."""
        if name is None:
            return []
        inside = np.arange(self.axis.line + 1, len(self.numeric))
        # Below the last spectrum, only a full row is more than a footer.
        inside = inside[self.down | (inside < rows[-1]) | self.cells.words[inside, self.axis.places[-1]]]
        empty = inside[~np.isin(inside, rows, kind="table")]
        names = [text for text in self.cells.texts(empty[~self.numeric[empty].any(axis=1)], name) if text]
        return [f"{listing(names)} had no numbers, and was left out."] if names else []

    def _where(self, row: Any, place: Any) -> str:
        row, column = (place, row) if self.down else (row, place)
        parts = [row is not None and f"row {self.cells.lines[row]}", column is not None and f"column {column + 1}"]
        return ", ".join(filter(None, parts))  # type: ignore[arg-type]


def _count(marks: Array, axis: int) -> Array:
    counts: Array = marks.view(np.uint8).sum(axis=axis, dtype=np.int32)
    return counts


def summary_rows(values: Array, names: list[str] | None) -> int:
    """Count the last rows that are named as a total, mean or deviation of the others, and are one."""
    count = 0
    while names and len(names) - count > 3 and _SUMMARY.fullmatch(names[-1 - count].strip(":")):
        count += 1
    if not count:
        return 0
    rest = pd.DataFrame(values[:-count])
    figures = [figure.to_numpy() for figure in (rest.sum(), rest.mean(), rest.std(), rest.std(ddof=0))]
    agree = [
        any((np.isclose(row, one, 0.01, 1e-3) | np.isnan(row)).all() for one in figures) for row in values[-count:]
    ]
    if not all(agree) and names and names[-1].casefold().startswith(("total", "sum", "grand")):
        raise SpectraError(f"{names[-1]!r} looks like a row of totals, but does not add up. Delete or rename it.")
    return count if all(agree) else 0


def typed(texts: list[str]) -> list[Any]:
    """Return a column of metadata as numbers if it all is, keeping codes such as 007 as text."""
    with suppress(ValueError):
        if not any(re.match(r"0\d|.*_", text) for text in texts):
            whole = all(text.lstrip("-").isdigit() for text in texts)
            return [int(text) if whole else float(text.replace(",", ".") or "nan") for text in texts]
    return texts
