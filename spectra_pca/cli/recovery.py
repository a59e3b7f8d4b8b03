"""Commands that go from colours to spectra."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import spectra_pca as sp

from ..core.files import require_writable
from ..core.messages import note
from . import options as o
from .app import command
from .output import print_conditions, print_table

Space = Annotated[str | None, Option(help="xyz, lab or srgb; by default what the headings say, or xyz.")]
White = Annotated[str | None, Option(help="A perfect white on your scale: 255, 1, or one a channel, as 900:1020:700.")]
Noise = Annotated[float | None, Option(help="A response's standard deviation, as a fraction of white's.")]
Range = Annotated[str | None, Option("--wavelength-range", "--range", help="START:END[:STEP] in nm.")]


@dataclass(frozen=True)
class Seeing:
    illuminant: Annotated[str | None, o.option("Colour", "A name (D65 by default) or a file.")] = None
    observer: Annotated[str | None, o.option("Colour", "2 (CIE 1931, the default) or 10 (CIE 1964).")] = None
    sensors: Annotated[str | None, o.option("Colour", "A file of camera sensitivities, in place of an observer.")] = (
        None
    )

    def keywords(self) -> dict[str, Any]:
        loaders = {"illuminant": o.light, "observer": str, "sensors": sp.load}
        return {name: loaders[name](value) for name, value in o.given(self).items()}  # type: ignore[operator]


def _responses(text: str, space: str | None, white: str | None, reading: o.Reading) -> tuple[Any, dict[str, Any]]:
    """Read a file of colours, or one typed as numbers joined by colons."""
    from ..loaders.colours import load_colours
    from ..loaders.request import Choices

    many = "NUMBER[:NUMBER…]"
    scale = o.numbers(white, many) if white else None
    options = {"space": space and space.lower(), "white": scale[0] if scale and len(scale) == 1 else scale}
    if ":" in text and not Path(text).exists():
        return [o.numbers(text, many)], options
    return load_colours(text, Choices(sheet=reading.sheet, decimal=reading.decimal, encoding=reading.encoding)), options


@command
def recover(
    colours: Annotated[str, Argument(help="A table of one colour a row, or one colour as 41.2:21.3:1.9.")],
    *,
    output: o.OutputFile,
    training: Annotated[str, Option(help="Spectra like those wanted, a basis, or a saved recovery.")] = "cie2017",
    space: Space = None,
    white: White = None,
    method: Annotated[str | None, Option(help="kernel (the default), basis, wiener, weighted or clustered.")] = None,
    caution: Annotated[float | None, Option(help="Kernel: raise it from 0.12 for unfamiliar materials.")] = None,
    components: o.Count = None,
    noise: Noise = None,
    wavelength_range: Range = None,
    impossible: Annotated[str, Option(help="For a colour that no reflectance has: refuse, or nan.")] = "refuse",
    keep: Annotated[Path | None, Option("--save", help="Also save the trained recovery, as HDF5.")] = None,
    force: o.Force = False,
    seeing: Seeing,
    reading: o.Reading,
) -> None:
    """Recover spectra from XYZ, CIELAB, sRGB or camera responses."""
    inputs = [one for one in (colours, training, seeing.illuminant, seeing.sensors) if one]
    for path in filter(None, (output, keep)):
        require_writable(path, overwrite=force, inputs=inputs)
    if keep and keep.resolve() == output.resolve():
        raise sp.SpectraError("--save and --output name the same file. Give each its own.")
    responses, reading_options = _responses(colours, space, white, reading)
    given = {"method": method, "caution": caution, "n_components": components, "noise": noise, **seeing.keywords()}
    given["wavelength_range"] = o.span(wavelength_range)
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    trained = reading.saved(training) or reading.load(training)
    if not isinstance(trained, sp.Recovery):
        trained, options = sp.fit_recovery(trained, **options), {}
    spectra = sp.recover(responses, trained, impossible=impossible, **reading_options, **options)  # type: ignore[arg-type]
    sp.save(spectra, output, overwrite=force)
    if keep:
        trained.save(keep, overwrite=force)
    print(trained)
    note(f"Wrote {output}")


@command
def compare_recoveries(
    training: o.Source,
    *,
    test: Annotated[
        str | None, Option(help="Other spectra to try; by default, five folds of the training set.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="A folder for a page, a figure and tables.")] = None,
    noise: Noise = None,
    wavelength_range: Range = None,
    seed: o.Seed = 0,
    force: o.Force = False,
    seeing: Seeing,
    reading: o.Reading,
) -> None:
    """Measure each method of recovery, and its error against the number of sensor channels."""
    if output:
        from ..reports.page import require_free

        require_free(output, overwrite=force)
    spectra = reading.load(training)
    options: dict[str, Any] = {"noise": noise or 0, "seed": seed, **seeing.keywords()}
    options["test"] = sp.load(test, kind=spectra.attrs.get("kind")) if test else None
    options["wavelength_range"] = o.span(wavelength_range)
    methods = sp.compare_recoveries(spectra, **options)
    options.pop("observer", None)
    channels = sp.sensor_curve(spectra, **options)
    for table in (methods, channels):
        print_table(table)
        print_conditions(table)
        print()
    if output:
        from ..reports.recovery import recovery_report

        note(f"Wrote {recovery_report(methods, channels, spectra, output, overwrite=force)}")


@command
def metamers(
    colour: Annotated[str, Argument(help="One colour, as 41.2:21.3:1.9.")],
    basis_file: Annotated[str, Argument(help="A saved basis of reflectances, with more than three components.")],
    *,
    output: o.OutputFolder,
    second_light: Annotated[str, Option(help="The light under which they come apart.")] = "A",
    space: Space = None,
    white: White = None,
    force: o.Force = False,
    seeing: Seeing,
) -> None:
    """Show every reflectance of a basis that has one colour, and their spread under a second light."""
    from ..reports.recovery import metamer_report

    response, options = _responses(colour, space, white, o.Reading())
    found = sp.metamer_set(response, basis_file, **options, **seeing.keywords())
    note(f"Wrote {metamer_report(found, o.light(second_light), output, overwrite=force)}")
