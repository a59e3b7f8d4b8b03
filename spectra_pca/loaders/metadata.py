"""Columns that describe samples, kept apart from the spectra."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..core.messages import SpectraError


class Metadata(dict[str, list[Any]]):
    """Columns as plain lists, which pandas can compare when it joins frames and write to Parquet."""

    names: "pd.Index[Any]"

    @classmethod
    def of(cls, names: "pd.Index[Any]", columns: Mapping[str, Any]) -> "Metadata":
        found = cls({label: pd.Series(values).tolist() for label, values in columns.items()})
        found.names = names
        return found

    def __deepcopy__(self, memo: Any) -> "Metadata":
        # pandas copies attrs on every operation, which would cost more than the operation.
        return self


def metadata(spectra: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that `load` set aside (names, XYZ, dates…), one row for each row of `spectra`.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.metadata(sp.load("colorchecker")).shape
    (24, 0)
    """
    found = spectra.attrs.get("metadata")
    if not isinstance(found, Metadata):
        return pd.DataFrame(index=spectra.index)
    table = pd.DataFrame(dict(found), index=found.names)
    if table.index.equals(spectra.index):
        return table
    if not (table.index.is_unique and spectra.index.to_flat_index().isin(table.index).all()):
        raise SpectraError(
            "The samples' names no longer identify their metadata. Read it before renaming or selecting rows."
        )
    return table.reindex(spectra.index)
