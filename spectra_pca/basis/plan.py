"""The options of a fit, checked and settled against the data."""

import json
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from ..core.frames import Kind, kind_of, require_finite_sums
from ..core.grid import Array, as_grid, covers, describe, even_grid, within
from ..core.messages import SpectraError, require_choice, require_count
from ..core.source import Source, has_grid
from ..loaders.collection import names_files
from ..loaders.streams import source_of
from .clustered import DEFAULT_CLUSTERS
from .colorimetric import colour_metric
from .gaps import Missing, without_gaps
from .preparation import Preparation, as_normalise
from .provenance import Provenance
from .recipes import RECIPES, Recipe

Method = Literal["pca", "colorimetric", "nmf", "clustered"]
Scaling = Literal["unit", "judd"]

OWN_OPTIONS = {
    "colorimetric": ("training_lights", "observer", "sensors", "spectral_weight"),
    "clustered": ("n_clusters",),
}


@dataclass(frozen=True)
class Plan:
    """The data, how each block of it is prepared, and what is fitted to it."""

    source: Source
    prepare: Preparation
    about: Provenance
    root: Array  # Of the inner product; see `principal_axes`.
    n_components: int | None  # A recipe's own count.

    @property
    def grid(self) -> Array:
        return self.prepare.grid

    @property
    def factored(self) -> bool:
        return self.source.count < self.grid.size

    @property
    def streams(self) -> bool:
        """Whether the method needs only moments. These are also the nested ones."""
        return self.about.method in ("pca", "colorimetric")

    def gathered(self, job: str) -> Array:
        """Return all the prepared spectra, finite and in float64, for a job that cannot stream."""
        self.source.require_memory(job)

        def block(values: Array) -> Array:
            prepared = self.prepare(values).astype(float, copy=False)
            require_finite_sums(prepared, prepared, self.grid)
            return prepared

        return self.source.rows(block)

    def without_data(self) -> "Plan":
        """Return the plan in a form that is light enough to send to a worker."""
        return replace(self, source=Source((), self.source.grid, self.source.count))


def make_plan(
    spectra: Any,
    *,
    method: Method = "pca",
    centre: bool | None = None,
    normalise: Any = None,
    scaling: Scaling | None = None,
    recipe: str | None = None,
    wavelengths: Any = None,
    wavelength_range: tuple[float, ...] | None = None,
    kind: Kind | None = None,
    missing: Missing = "refuse",
    seed: int = 0,
    **own: Any,
) -> Plan:
    """Settle the options that `fit` documents."""
    own = {name: value for name, value in own.items() if value is not None}
    _require_sense(method, centre, scaling, recipe, missing, own)
    usual = RECIPES[recipe] if recipe else Recipe()
    normalise = usual.normalise if normalise is None else as_normalise(normalise)
    source = source_of(spectra, wavelengths)
    if wavelengths is not None and (has_grid(spectra) or names_files(spectra)):
        grid = narrowed(as_grid(wavelengths), wavelength_range)
    elif usual.grid:
        grid = narrowed(even_grid(*usual.grid), wavelength_range)
        require_cover(source.grid, grid, f"The recipe {recipe}")
    else:
        grid = narrowed(source.grid, wavelength_range)

    recorded: dict[str, Any] = {}
    if missing != "refuse":
        source = without_gaps(source, grid, missing, levelled=bool(normalise))
        grid, recorded["missing"] = source.grid, missing
    prepare = Preparation(source.grid, grid, normalise)
    root, centre = np.sqrt(prepare.widths), usual.centre if centre is None else bool(centre)
    scaled = scaling or usual.scaling
    if method == "colorimetric":
        root, settings = colour_metric(grid, prepare.widths, **own)
        recorded |= settings
    elif method != "pca":
        source.require_memory(f"method={method!r}")
        require_count("seed", seed, 0)
        centre, scaled, recorded["seed"] = method == "clustered", "unit", int(seed)
        if method == "clustered":
            require_count("n_clusters", own.setdefault("n_clusters", DEFAULT_CLUSTERS))
            recorded["n_clusters"] = int(own["n_clusters"])
    about = Provenance(
        method=method,
        centre=centre,
        normalise=normalise,
        scaling=scaled,
        recipe=recipe,
        options=json.dumps(recorded, ensure_ascii=False, default=float) if recorded else None,
        kind=kind_of(kind, source.attrs),
        **{key: str(source.attrs[key]) for key in ("units", "source", "citation") if key in source.attrs},  # type: ignore[arg-type]
    )
    return Plan(source, prepare, about, root, usual.n_components)


def _require_sense(method: str, centre: Any, scaling: Any, recipe: Any, missing: str, own: dict[str, Any]) -> None:
    require_choice("method", method, get_args(Method))
    require_choice("scaling", scaling or "unit", get_args(Scaling))
    require_choice("missing", missing, get_args(Missing))
    if recipe is not None:
        require_choice("recipe", recipe, RECIPES)
    for name in own.keys() - OWN_OPTIONS.get(method, ()):
        owner = next((other for other, names in OWN_OPTIONS.items() if name in names), None)
        raise SpectraError(f"{name} is an option of method={owner!r}." if owner else f"There is no option {name!r}.")
    if method in ("nmf", "clustered") and (scaling == "judd" or centre not in (None, method == "clustered")):
        raise SpectraError(
            "NMF is uncentred and clusters are centred, both with unit vectors. Leave those options out."
        )


def require_cover(measured: Array, grid: Array, owner: str) -> None:
    """Refuse spectra that cover only part of a grid, naming the option that narrows it."""
    if not covers(measured, grid[0], grid[-1]):
        shared = grid[within(grid, measured[0], measured[-1])]
        remedy = "They do not overlap."
        if shared.size > 1:
            start, end = f"{shared[0]:g}", f"{shared[-1]:g}"
            remedy = f"To use the overlap, pass wavelength_range=({start}, {end}) (--range {start}:{end})."
        raise SpectraError(f"{owner} needs {describe(grid)}, and the spectra span {describe(measured)}. {remedy}")


def narrowed(grid: Array, wavelength_range: tuple[float, ...] | None) -> Array:
    """Return the bands of `grid` from (start, end), or the even grid (start, end, step)."""
    if wavelength_range is None:
        return grid
    if len(wavelength_range) == 3:
        return even_grid(*wavelength_range)
    if len(wavelength_range) != 2 or within(grid, *wavelength_range).sum() < 2:
        raise SpectraError(
            f"The range {wavelength_range} holds fewer than two bands of {grid[0]:g}–{grid[-1]:g} nm. "
            "Give (start, end) or (start, end, step) in nm."
        )
    return as_grid(grid[within(grid, *wavelength_range)])
