"""Commands about data sets and files."""

import spectra_pca as sp

from ..core.files import require_writable
from ..core.messages import listing, note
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
    from ..core.grid import describe

    spectra = reading.saved(source) or reading.open(source)
    if not hasattr(spectra, "columns") or isinstance(spectra, sp.Basis):
        print_facts(spectra.summary())
        return
    values, attrs = spectra.to_numpy(), spectra.attrs
    facts = {
        "format": "; ".join(attrs[key] for key in ("format", "layout") if key in attrs),
        "spectra": f"{len(spectra):,}: {listing(spectra.index, 4)}",
        "wavelengths": describe(spectra.columns.to_numpy()),
        "values": f"{spectra.min().min():.6g} to {spectra.max().max():.6g}; {(values != values).sum():,} missing",
        "kind": attrs.get("kind", "not stated; --kind gives colour errors"),
        "units": attrs.get("units"),
        "metadata": listing(attrs.get("metadata", ())),
        "notes": " ".join(attrs.get("notes", ())),
        "citation": attrs.get("citation"),
        "terms": sp.datasets()["terms"].get(source[0]) if "format" not in attrs else None,
    }
    print_facts({label: text for label, text in facts.items() if text})


@command
def convert(source: o.Source, *, output: o.OutputFile, force: o.Force = False, reading: o.Reading) -> None:
    """Write spectra as .csv, .xlsx, .cgats, .mat or .h5, or export a basis to .csv or Psychtoolbox's .mat.

    A cube is written as .h5, or as .hdr for ENVI.
    """
    require_writable(output, overwrite=force, inputs=source)
    saved = reading.saved(source)
    if saved is not None and isinstance(saved, sp.Recovery):  # Plain spectra need not import recovery.
        raise sp.SpectraError(f"{source[0]} holds a recovery, which has no other format. Apply it with recover.")
    sp.save(saved or reading.open(source), output, overwrite=force)
    note(f"Wrote {output}")
