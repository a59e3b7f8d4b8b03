"""The options of a fit, checked and settled against the data."""

from dataclasses import dataclass
from typing import Any, Literal

from ..core.frames import Kind, kind_of
from ..core.grid import Array, as_grid, covers, describe, even_grid, within
from ..core.messages import SpectraError, require_choice
from ..core.source import Source, as_source, has_grid
from .preparation import Preparation, as_normalise
from .provenance import Provenance
from .recipes import RECIPES, Recipe

Method = Literal["pca"]
Scaling = Literal["unit", "judd"]


@dataclass(frozen=True)
class Plan:
    """The data, how each block of it is prepared, and what is fitted to it."""

    source: Source
    prepare: Preparation
    about: Provenance
    n_components: int | None = None  # A recipe's own count.

    @property
    def grid(self) -> Array:
        return self.prepare.grid

    @property
    def factored(self) -> bool:
        return self.source.count < self.grid.size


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
) -> Plan:
    """Settle the options that `fit` documents."""
    require_choice("method", method, ("pca",))
    if recipe is not None:
        require_choice("recipe", recipe, RECIPES)
    usual = RECIPES[recipe] if recipe else Recipe()
    require_choice("scaling", scaling or usual.scaling, ("unit", "judd"))
    source = as_source(spectra, wavelengths)
    if wavelengths is not None and has_grid(spectra):
        grid = narrowed(as_grid(wavelengths), wavelength_range)
    elif usual.grid:
        grid = narrowed(even_grid(*usual.grid), wavelength_range)
        require_cover(source.grid, grid, f"The recipe {recipe}")
    else:
        grid = narrowed(source.grid, wavelength_range)
    about = Provenance(
        method=method,
        centre=usual.centre if centre is None else bool(centre),
        normalise=usual.normalise if normalise is None else as_normalise(normalise),
        scaling=scaling or usual.scaling,
        recipe=recipe,
        kind=kind_of(kind, source.attrs),
        **{key: str(source.attrs[key]) for key in ("units", "source", "citation") if key in source.attrs},  # type: ignore[arg-type]
    )
    return Plan(source, Preparation(source.grid, grid, about.normalise), about, usual.n_components)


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
