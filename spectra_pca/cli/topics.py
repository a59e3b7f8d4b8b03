"""Commands for the topics beyond the main job."""

from typing import Annotated

from typer import Option

import spectra_pca as sp

from ..core.messages import note
from . import options as o
from .app import command
from .output import print_table


@command
def judd1964(
    *,
    output: o.OutputFolder,
    data: Annotated[str, Option(help="Measured daylight to set beside the paper's model.")] = "daylight",
    force: o.Force = False,
    reading: o.Reading,
) -> None:
    """Redraw the figures of Judd, MacAdam and Wyszecki (1964), and fit their model to measured daylight."""
    note(f"Wrote {sp.judd_report(reading.load(data), output, overwrite=force)}")


@command
def compare(
    source: o.Source,
    *,
    basis: Annotated[list[str], Option(help="A saved or published basis. Repeat it for each.")],
    form: o.AsFormat = o.Format.table,
    reading: o.Reading,
    colour: o.Colour,
) -> None:
    """Rank bases by their errors on the same spectra."""
    from ..storage.text import brief

    table = sp.compare_bases(reading.load(source), basis, **colour.keywords())
    print_table(brief(table) if form == o.Format.table else table, form)
    note("; ".join(f"{key} {value}" for key, value in table.attrs.items() if value))
