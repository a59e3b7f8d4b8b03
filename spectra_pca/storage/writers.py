"""Writing spectra for other programs."""

import pandas as pd

from ..core.files import PathLike, atomic


def save(spectra: pd.DataFrame, path: PathLike, *, overwrite: bool = False) -> None:
    """Write spectra as CSV, one a row, at full precision."""
    with atomic(path, overwrite=overwrite, inputs=spectra.attrs.get("files", ())) as scratch:
        spectra.to_csv(scratch, index_label="sample")
