"""Recognising the row or column that holds the wavelengths."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...core.grid import MAX_BANDS, Array
from ...core.messages import SpectraError
from .cells import Cells

HEADING = re.compile(
    r"\W*(wave(?!\s*num)|w\.length|wvl|(wl|wls|nm|[µμu]m|w)(?![a-z\d])|lambda|λ|micro[mn]|wellenl|longueur|longitud d"
    r"|lunghezza|golflengte|波長|波长|длина)",
    re.IGNORECASE,
)
NAME_HEADING = re.compile(r"(sample|patch|colou?r)?[ _.]?(name|label)s?|samples?|(sample[ _.]?)?id", re.IGNORECASE)
LABEL = re.compile(r"(\D*?)(\d+(?:[.,]\d+)?)(?:[\s\[(_]*(nm|[µμu]m)[\])]?(.*)|[\])]?)", re.IGNORECASE)
_SPECTRAL_PREFIX = re.compile(r"[rtxwl]?|wl|wave\w*|lambda|λ|spec\w*|refl\w*|band|nm")
_UNITS = {r"(?<![a-z])nm|nanom": 1.0, r"(?<![a-z])[µμu]m(?![a-z])|micro[mn]": 1000.0, r"å|[aå]ngstr": 0.1}
_NOT_WAVELENGTH = re.compile(r"wave\s*num|cm\^?[-⁻][1¹]|1/cm|\bev\b|hz\b|\btime\b|pixel", re.IGNORECASE)
_LINES_TRIED = 8


@dataclass(frozen=True)
class Axis:
    """Wavelengths at `places` along one `line` of the cells, and the evidence that this is what they are."""

    line: int
    places: Array
    wavelengths: Array
    unit: float | None
    heading: str
    template: str
    named: bool  # A heading or a unit says so.
    steady: bool  # Most steps equal the one before.
    visible: bool

    @property
    def rank(self) -> tuple[bool, ...]:
        in_nm = self.wavelengths.min() >= 100
        return (self.convincing, self.places.size > 3, self.named, in_nm, self.steady, self.visible)

    @property
    def convincing(self) -> bool:
        return self.places.size > 3 and self.steady and self.visible


@lru_cache(maxsize=256)
def unit_in(text: str) -> float | None:
    """Return the length in nm of the unit that a heading names."""
    return next((unit for pattern, unit in _UNITS.items() if re.search(pattern, text.casefold())), None)


def best_axis(cells: Cells, filled: Array) -> Axis | None:
    """Return the row most like wavelengths, of the first full ones and the last. `filled` counts a row's cells."""
    full = np.flatnonzero(filled > filled.max() / 2).tolist()
    tried = dict.fromkeys([*full[:_LINES_TRIED], *full[-1:]])
    found = [axis for line in tried if (axis := _axis(cells, line, first=line == full[0]))]
    return max(found, key=lambda axis: axis.rank, default=None)


def _labels(cells: Cells, line: int) -> tuple[Array, Array, str, str]:
    """Return the places and values of the commonest form of label, such as 380, 380nm or R_380, its form and unit."""
    groups: dict[str, list[tuple[int, float, str]]] = defaultdict(list)
    words = np.flatnonzero(cells.words[line])
    if words.size > 200:
        # A long column of names is told from labels by a few of its cells.
        some = (LABEL.fullmatch(text) for text in cells.text[line, words[:: words.size // 16]])
        words = words if words.size <= 2 * MAX_BANDS and sum(map(bool, some)) > 3 else words[:0]
    for place, text in zip(words.tolist(), cells.text[line, words], strict=True):
        if match := LABEL.fullmatch(text):
            prefix, digits, unit, suffix = (part or "" for part in match.groups())
            groups[f"{prefix}|{suffix}".casefold()].append((place, float(digits.replace(",", ".")), unit))
    bare = np.flatnonzero(np.isfinite(cells.numbers[line]))
    template = max(["|", *groups], key=lambda key: len(groups[key]) + (bare.size if key == "|" else 0))
    values = cells.numbers[line].copy() if template == "|" else np.full(cells.numbers.shape[1], np.nan)
    for place, value, _ in groups[template]:
        values[place] = value
    places = np.flatnonzero(np.isfinite(values))
    return places, values[places], template, "".join(unit for *_, unit in groups[template][:1])


def _axis(cells: Cells, line: int, *, first: bool) -> Axis | None:
    places, values, template, unit_text = _labels(cells, line)
    if places.size < 2:
        return None
    # A stray number in a title or a footer, such as a year or a count, stands alone and off the grid.
    for end in (0, -1) if places.size > 3 else ():
        inner = values[1:] if end == 0 else values[:-1]
        beside = (slice(None), places[end])
        held = ~cells.words[beside] & ((cells.text.places[beside] > 0) | ~np.isnan(cells.numbers[beside]))
        if np.count_nonzero(held) < 2 and abs(values[end] - inner[end]) > 5 * np.abs(np.diff(inner)).max():
            places, values = np.delete(places, end), inner
    before = cells.words_in(line, slice(places[0]))[-3:]
    heading = " ".join(text for text in before if HEADING.match(text)) or "".join(before[-1:])
    unit = unit_in(f"{unit_text} {template}") or (unit_in(heading) if HEADING.match(heading) else None)
    named = bool(unit or HEADING.match(heading))
    low, high = values.min(), values.max()
    in_nm, in_micrometres = 100 <= low <= 3000 and high <= 200_000, low >= 0.1 and high <= 50
    if not (named or in_nm or in_micrometres):
        return None
    steps = np.diff(values)
    counting = values[0] <= 1 and (steps == 1).all()
    if low <= 0 or low == high or counting or (not named and _NOT_WAVELENGTH.search(heading)):
        return None

    ordered = bool(steps.min() >= 0 or steps.max() <= 0)
    if not (ordered or named or in_nm):
        return None
    gaps = np.diff(np.unique(values))
    steady = gaps.size > 1 and bool(np.mean(np.abs(np.diff(gaps)) <= 0.15 * gaps[1:]) >= 0.8)
    steady &= ordered or bool(np.ptp(gaps) < 1e-6)  # Any rounded values are steady once they are sorted.
    spectral = bool(_SPECTRAL_PREFIX.fullmatch(re.sub(r"[\W_]", "", template)))
    if in_nm:
        likely = steady or (ordered and first)
    else:
        # Reflectances lie in the range of micrometres too, so these must be nearly even.
        exact = gaps.size > 3 and np.mean(np.abs(np.diff(gaps)) <= 0.02 * gaps[1:]) >= 0.8
        likely = bool(in_micrometres) and ordered and bool(exact) and spectral and bool((values % 1).any())
    if not (likely or (named and (ordered or steady or in_nm))):
        return None
    visible = bool(low * (unit or 1) < 780 and (high - low) * (unit or 1) >= 30 and (in_nm or unit) and spectral)
    return Axis(line, places, values, unit, heading, template, named, steady, visible)


def choose(across: Axis | None, down: Axis | None) -> Axis | None:
    """Decide between a row and a column that both look like wavelengths."""
    if not (across and down):
        return across or down
    if across.rank != down.rank and not (across.convincing and down.convincing):
        return max(across, down, key=lambda axis: axis.rank)
    if HEADING.match(down.heading):
        return down
    if NAME_HEADING.fullmatch(down.heading) or HEADING.match(across.heading) or (down.heading and down.line):
        return across
    raise SpectraError(
        f"Wavelengths could run across ({across.wavelengths[0]:g}, {across.wavelengths[1]:g}…) or down "
        f"({down.wavelengths[0]:g}, {down.wavelengths[1]:g}…). Pass orientation='across' or 'down' (--orientation)."
    )
