"""The options of a fit, checked and settled against the data."""

from dataclasses import dataclass
from typing import Any, Literal

from ..core.frames import Kind, kind_of
from ..core.grid import Array, as_grid, even_grid, within
from ..core.messages import SpectraError, require_choice
from ..core.source import Source, as_source, has_grid
from .preparation import Preparation, as_normalise
from .provenance import Provenance

Method = Literal["pca"]
Scaling = Literal["unit", "judd"]


@dataclass(frozen=True)
class Plan:
    """The data, how each block of it is prepared, and what is fitted to it."""

    source: Source
    prepare: Preparation
    about: Provenance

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
    centre: bool = True,
    normalise: Any = None,
    scaling: Scaling = "unit",
    wavelengths: Any = None,
    wavelength_range: tuple[float, ...] | None = None,
    kind: Kind | None = None,
) -> Plan:
    """Settle the options that `fit` documents."""
    require_choice("method", method, ("pca",))
    require_choice("scaling", scaling, ("unit", "judd"))
    source = as_source(spectra, wavelengths)
    grid = as_grid(wavelengths) if wavelengths is not None and has_grid(spectra) else source.grid
    about = Provenance(
        method=method,
        centre=bool(centre),
        normalise=as_normalise(normalise),
        scaling=scaling,
        kind=kind_of(kind, source.attrs),
        **{key: str(source.attrs[key]) for key in ("units", "source", "citation") if key in source.attrs},  # type: ignore[arg-type]
    )
    return Plan(source, Preparation(source.grid, narrowed(grid, wavelength_range), about.normalise), about)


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
