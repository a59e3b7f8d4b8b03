"""CGATS.17, ISO 28178 and ArgyllCMS."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np

from ...core.frames import KINDS
from ...core.messages import SpectraError
from ..request import Choices
from ..table import Table
from ..tabular.cells import Cells, decimal_marks
from ..tabular.layout import find_table

_TABLE = re.compile(
    r"(.*?)^\s*BEGIN_DATA_FORMAT\b(.*?)END_DATA_FORMAT(.*?)^\s*BEGIN_DATA\b(.*?)^\s*END_DATA\b", re.S | re.M
)
_TOKEN = re.compile(r'"(?:[^"]|"")*"|[^\s"]\S*')
_SPECTRAL = re.compile(r"(?:SPEC(?:TRAL|TRUM)?_?(?:NM|DEC|PCT)?|NM|[RT])?_?(\d{3,5}(?:\.\d+)?)(?:_?NM)?", re.I)
_PAIRED = {"SPECTRAL_DEC": 1, "SPECTRAL_PCT": 100}


def read_cgats(text: str, choices: Choices) -> Table:
    """Read the one table that has spectral fields."""
    parts = (
        re.findall(r".*?^[ \t]*END_DATA\b(?!_)", text, re.S | re.M) if re.search(r"^\s*END_DATA\b", text, re.M) else []
    )
    tables = [match.groups() for part in parts if (match := _TABLE.match(part))]
    if not tables:
        raise SpectraError("Its data has no END_DATA. The file is truncated: export it again.")
    spectral = [
        one for one in tables if "SPECTRAL_NM" in one[1].upper() or any(map(_SPECTRAL.fullmatch, one[1].split()))
    ]
    if len(spectral) != 1:
        found = f"{len(spectral)} tables of spectra. Save each as a file" if spectral else "no spectral fields"
        raise SpectraError(f"This CGATS file has {found}.")
    before, names, between, body = spectral[0]
    keywords = dict(re.findall(r'^[ \t]*(\w+)[ \t]+"?([^"\n#]*)', f"{before}\n{between}", re.MULTILINE))
    fields = [_unquoted(token) for token in _TOKEN.findall(names)]
    rows = _rows(body, len(fields))
    if int(keywords.get("NUMBER_OF_SETS", len(rows))) != len(rows):
        raise SpectraError(f"It declares {int(keywords['NUMBER_OF_SETS'])} sets and holds {len(rows)}. Correct it.")

    scale = _PAIRED.get(next((key for key in _PAIRED if key in names.upper()), ""))
    if "SPECTRAL_NM" in map(str.upper, fields):
        fields, rows = _unpaired(fields, rows)
    header = [f"{match[1]}nm" if (match := _SPECTRAL.fullmatch(field)) else field for field in fields]
    marks = decimal_marks(chain.from_iterable(rows[:200]), choices.decimal, comma_likely=True)
    table = find_table(Cells.of([header, *rows], marks), replace(choices, orientation="across"))

    if {"SPECTRAL_START_NM", "SPECTRAL_END_NM"} <= keywords.keys() and not (table.wavelengths % 1).any():
        ends = (float(keywords[f"SPECTRAL_{end}_NM"]) for end in ("START", "END"))
        exact = np.linspace(next(ends), next(ends), table.wavelengths.size)
        # Argyll rounds the names: SPEC_353 is 353.33 nm.
        table = replace(table, wavelengths=exact) if np.abs(exact - table.wavelengths).max() <= 0.5 else table
    kind = keywords.get("SPECTRA_KIND")
    return replace(
        table,
        scale=float(keywords.get("SPECTRAL_NORM", 0)) or scale,
        kind=kind if kind in KINDS else None,
        attrs={},
    )


def _unquoted(token: str) -> str:
    return token[1:-1].replace('""', '"') if len(token) > 1 and token[0] == token[-1] == '"' else token


def _rows(body: str, width: int) -> list[list[str]]:
    rows: list[list[str]] = []
    for line in body.split("\n"):
        # Where tabs separate the fields, names may hold spaces without quotes.
        tokens = line.strip(" ").removesuffix("\t").split("\t")
        if len(tokens) != width:
            tokens = _TOKEN.findall(line) if '"' in line else line.split()
        if not tokens or tokens[0].startswith("#"):
            continue
        tokens = [_unquoted(token.strip()) for token in tokens] if '"' in line else tokens
        if rows and len(rows[-1]) < width:
            rows[-1] += tokens
        else:
            rows.append(tokens)
    for number, row in enumerate(rows, 1):
        if len(row) != width:
            raise SpectraError(f"Set {number} does not have the {width} fields of the format. Correct it.")
    return rows


def _unpaired(fields: list[str], rows: list[list[str]]) -> tuple[list[str], list[list[str]]]:
    """Turn pairs of SPECTRAL_NM and a value into one named field each."""
    grid = [place for place, field in enumerate(fields) if field.upper() == "SPECTRAL_NM"]
    if len({tuple(row[place] for place in grid) for row in rows}) != 1:
        raise SpectraError("Its sets have different wavelengths. Save each grid as a file.")
    named = list(fields)
    for place in grid:
        named[place + 1] = f"NM{rows[0][place].replace(',', '.')}"
    kept = sorted(set(range(len(fields))) - set(grid))
    return [named[place] for place in kept], [[row[place] for place in kept] for row in rows]
