"""Commands about data sets and files."""

from pathlib import Path

import spectra_pca as sp

from . import options as o
from .app import command
from .output import print_facts, print_table


@command
def datasets(*, form: o.AsFormat = o.Format.table) -> None:
    """List the data sets known by name. `info NAME` adds one's citation and terms."""
    table = sp.datasets()
    print_table(table.iloc[:, :5] if form == o.Format.table else table, form)


@command
def info(source: o.Source, *, reading: o.Reading) -> None:
    """Show what a data set, a file of spectra or a saved basis holds, and how it was read."""
    from ..core import hdf5
    from ..core.grid import describe

    if Path(source).is_file() and hdf5.library().is_hdf5(source):
        print_facts(sp.load_basis(source).summary())
        return
    spectra = reading.load(source)
    print_facts({"spectra": len(spectra), "wavelengths": describe(spectra.columns.to_numpy()), **spectra.attrs})
