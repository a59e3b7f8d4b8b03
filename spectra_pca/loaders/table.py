"""What a reader finds in a file, and how that becomes spectra: units, order and scale are settled here, once."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..core.frames import spectra_frame
from ..core.grid import Array, as_grid
from ..core.messages import SpectraError
from .metadata import Metadata


@dataclass(frozen=True)
class Table:
    """Numbers of shape (spectra, bands), with whatever the file says about them."""

    values: Array
    wavelengths: Array | None = None
    names: Any = None
    metadata: dict[str, Any] = field(default_factory=dict)
    scale: float | None = None


def settle(table: Table, *, kind: str | None, wavelengths: Any = None) -> pd.DataFrame:
    """Return a table as a frame of spectra."""
    found = np.asarray(table.wavelengths if wavelengths is None else wavelengths, dtype=float)
    if found.size != table.values.shape[1]:
        raise SpectraError(f"There are {found.size} wavelengths for {table.values.shape[1]} bands. Give one each.")
    order = np.argsort(found)
    values = table.values[:, order] / (table.scale or 1.0)
    frame = spectra_frame(values, as_grid(found[order]), table.names, {"kind": kind})
    frame.index.name = "sample"
    if table.metadata:
        frame.attrs["metadata"] = Metadata.of(frame.index, table.metadata)
    return frame
