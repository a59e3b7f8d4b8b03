"""All the reflectances of a basis that share one colour (Morovic and Finlayson 2006).

They are one of them plus any mix of metameric blacks, which give no response. The bounds cut that
flat to a convex body, whose extremes come from linear programming.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..basis.bounds import as_bounds
from ..basis.front import Basis
from ..basis.loading import as_basis
from ..basis.pca import peak_signs
from ..colorimetry.cielab import delta_e, lab
from ..core.frames import spectra_frame
from ..core.grid import Array
from ..core.messages import SpectraError, printable, quiet_imports, require_count
from .device import Device, Space

_DIRECTIONS = 100


def _furthest(directions: Array, matrix: Array, limits: Array) -> Array:
    """Return, for each direction, the point furthest along it with ``matrix @ point <= limits``."""
    with quiet_imports():
        from scipy.optimize import linprog
    solutions = [linprog(-direction, matrix, limits, bounds=(None, None)) for direction in directions]
    return np.array([one.x if one.success else np.full(matrix.shape[1], np.nan) for one in solutions])


@dataclass(frozen=True, eq=False, repr=False)
class MetamerSet:
    """What `metamer_set` found; ``plot.metamers`` and ``plot.mismatch`` draw it.

    Attributes
    ----------
    centre : Series, shape (bands,)
        The member furthest from the bounds.
    blacks : DataFrame, shape (components − channels, bands)
        Orthonormal metameric blacks.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> grey = sp.metamer_set([50, 0, 0], sp.fit(sp.load("cie2017"), 6), space="lab")
    >>> len(grey.blacks), bool(grey.colours("A")["delta_e"].max() > 5)
    (3, True)
    """

    centre: "pd.Series[float]"
    blacks: pd.DataFrame
    bounds: tuple[float, float]
    device: Device

    @cached_property
    def _body(self) -> tuple[Array, Array]:
        blacks, centre = self.blacks.to_numpy().T, self.centre.to_numpy()
        return np.vstack([blacks, -blacks]), np.concatenate([self.bounds[1] - centre, centre - self.bounds[0]]).clip(0)

    def _members(self, mixes: Array) -> pd.DataFrame:
        values = (self.centre.to_numpy() + mixes @ self.blacks.to_numpy()).clip(*self.bounds)
        return spectra_frame(values, self.centre.index.to_numpy(), None, {"kind": "reflectance"})

    @cached_property
    def envelope(self) -> pd.DataFrame:
        """The least and greatest value of any member at each wavelength, as the rows ``lower`` and ``upper``."""
        extremes = self._members(_furthest(self._body[0], *self._body))
        return extremes.agg(["min", "max"]).set_axis(["lower", "upper"])

    def sample(self, n: int, *, seed: int = 0) -> pd.DataFrame:
        """Draw `n` members (n, bands) about uniformly, each by its own hit-and-run walk (Smith 1984)."""
        require_count("The number of spectra", n)
        (matrix, limits), rng = self._body, np.random.default_rng(seed)
        # Steps shaped like the body cross a long, thin one in few moves.
        corners = _furthest(np.vstack([np.eye(len(self.blacks)), -np.eye(len(self.blacks))]), matrix, limits)
        shape = np.vstack([corners - corners.mean(axis=0), 0.02 * np.ptp(corners) * np.eye(len(self.blacks))])
        mixes = np.zeros((n, len(self.blacks)))
        for _ in range(30 * len(self.blacks) if shape.any() else 0):
            directions = rng.standard_normal((n, len(shape))) @ shape
            closeness = directions @ matrix.T / (limits - mixes @ matrix.T).clip(1e-15)
            mixes += rng.uniform(1 / closeness.min(axis=1), 1 / closeness.max(axis=1))[:, None] * directions
        return self._members(mixes)

    def colours(self, illuminant: Any, *, observer: str | int | None = None) -> pd.DataFrame:
        """Return the edge of the set's colours under another light, as ``L``, ``a``, ``b`` and ``delta_e``.

        ΔE00 is from the centre. The rows are the members furthest along 100 directions, so its
        greatest value is a close lower bound.
        """
        other = Device.of(
            self.centre.index.to_numpy(), "reflectance", illuminant, observer or self.device.observer, None
        )
        turn, height = np.arange(_DIRECTIONS) * np.pi * (3 - np.sqrt(5)), np.linspace(-1, 1, _DIRECTIONS)
        sphere = np.column_stack([np.sqrt(1 - height**2) * np.cos(turn), np.sqrt(1 - height**2) * np.sin(turn), height])
        # Directions are spread over the colours that the blacks can reach, however flat that body is.
        reach = np.linalg.svd(other.matrix @ self.blacks.to_numpy().T, full_matrices=False)[2]
        members = self._members(_furthest(sphere[:, : len(reach)] @ reach, *self._body)).to_numpy()
        seen, middle = lab(other.matrix @ members.T), lab(other.matrix @ self.centre.to_numpy()[:, None])
        table = pd.DataFrame(np.vstack([seen, delta_e(middle, seen)]).T, columns=["L", "a", "b", "delta_e"])
        table.attrs.update(other.conditions, centre=middle[:, 0].tolist())
        return table

    def __repr__(self) -> str:
        return f"MetamerSet of {len(self.blacks)} dimensions ({printable('; '.join(self.device.conditions.values()))})"


def metamer_set(
    response: Any,
    basis: Basis | str,
    *,
    space: Space | None = None,
    white: Any = None,
    illuminant: Any = None,
    observer: str | int | None = None,
    sensors: Any = None,
    bounds: tuple[float, float] = (0, 1),
) -> MetamerSet:
    """Find every reflectance within a basis and within bounds that has one response.

    Parameters
    ----------
    response : array_like, shape (channels,)
    basis : Basis or saved file
        Of reflectances, not normalised, with more components than there are channels.
    space, white, illuminant, observer, sensors
        As in `recover`.
    bounds : (low, high)

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.metamer_set([20, 21, 22], sp.fit(sp.load("cie2017"), 6)).sample(10).shape
    (10, 81)
    """
    basis, (low, high) = as_basis(basis), as_bounds(bounds)
    basis.require_one_space()
    if basis.provenance.normalise or basis.provenance.kind == "light" or not np.isfinite([low, high]).all():
        raise SpectraError("A metamer set needs finite bounds, and a basis of reflectances that is not normalised.")
    device = Device.of(basis.wavelengths, "reflectance", illuminant, observer, sensors)
    wanted = device.relative(response, space, white).to_numpy()
    if len(wanted) != 1:
        raise SpectraError(f"Give one colour, not {len(wanted)}.")
    mean, axes = basis.model.mean, np.linalg.qr(basis.model.vectors.T)[0].T
    seen = device.matrix @ axes.T
    blacks = np.linalg.svd(seen)[2][np.linalg.matrix_rank(seen) :] @ axes
    if not len(blacks):
        raise SpectraError(f"{len(axes)} components leave no freedom once the colour is fixed. Fit more.")
    blacks *= peak_signs(blacks)
    one = mean + np.linalg.lstsq(seen, wanted[0] - device.matrix @ mean)[0] @ axes

    # The centre keeps the widest margin from both bounds; a negative margin means that there is no member.
    margins = np.column_stack([np.vstack([blacks.T, -blacks.T]), np.ones(2 * mean.size)])
    *mix, margin = _furthest(np.eye(len(blacks) + 1)[-1:], margins, np.concatenate([high - one, one - low]))[0]
    if not (margin >= -1e-9 and device.matches(one[None] @ device.matrix.T, wanted)[0]):
        raise SpectraError(
            f"No spectrum of this basis within {low:g} to {high:g} has that colour. Fit more components."
        )
    centre = pd.Series((one + np.array(mix) @ blacks).clip(low, high), basis.mean.index, name="centre")
    return MetamerSet(
        centre, spectra_frame(blacks, basis.wavelengths, pd.RangeIndex(1, len(blacks) + 1)), (low, high), device
    )
