"""A report's parts, and writing them as one self-contained page beside its files."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any, Protocol

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from .. import __version__
from ..core.files import PathLike, atomic, require_writable
from ..storage.text import cell, csv_text

FORMATS = ("png", "svg", "pdf")
_UNDATED: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Savable(Protocol):
    def save(self, path: PathLike, *, overwrite: bool) -> None: ...


@dataclass(frozen=True)
class Section:
    """A heading with text, and then any of a figure, a table and a list of facts."""

    title: str
    text: str = ""
    figure: tuple[str, Figure] | None = None
    table: pd.DataFrame | None = None
    facts: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Chapter:
    """All about one set of spectra: the answer, the sections and the files, which go under `folder`."""

    title: str
    answer: str
    sections: list[Section]
    files: dict[str, pd.DataFrame | Savable | bytes] = field(default_factory=dict)
    inputs: tuple[str, ...] = ()
    folder: str = ""


def panels(columns: int = 1, rows: int = 1, height: float = 3.4, **options: Any) -> tuple[Figure, list[Any]]:
    """Return a figure and its axes, made without pyplot so that no backend is chosen."""
    figure = Figure(figsize=(6 if columns == 1 else 9, height * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def require_free(folder: PathLike, *, overwrite: bool) -> None:
    """Fail before the work, rather than after it, where a report is already there."""
    require_writable(Path(folder) / "index.html", overwrite=overwrite)


def write_report(folder: PathLike, title: str, chapters: list[Chapter], *, overwrite: bool) -> Path:
    """Write every file or, if any is in the way, none. Return the page's path."""
    outputs: dict[str, bytes | Savable] = {}
    for chapter in chapters:
        for name, content in chapter.files.items():
            outputs[chapter.folder + name] = (
                csv_text(content).encode() if isinstance(content, pd.DataFrame) else content
            )
        for name, figure in (section.figure for section in chapter.sections if section.figure):
            outputs |= {f"{chapter.folder}{name}.{form}": image for form, image in _images(figure)}

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(cell=cell, embedded=lambda name: base64.b64encode(outputs[name]).decode())  # type: ignore[arg-type]
    template = environment.from_string(resources.files(__package__).joinpath("page.html").read_text("utf-8"))
    outputs["index.html"] = template.render(
        title=title, chapters=chapters, formats=FORMATS, version=__version__
    ).encode()

    root, inputs = Path(folder), [file for chapter in chapters for file in chapter.inputs]
    for name in outputs:
        require_writable(root / name, overwrite=overwrite, inputs=inputs)
    for name, output in outputs.items():
        if not isinstance(output, bytes):
            output.save(root / name, overwrite=overwrite)
        else:
            with atomic(root / name, overwrite=overwrite) as scratch:
                scratch.write_bytes(output)
    return root / "index.html"


def _images(figure: Figure) -> Iterable[tuple[str, bytes]]:
    for form in FORMATS:
        buffer = io.BytesIO()
        figure.savefig(buffer, format=form, dpi=200, metadata=_UNDATED[form])
        figure.set_layout_engine(None)  # Laid out once, for all formats.
        yield form, buffer.getvalue()
