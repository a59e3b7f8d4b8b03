"""Commands for the topics beyond the main job."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import spectra_pca as sp

from ..core.messages import note, require_choice
from . import options as o
from .app import command
from .output import print_conditions, print_table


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
    basis: Annotated[list[str] | None, Option(help="Rank saved or published bases instead; repeat it.")] = None,
    components: o.Count = None,
    folds: Annotated[int, Option(help="Folds for the held-out errors.")] = 5,
    seed: o.Seed = 0,
    form: o.AsFormat = o.Format.table,
    reading: o.Reading,
    fitting: o.Fitting,
    colour: o.Colour,
) -> None:
    """Compare the methods of fitting on held-out spectra, up to -n components (6 by default)."""
    from ..storage.text import brief

    spectra, options = reading.load(source), fitting.keywords()
    if fitting.method or (basis and (options or components)):
        raise sp.SpectraError(
            "compare tries every method, or takes each --basis as it is. Leave out what contradicts that."
        )
    if basis:
        table = sp.compare_bases(spectra, basis, **colour.keywords())
    else:
        table = sp.compare_methods(spectra, components or 6, folds=folds, seed=seed, **options, **colour.keywords())
    print_table(brief(table) if form == o.Format.table else table, form)
    print_conditions(table)


@command
def cluster(
    source: o.Source,
    *,
    output: Annotated[Path | None, Option("--output", "-o", help="A folder for a page, figures and tables.")] = None,
    n_clusters: Annotated[int | None, Option("--n-clusters", "-k", help="By default, the best silhouette's.")] = None,
    space: Annotated[str, Option(help="Measure distance in spectra, scores or lab.")] = "spectra",
    components: o.Count = None,
    groups: Annotated[str | None, Option(help="A column of the file that holds known groups.")] = None,
    seed: o.Seed = 0,
    form: o.AsFormat = o.Format.table,
    force: o.Force = False,
    reading: o.Reading,
    preparing: o.Preparing,
    colour: o.Colour,
) -> None:
    """Group spectra by k-means. Prints each spectrum's cluster or, without -k, inertia and silhouette against k."""
    spectra, known = reading.load(source), None
    options: dict[str, Any] = {
        "space": space,
        "n_components": components,
        "seed": seed,
        **preparing.keywords(),
        **colour.keywords(),
    }
    if groups:
        require_choice("column", groups, list(sp.metadata(spectra).columns))
        known = sp.metadata(spectra)[groups].to_numpy()
    if output:
        from ..reports.groups import cluster_report

        page, curve = cluster_report(spectra, output, n_clusters, groups=known, overwrite=force, **options)
        print_table(curve, form)
        note(f"Wrote {page}")
    elif n_clusters is None:
        print_table(sp.cluster_curve(spectra, min(10, len(spectra)), groups=known, **options), form)
    else:
        found = sp.cluster(spectra, n_clusters, **options)
        print_table(found.labels.to_frame(), form)
        note(f"{found}" + ("" if known is None else f"; adjusted Rand index {found.agreement(known):.3f}"))


@command
def image(
    source: Annotated[str, Argument(help="A photograph, or a hyperspectral cube.", show_default=False)],
    *,
    output: o.OutputFolder,
    linear: Annotated[bool, Option("--linear", help="Undo a photograph's sRGB curve first.")] = False,
    components: o.Count = None,
    force: o.Force = False,
    reading: o.Reading,
    fitting: o.Fitting,
) -> None:
    """Show PCA on a photograph's pixels; or a cube's component maps, with the cube saved as -n scores a pixel."""
    from ..core.files import reading as naming_faults
    from ..loaders.readers import holds_arrays
    from ..loaders.request import File

    with naming_faults(source, "an image"):
        is_cube = holds_arrays(File(Path(source).expanduser()))
    if linear if is_cube else (components or fitting.keywords() or reading.keywords()):
        raise sp.SpectraError("--linear is for a photograph, and the other options are for a cube.")
    subject = sp.load_cube(source, **reading.keywords()) if is_cube else source
    options = fitting.keywords() if is_cube else {"linear": linear}
    note(f"Wrote {sp.image_report(subject, output, components, overwrite=force, **options)}")
