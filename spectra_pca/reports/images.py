"""Reports on a photograph and on a cube."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .. import plot
from ..basis.fitting import fit
from ..basis.front import Basis
from ..colorimetry.quadrature import why_no_colour
from ..core.cube import Cube
from ..core.files import PathLike
from ..core.resampling import resample
from ..imaging.compression import compress
from ..imaging.photograph import PixelPCA, image_pca
from ..plot.errors import measure_label
from ..reconstruction.measures import errors
from .page import Chapter, Section, panels, require_free, write_report

_MAP_SIDE = 400
_PICTURE_SIDE = 900


def image_report(
    image: Any, folder: PathLike, n_components: int | None = None, *, overwrite: bool = False, **options: Any
) -> Path:
    """Write a page of figures for a photograph or a cube, and return its path.

    Parameters
    ----------
    image : path or array of a photograph, or Cube
    folder : str or Path
        For a cube it also gets ``cube.h5``, as from `compress`.
    n_components : int, default 6
        For a cube.
    overwrite : bool
    **options
        Those of `image_pca` for a photograph, and of `fit` for a cube.

    Examples
    --------
    >>> import numpy as np, spectra_pca as sp
    >>> sp.image_report(np.random.default_rng(0).random((20, 30, 3)), "photo").name  # doctest: +SKIP
    'index.html'
    """
    require_free(folder, overwrite=overwrite)
    if not isinstance(image, Cube):
        return write_report(
            folder, "The colours of a photograph", [_photograph(image_pca(image, **options))], overwrite=overwrite
        )
    basis = fit(image, n_components or min(6, image.wavelengths.size - 1), **options)
    with TemporaryDirectory() as scratch:
        figures = compress(image, basis, Path(scratch, "cube.h5"))
        saved = Path(scratch, "cube.h5").read_bytes()
    answer = (
        f"{basis.n_components} components explain {100 * basis.variance_ratio.sum():.2f} % of the variance. Saved as "
        f"scores, the cube is {figures['size_ratio']:.1f} times smaller, with mean RMSE {figures['rmse_mean']:.3g}."
    )
    figure, (left, right) = panels(2, width_ratios=(2, 3))
    plot.mean(basis, ax=left)
    plot.vectors(basis, ax=right)
    facts = basis.summary() | image.summary() | {key.replace("_", " "): f"{one:.4g}" for key, one in figures.items()}
    sections = [
        *map_sections(image, basis),
        Section("Mean and vectors", "", ("vectors", figure)),
        Section("Settings", facts=facts),
    ]
    chapter = Chapter(
        image.attrs.get("source", "The cube"), answer, sections, {"cube.h5": saved}, image.attrs.get("files", ())
    )
    return write_report(folder, "The components of a cube", [chapter], overwrite=overwrite)


def map_sections(cube: Cube, basis: Basis, **colour: Any) -> list[Section]:
    """Return a cube's true colour, error map and component maps."""
    small = cube.thinned(_MAP_SIDE)
    small = replace(small, mask=small.image(resample(small, basis.wavelengths).notna().all(axis=1)) == 1)
    aspect = float(np.clip(small.mask.shape[0] / small.mask.shape[1], 0.3, 1.5))
    scores, measured = basis.project(small), errors(small, basis, kind=basis.provenance.kind, **colour)  # type: ignore[arg-type]
    shown = [name for name in ("rmse", "delta_e") if name in measured]
    coloured = not why_no_colour(cube.wavelengths)
    overview, axes = panels(len(shown) + coloured, height=0.6 + 7.5 / max(len(shown) + coloured, 2) * aspect)
    text = "Each pixel's error with the saved basis. Pixels that are masked or have gaps are blank."
    if coloured:
        plot.true_colour(small, ax=axes[0]).set_title("True colour", fontsize="medium")
        lit = {"reflectance": "under D65", "light": "as the light is"}.get(cube.attrs.get("kind", ""))
        text = f"The rendering is sRGB, {lit or 'white-balanced since the kind is not stated'}. {text}"
    for name, ax in zip(shown, axes[coloured:], strict=True):
        plot.pixel_map(small, measured[name], label=measure_label(name, measured.attrs), ax=ax)

    columns = list(scores.columns[:6])
    maps, axes = panels(3, -(-len(columns) // 3), height=0.5 + 2.3 * aspect)
    for ax in axes:
        ax.axis("off")
    for column, ax in zip(columns, axes, strict=False):
        plot.pixel_map(small, scores[column], label="Cluster" if column == "cluster" else f"Score {column}", ax=ax)
    return [
        Section("The scene and its errors", text, ("scene", overview)),
        Section("Component maps", "", ("maps", maps)),
    ]


def _photograph(found: PixelPCA) -> Chapter:
    table, coding = found.axes, found.coding()
    names = table["name"].where(table["cosine"] >= 0.9, "mostly " + table["name"]).tolist()
    shares = ", ".join(
        f"{name} ({100 * share:.1f} %)" for name, share in zip(names, table["variance_ratio"], strict=True)
    )

    histograms, (ax,) = panels()
    plot.pixel_histograms(found, ax=ax)
    cube, (ax,) = panels(height=5.2, subplot_kw={"projection": "3d"})
    plot.pixel_cloud(found, ax=ax)
    clouds, (left, right) = panels(2, height=4.6, subplot_kw={"projection": "3d"})
    plot.pixel_cloud(found, view="centred", ax=left)
    plot.pixel_cloud(found, view="pca", ax=right)
    covariances, (left, right) = panels(2)
    plot.pixel_covariance(found, ax=left).set_title("R, G and B", fontsize="medium")
    plot.pixel_covariance(found, rotated=True, ax=right).set_title("Components", fontsize="medium")
    centring, (ax,) = panels()
    plot.pixel_centring(found, ax=ax)
    efficiency, (ax,) = panels()
    plot.pixel_coding(found, ax=ax)

    step, (rows, columns) = -(-max(found.opaque.shape) // _PICTURE_SIDE), found.opaque.shape
    pictures, axes = panels(2, 2, height=0.4 + 4.4 * float(np.clip(rows / columns, 0.2, 1.2)))
    titles = ["The photograph", *(f"Component {number} alone: {name}" for number, name in enumerate(names, 1))]
    for components, title, ax in zip([(1, 2, 3), (1,), (2,), (3,)], titles, axes, strict=True):
        shown = np.dstack([found.displayed(found.carried_by(*components, step=step)), found.opaque[::step, ::step]])
        plot.picture(shown, ax=ax).set_title(title, fontsize="medium")

    angle = np.degrees(np.arccos(min(abs(found.uncentred_axis @ found.vectors[0]), 1)))
    values = (
        "Values are linear, with the sRGB curve undone." if found.linear else "Values are as the file encodes them."
    )
    sections = [
        Section(
            "The axes",
            f"{values} Each axis is named for the nearest of (1, 1, 1), (−1, −1, 2) and (1, −1, 0).",
            table=table,
        ),
        Section("The image, one component at a time", "Each is added to the mean colour.", ("components", pictures)),
        Section("Histograms", "", ("histograms", histograms)),
        Section("The pixels in the RGB cube", "Grey shadows fall on the three colour planes.", ("cube", cube)),
        Section(
            "Centred, then turned",
            "PCA moves the origin to the mean and turns the cube, planes and all.",
            ("clouds", clouds),
        ),
        Section("Covariance before and after", "The components are uncorrelated.", ("covariance", covariances)),
        Section(
            "Why centre?",
            f"Uncentred, the first axis must pass through black, and here it lies {angle:.1f}° from the centred one.",
            ("centring", centring),
        ),
        Section(
            "Efficient coding",
            "A fixed number of levels a pixel, split between the three axes in the best way, each with a Lloyd–Max "
            "quantiser. The components win in so far as R, G and B are correlated.",
            ("coding", efficiency),
            coding.iloc[2::3],
        ),
    ]
    answer = f"The principal axes of the {found.opaque.sum():,} pixels are {shares}."
    inputs = (str(found.source),) if found.source else ()
    return Chapter(
        found.source.name if found.source else "The photograph",
        answer,
        sections,
        {"axes.csv": table, "coding.csv": coding},
        inputs,
    )
