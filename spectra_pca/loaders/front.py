"""One entry point for every source of spectra."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..core.files import PathLike, reading
from ..core.frames import Kind, kind_of
from ..core.messages import SpectraError, listing
from . import catalogue
from .table import Table, settle


def _csv(path: Path) -> Table:
    cells = pd.read_csv(path, header=None, dtype=str, keep_default_na=False)
    across = pd.to_numeric(cells.iloc[0, 1:], errors="coerce")
    if across.isna().any() or across.min() < 100:
        cells = cells.T
    body = cells.iloc[1:, 1:].replace("", "nan").to_numpy(float)
    return Table(body, cells.iloc[0, 1:].to_numpy(float), cells.iloc[1:, 0].tolist())


def load(source: PathLike, *, kind: Kind | None = None, wavelengths: Any = None) -> pd.DataFrame:
    """Load spectra from the catalogue or a CSV file with wavelengths down or across.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.load("daylight").shape
    (1749, 95)
    """
    if isinstance(source, str) and source in catalogue.entries():
        return catalogue.load_entry(catalogue.entries()[source])
    path = Path(source).expanduser()
    if not path.exists():
        raise SpectraError(f"{source} is neither a file nor a data set: {listing(catalogue.entries(), 30)}.")
    with reading(path, "a table"):
        frame = settle(_csv(path), kind=kind_of(kind, {}), wavelengths=wavelengths)
    frame.attrs.update(source=path.name, files=(str(path.resolve()),))
    return frame
