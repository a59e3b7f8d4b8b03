"""All that the 1964 paper did, for any measured set of daylight."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..basis.fitting import gather, solve
from ..basis.front import Basis
from ..basis.loading import from_record
from ..basis.plan import make_plan
from ..colorimetry.tables import FINE
from ..colorimetry.tristimulus import xyz_weights
from ..core import hdf5
from ..core.files import PathLike, reading
from ..core.grid import Array
from ..core.messages import SpectraError, described
from .phases import apply_formulae, reconstitute, temperatures
from .temperature import MAX_DUV, isotherm, locate


@dataclass(frozen=True, eq=False, repr=False)
class DaylightModel:
    """A basis with its own chromaticity locus and formulae, made by `fit_model` or `load_model`.

    Temperatures are on today's scale, and colour is for the CIE 1931 2° observer.

    Attributes
    ----------
    basis : Basis
    locus : ndarray, shape (3,)
        y as coefficients of 1, x and x².
    formulae : ndarray, shape (3, 3)
        D, M1·D and M2·D, as coefficients of 1, x and y.
    cct_range : (float, float)
        The lowest and highest temperature measured, in kelvin. Nothing is extrapolated.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> model = sp.daylight.fit_model(sp.load("daylight"), wavelength_range=(360, 700))
    >>> model.phase([5500, 6500]).shape
    (2, 35)
    """

    basis: Basis
    locus: Array
    formulae: Array
    cct_range: tuple[float, float]

    def chromaticity(self, cct: Any) -> pd.DataFrame:
        """Return ``x`` and ``y`` where the isotemperature line of each temperature in kelvin crosses the locus."""
        index = temperatures(cct, *self.cct_range, "this model")

        def above(duv: Array) -> Any:
            x, y = isotherm(index, duv)
            return y - np.polyval(self.locus[::-1], x)

        duv = np.zeros(len(index))
        for _ in range(8):  # Newton's method
            gap = above(duv)
            duv = (duv - gap * 1e-7 / (above(duv + 1e-7) - gap)).clip(-MAX_DUV, MAX_DUV)
        missed = ~(np.abs(above(duv)) < 1e-10)
        if missed.any():
            raise SpectraError(f"The fitted locus is too far from white at {index[missed][0]:g} K to give a phase.")
        return pd.DataFrame(isotherm(index, duv).T, index, ["x", "y"])

    def multiples(self, xy: Any) -> pd.DataFrame:
        """Return the scalar multiples ``M1`` and ``M2`` that give chromaticities of shape (n, 2)."""
        return apply_formulae(self.formulae, xy)

    def phase(self, cct: Any, *, wavelengths: Any = None) -> pd.DataFrame:
        """Return spectra (temperatures, bands) at temperatures in kelvin, optionally on other `wavelengths` in nm."""
        return reconstitute(self.basis, self.multiples(self.chromaticity(cct)), wavelengths)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model to HDF5, atomically. `load_model` reads it all, and `load_basis` the basis."""
        arrays = {
            "locus": (("power_of_x",), self.locus),
            "formulae": (("formula", "term"), self.formulae),
            "formula": (("formula",), hdf5.labels(["D", "M1*D", "M2*D"])),
            "term": (("term",), hdf5.labels(["1", "x", "y"])),
        }
        attrs = {"content": "daylight model", "cct_min": self.cct_range[0], "cct_max": self.cct_range[1]}
        hdf5.write(path, self.basis.to_record() | hdf5.Record(attrs, arrays), overwrite=overwrite)

    def summary(self) -> dict[str, str]:
        """Return the locus and the formulae as labelled lines of text."""

        def written(coefficients: Array, terms: tuple[str, ...] = ("", "x", "y")) -> str:
            parts = (f"{'−' if c < 0 else '+'} {abs(c):.5g}{t}" for c, t in zip(coefficients, terms, strict=True))
            return " ".join(parts).removeprefix("+ ")

        return {
            "locus": f"y = {written(self.locus, ('', 'x', 'x²'))}",
            "D": written(self.formulae[0]),
            "M1": f"({written(self.formulae[1])}) / D",
            "M2": f"({written(self.formulae[2])}) / D",
            "temperatures": f"{self.cct_range[0]:.0f}–{self.cct_range[1]:.0f} K",
        }

    def __repr__(self) -> str:
        return f"{described('DaylightModel', self.summary())}\n{self.basis!r}"


def fit_model(spectra: Any, n_components: int | None = None, **options: Any) -> DaylightModel:
    """Fit characteristic vectors, the chromaticity locus and the formulae for M1 and M2 to measured daylight.

    Parameters
    ----------
    spectra : DataFrame or array, shape (spectra, bands)
    n_components : int, optional
        Four by default, and at least the two from which phases are built.
    **options
        Those of `spectra_pca.fit`, over ``recipe="judd1964"``. Use ``wavelength_range`` for spectra
        that cover less than 330–700 nm, or to keep more, as in ``(300, 830, 5)``.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> model = sp.daylight.fit_model(sp.load("daylight"), wavelength_range=(360, 830, 5))
    >>> round(sp.daylight.cct(model.phase(7000))["cct"].item())
    7000
    """
    plan = make_plan(spectra, **{"recipe": "judd1964", **options})
    about = plan.about
    if about.kind == "reflectance" or not about.centre or not about.normalise or about.method != "pca":
        raise SpectraError("A daylight model is centred PCA of normalised lights. Give lights, and keep those options.")
    basis = solve(plan, gather(plan), n_components or plan.n_components)
    if basis.n_components < 2:
        raise SpectraError("A daylight model needs at least two components, for M1 and M2.")
    weights = xyz_weights(plan.grid, np.ones((1, FINE.size)), None)[:, 0]
    measured = locate(pd.DataFrame(plan.source.rows(lambda values: plan.prepare(values) @ weights.T)))
    kelvin = measured["cct"].dropna()
    if kelvin.nunique() < 3:
        raise SpectraError("Fewer than three of these spectra have a colour temperature. Give daylight.")
    # Twilight can be bluer than any black body, and still lies on the locus; a coloured light does not.
    white = measured[measured["duv"].abs() <= MAX_DUV]
    locus = np.polyfit(white["x"], white["y"], 2)[::-1]
    return DaylightModel(basis, locus, derive_formulae(basis), (float(kelvin.min()), float(kelvin.max())))


def derive_formulae(basis: Basis) -> Array:
    """Solve for the M1 and M2 at which mean + M1·V1 + M2·V2 has the chromaticity x, y.

    With X, Y and S = X + Y + Z of the three curves as vectors, (1, M1, M2) is at right angles to
    both xS − X and yS − Y. So it lies along their cross product, which is linear in x and y.
    """
    weights = xyz_weights(basis.wavelengths, np.ones((1, FINE.size)), None)[:, 0]
    xyz = weights @ np.vstack([basis.model.mean, basis.model.vectors[:2]]).T
    x, y, total = xyz[0], xyz[1], xyz.sum(axis=0)
    # Any common factor will do; this one gives constants of the published size and sign.
    formulae: Array = np.column_stack([np.cross(x, y), np.cross(y, total), np.cross(total, x)]) * (
        -1000 / total[0] ** 2
    )
    return formulae


def load_model(path: PathLike) -> DaylightModel:
    """Read what `DaylightModel.save` wrote.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.daylight.fit_model(sp.load("daylight"), wavelength_range=(360, 700)).save("sky.h5")
    >>> sp.daylight.load_model("sky.h5").basis.n_components
    4
    """
    record = hdf5.read(path, "daylight model")
    with reading(path, "a daylight model"):
        span = (record.attrs["cct_min"], record.attrs["cct_max"])
        return DaylightModel(from_record(record, path), record["locus"], record["formulae"], span)
