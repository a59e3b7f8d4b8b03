"""Commands of the main job."""

from typing import Annotated, Any

from typer import Argument, Option

import spectra_pca as sp

from ..core.files import require_writable
from ..core.messages import note, printable
from . import options as o
from .app import command
from .output import print_facts, print_table


@command
def report(
    source: o.OptionalSource = None,
    *,
    output: o.OutputFolder,
    components: o.Count = None,
    target: o.Target = None,
    max_components: Annotated[int | None, Option(help="Where the error curve ends.")] = None,
    folds: Annotated[int, Option(help="Folds for the held-out errors; 0 for none.")] = 5,
    seed: o.Seed = 0,
    force: o.Force = False,
    reading: o.Reading,
    fitting: o.Fitting,
    colour: o.Colour,
    running: o.Running,
) -> None:
    """Find how many components the data needs: a page, figures, errors.csv and basis.h5.

    With no source, it analyses the embedded daylight and reflectances.
    """
    from ..reports.main_job import run_report
    from ..storage.text import brief

    spectra = reading.open(source, distributed=running.wanted) if source else None
    page, analyses = run_report(
        spectra,
        output,
        components,
        overwrite=force,
        target=target,
        max_components=max_components,
        folds=folds,
        seed=seed,
        **fitting.keywords(),
        **colour.keywords(),
    )
    for analysis in analyses:
        for table in (brief(analysis.curve), analysis.counts()):
            print_table(table)
            print()
        print(printable(analysis.answer), end="\n\n")
    note(f"Wrote {page}")


@command
def fit(
    source: o.Source,
    *,
    output: o.OutputFile,
    components: o.Count = None,
    target: o.Target = None,
    folds: o.Folds = None,
    seed: o.Seed = 0,
    scores: Annotated[bool, Option("--scores", help="Store each spectrum's scores too.")] = False,
    force: o.Force = False,
    reading: o.Reading,
    fitting: o.Fitting,
    colour: o.Colour,
    running: o.Running,
) -> None:
    """Fit a basis of -n components, or of the fewest that meet --target, and save it as HDF5."""
    if components is None and not target and not fitting.recipe:
        raise sp.SpectraError("Say how many components: -n 4, or --target 'delta_e_p95<1'.")
    if not target and (folds or colour.illuminant):
        raise sp.SpectraError("--folds and --illuminant say how a --target is measured. Give one, or leave them out.")
    spectra, options = reading.open(source, distributed=running.wanted), fitting.keywords()
    require_writable(output, overwrite=force, inputs=spectra.attrs.get("files", ()))
    if target:
        curve = sp.error_curve(
            spectra, components, target=target, folds=folds, seed=seed, **options, **colour.keywords()
        )
        components = sp.components_needed(curve, target)
        note(f"{components} components meet {target}. {conditions(curve.attrs)}")
    observer = colour.observer if fitting.method == "colorimetric" and not fitting.sensors else None
    basis = sp.fit(spectra, components, observer=observer, seed=seed, **options)
    figures = {}
    if scores and isinstance(spectra, sp.Cube):
        figures = sp.compress(spectra, basis, output, overwrite=force)
    else:
        basis.save(output, scores=basis.project(spectra) if scores else None, overwrite=force)
    print(basis)
    print_facts({f"  {key}": f"{value:.4g}" for key, value in figures.items()})
    note(f"Wrote {output}")


@command
def errors(
    source: o.Source,
    *,
    components: o.Count = None,
    basis: Annotated[str | None, Option(help="Measure this saved or published basis, and fit none.")] = None,
    folds: o.Folds = None,
    seed: o.Seed = 0,
    form: o.AsFormat = o.Format.table,
    reading: o.Reading,
    fitting: o.Fitting,
    colour: o.Colour,
    running: o.Running,
) -> None:
    """Print the error at each component count, up to -n (12 by default)."""
    spectra = reading.open(source, distributed=running.wanted)
    curve = sp.error_curve(
        spectra, components, basis=basis, folds=folds, seed=seed, **fitting.keywords(), **colour.keywords()
    )
    print_table(curve, form)
    note(conditions(curve.attrs))


@command
def reconstruct(
    basis_file: Annotated[str, Argument(help="A saved or published basis.", show_default=False)],
    source: o.OptionalSource = None,
    *,
    output: o.OutputFile,
    components: o.Count = None,
    sample: Annotated[int | None, Option(help="Draw this many synthetic spectra.")] = None,
    bounds: Annotated[str | None, Option(help="LOW:HIGH that every value keeps within, such as 0:1 or 0:inf.")] = None,
    seed: o.Seed = 0,
    force: o.Force = False,
    reading: o.Reading,
) -> None:
    """Write a pseudo-dataset: SOURCE as the basis rebuilds it, a --sample, or else its stored scores."""
    if source and sample is not None:
        raise sp.SpectraError("Give a SOURCE or --sample, not both.")
    limits = o.numbers(bounds, "LOW:HIGH") if bounds else None
    require_writable(output, overwrite=force, inputs=[basis_file])
    basis = sp.load_basis(basis_file)
    basis = basis if components is None else basis.truncate(components)
    if source:
        original = reading.open(source)
        spectra: Any = basis.approximate(original, bounds=limits)
        if isinstance(original, sp.Cube):
            spectra = sp.Cube(original.image(spectra), basis.wavelengths, original.mask, original.attrs)
    elif sample is not None:
        spectra = basis.sample(sample, seed=seed, bounds=limits)
    elif isinstance(restored := reading.saved(basis_file), sp.Cube) and not (limits or components):
        spectra = restored
    elif basis.scores is not None:
        spectra = basis.reconstruct(basis.scores, bounds=limits)
    else:
        raise sp.SpectraError(
            f"{basis_file} holds no scores. Give a SOURCE or --sample, or fit it again with --scores."
        )
    sp.save(spectra, output, overwrite=force)
    note(f"Wrote {output}")


def conditions(attrs: dict[object, object]) -> str:
    """Say how an error curve was measured."""
    how = f"Held out, in {attrs['folds']} folds" if attrs.get("folds") else "In sample"
    how = "The basis as given" if "basis" in attrs else how
    colour = [str(attrs[key]) for key in ("illuminant", "observer") if key in attrs]
    why = "they need 400–700 nm" if attrs["kind"] else "they need --kind"
    return f"{how}; {'; '.join(colour) or f'no colour errors: {why}'}."
