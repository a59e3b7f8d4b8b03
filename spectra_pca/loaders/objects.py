"""Spectra that are already in memory: frames, arrays and colour-science's objects."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..colorimetry.tables import colour_science, is_distribution, to_frame
from ..core.messages import SpectraError
from ..core.source import as_source
from .request import Choices
from .table import Table
from .tabular.cells import Cells
from .tabular.layout import find_table, runs_down


def read_object(source: Any, choices: Choices) -> Table:
    if is_distribution(source):
        frame = to_frame(source)
        return Table(frame.to_numpy(), frame.columns, frame.index, unit=1)
    if isinstance(source, np.ndarray) and source.ndim > 2:
        return Table(source.reshape(-1, source.shape[-1]).copy())
    if isinstance(source, np.ndarray) and source.ndim and np.size(choices.wavelengths) in source.shape[-2:]:
        values = np.atleast_2d(source)
        if choices.wavelengths is not None:
            down = runs_down(values.shape, np.size(choices.wavelengths), choices.orientation)
            return Table((values.T if down else values).copy())
    if not isinstance(source, pd.DataFrame | pd.Series | np.ndarray):
        raise SpectraError(f"Cannot load {source!r:.60}. Give a name, a path, a frame, an array or a colour object.")
    return _from_frame(pd.DataFrame(source), choices)


def _from_frame(frame: pd.DataFrame, choices: Choices) -> Table:
    """Lay a frame out as the cells of its own CSV file, without its default labels."""
    default_index, default_header = (axis.equals(pd.RangeIndex(len(axis))) for axis in frame.axes)
    columns: list[Any] = [(label, frame.iloc[:, place]) for place, label in enumerate(frame.columns)]
    if not default_index:
        columns.insert(0, (frame.index.name, frame.index.to_flat_index().to_series()))
    cells = Cells.blank(len(frame) + 1, len(columns), "F")
    for place, (label, column) in enumerate(columns):
        cells.put(0, place, None if default_header and (place or default_index) else label, ".")
        if column.dtype.kind in "fiu":
            cells.numbers[1:, place] = column.to_numpy(float, na_value=np.nan)
        else:
            for row, cell in enumerate(column.astype(object).where(column.notna(), None), 1):
                cells.put(row, place, cell, ".")
    ours = {"wavelength": "across"}.get(str(frame.columns.name))
    table = find_table(cells, replace(choices, orientation=choices.orientation or ours))
    labels = frame.index if "across" in table.attrs["layout"] else frame.columns
    same = len(labels) == len(table.values) and table.names in (None, list(map(str, labels)))
    attrs = {str(key): value for key, value in frame.attrs.items() if key != "notes"}
    return replace(table, names=labels if same else table.names, kind=attrs.get("kind"), attrs=attrs)


def to_colour(spectra: "pd.DataFrame | pd.Series[float]") -> Any:
    """Convert a frame to colour-science's MultiSpectralDistributions, or a Series to a SpectralDistribution.

    `load` converts them back. colour-science is slow with more than about a thousand spectra.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.to_colour(sp.load("colorchecker")).values.shape
    (81, 24)
    """
    source = as_source(spectra)
    values, names = source.rows(np.asarray), [str(name) for name in np.asarray(source.names)]
    with colour_science() as colour:
        if isinstance(spectra, pd.Series):
            return colour.SpectralDistribution(values[0], source.grid, name=names[0])
        return colour.MultiSpectralDistributions(values.T, source.grid, labels=names)
