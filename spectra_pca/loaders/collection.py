"""Many files as one frame."""

import glob
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.files import PathLike
from ..core.frames import spectra_frame
from ..core.grid import common_grid, describe
from ..core.messages import SpectraError, listing, note
from ..core.resampling import Resampler
from . import catalogue
from .metadata import Metadata, metadata
from .readers.envi import header_for
from .request import File

_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")


def names_files(thing: Any) -> bool:
    many = isinstance(thing, list | tuple) and bool(thing)
    return all(isinstance(one, str | os.PathLike) for one in (thing if many else [thing]))


def expand_all(source: Any) -> list[Path]:
    return [path for one in (source if isinstance(source, list | tuple) else [source]) for path in expand(one)]


def expand(source: PathLike) -> list[Path]:
    """Return the file that a path names, or those of a folder or a pattern in natural order."""
    path = Path(source).expanduser()
    if path.exists() and not path.is_dir():
        return [path]
    if not str(source):
        raise SpectraError("The path is empty. Name a file, a folder or a data set.")
    found = list(path.iterdir()) if path.is_dir() else list(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    found = [one for one in found if not one.name.startswith((".", "~$")) and one.name.casefold() not in _CLUTTER]
    files = [one for one in found if one.is_file()]
    if not files:
        if path.is_dir() or glob.has_magic(str(path)):
            raise SpectraError(
                f"There are no files in {source}. For subfolders, use a pattern such as 'data/**/*.csv'."
            )
        raise SpectraError(f"{source} is neither a file nor a data set: {listing(catalogue.entries(), 30)}.")
    if path.is_dir() and len(files) < len(found):
        note(f"Subfolders of {source} were not read: {listing(one.name for one in found if one.is_dir())}.")
    headers = {header.path for one in files if (header := header_for(File(one)))}
    return sorted((one for one in files if one not in headers), key=_natural)


def _natural(path: Path) -> list[Any]:
    return [int(part) if place % 2 else part.casefold() for place, part in enumerate(re.split(r"(\d+)", str(path)))]


def file_names(paths: Sequence[Path]) -> list[str]:
    """Name files by their stems or, where those repeat, by as much of the path as tells them apart."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    counts, names = Counter(stems), Counter(path.name for path in paths)
    return [
        stem if counts[stem] == 1 else path.name if names[path.name] == 1 else f"{path.parent.name}/{path.name}"
        for stem, path in zip(stems, paths, strict=True)
    ]


def joined(frames: Sequence[pd.DataFrame], labels: Sequence[str]) -> pd.DataFrame:
    """Stack frames on the range that they share, naming each row after its label."""
    grids = {frame.columns.to_numpy().tobytes(): frame.columns.to_numpy() for frame in frames}
    grid = common_grid(list(grids.values()))
    onto = {key: Resampler(own, grid) for key, own in grids.items()}
    values = np.concatenate([onto[frame.columns.to_numpy().tobytes()](frame.to_numpy()) for frame in frames])
    names = [
        label if len(frame) == 1 else f"{label}: {name}"
        for label, frame in zip(labels, frames, strict=True)
        for name in frame.index
    ]
    said: dict[str, list[str]] = defaultdict(list)
    for label, frame in zip(labels, frames, strict=True):
        for text in frame.attrs.get("notes", ()):
            said[text].append(label)
    notes = [text if len(who) == len(frames) else f"{listing(who, 3)}: {text}" for text, who in said.items()]
    if len(grids) > 1:
        notes.append(f"The files have {len(grids)} different grids, and were resampled to {describe(grid)}.")

    attrs: dict[str, Any] = {"notes": notes, "files": tuple(one for f in frames for one in f.attrs.get("files", ()))}
    for key in ("kind", "format", "units", "citation"):
        distinct = {frame.attrs.get(key) for frame in frames}
        attrs[key] = distinct.pop() if len(distinct) == 1 else None
    result = spectra_frame(values, grid, pd.Index(names, name="sample"), attrs)
    if any("metadata" in frame.attrs for frame in frames):
        described = pd.concat([metadata(frame) for frame in frames])
        result.attrs["metadata"] = Metadata.of(result.index, {str(key): column for key, column in described.items()})
    return result
