"""The basis: a mean and vectors on a wavelength grid."""

import html
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..core import hdf5
from ..core.files import PathLike
from ..core.frames import spectra_frame
from ..core.grid import Array, as_grid, describe
from ..core.messages import SpectraError, listing, printable, require_count
from ..core.resampling import Resampler
from ..core.source import Source, as_source
from .model import GivenModel, Model
from .preparation import Preparation, describe_normalise
from .provenance import Provenance


@dataclass(frozen=True, eq=False, repr=False)
class Basis:
    """An immutable mean and set of vectors, made by `fit` or `load_basis`.

    Attributes
    ----------
    provenance : Provenance
        The method, preprocessing, sample count, source and citation.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> basis = sp.fit(sp.load("cie2017"), 3)
    >>> basis.vectors.shape, basis.n_components
    ((3, 81), 3)
    """

    model: Model
    provenance: Provenance
    _scores: pd.DataFrame | None = None
    _inputs: tuple[str, ...] = ()

    @property
    def wavelengths(self) -> Array:
        """The grid in nm, shape (bands,)."""
        return self.model.grid

    @property
    def numbers(self) -> int:
        """How many numbers store one spectrum: its scores, and its level where normalising takes that out."""
        return self.n_components + bool(self.provenance.normalise and self.provenance.centre)

    @property
    def n_components(self) -> int:
        """The number of vectors."""
        return int(self.model.vectors.shape[-2])

    @property
    def components(self) -> "pd.Index[int]":
        """The labels 1, 2, … of the vectors and of the scores' columns."""
        return pd.RangeIndex(1, self.n_components + 1, name="component")

    @property
    def mean(self) -> "pd.Series[float]":
        """The mean spectrum, shape (bands,); zeros if uncentred."""
        return pd.Series(self.model.mean.copy(), pd.Index(self.wavelengths, name="wavelength"), name="mean")

    @property
    def vectors(self) -> pd.DataFrame:
        """One vector a row, shape (components, bands)."""
        return spectra_frame(self.model.vectors.copy(), self.wavelengths, self.components)

    @property
    def weights(self) -> pd.DataFrame:
        """The weighting vectors, shape (components, bands): scores are ``(x - mean) @ weights.T``."""
        return spectra_frame(self.model.weights.copy(), self.wavelengths, self.components)

    @property
    def variance(self) -> Array:
        """The variance that each component explains; divisor n − 1 when centred, n when not."""
        return self.model.variance

    @property
    def variance_ratio(self) -> Array:
        """Each component's fraction of the total variance."""
        return self.model.variance_ratio

    @property
    def scores(self) -> pd.DataFrame | None:
        """The scores that were saved with the basis, if any."""
        return None if self._scores is None else self._scores.copy()

    def project(self, spectra: Any, *, wavelengths: Any = None) -> pd.DataFrame:
        """Compute scores (Judd's scalar multiples), after the basis's own normalisation.

        Parameters
        ----------
        spectra : DataFrame or array, shape (spectra, bands)
            Resampled if on another grid, which must cover the basis's range.
        wavelengths : array_like, optional
            The grid of an array, in nm, if it is not the basis's.

        Returns
        -------
        DataFrame, shape (spectra, components)

        Examples
        --------
        >>> import spectra_pca as sp
        >>> sp.fit(sp.load("cie2017"), 3).project(sp.load("colorchecker")).shape
        (24, 3)
        """
        source, prepare = self._take(spectra, wavelengths)
        scores = source.rows(lambda values: self.model.encode(prepare(values)))
        return pd.DataFrame(scores, index=source.names, columns=self.components, copy=False)

    def reconstruct(self, scores: Any) -> pd.DataFrame:
        """Build the pseudo-dataset ``mean + scores @ vectors``, on the basis's normalised scale.

        Parameters
        ----------
        scores : DataFrame or array, shape (spectra, components)

        Returns
        -------
        DataFrame, shape (spectra, bands)

        Examples
        --------
        >>> import spectra_pca as sp
        >>> basis = sp.fit(sp.load("cie2017"), 2)
        >>> bool((basis.reconstruct([0, 0]).iloc[0] == basis.mean).all())
        True
        """
        table = self._as_scores(scores)
        attrs = {"kind": self.provenance.kind, "citation": self.provenance.citation, "files": self._inputs}
        return spectra_frame(self.model.decode(table.to_numpy()), self.wavelengths, table.index, attrs)

    def approximate(self, spectra: Any, *, wavelengths: Any = None) -> pd.DataFrame:
        """Project and reconstruct, back in the spectra's own units, on the basis's grid.

        Takes what `project` takes, and returns a DataFrame of shape (spectra, bands).

        Examples
        --------
        >>> import spectra_pca as sp
        >>> chips = sp.load("colorchecker")
        >>> bool(abs(sp.fit(chips, 23).approximate(chips) - chips).max(axis=None) < 1e-9)
        True
        """
        source, prepare = self._take(spectra, wavelengths)

        def block(values: Array) -> Array:
            prepared, units = prepare.with_units(values)
            rebuilt = self.model.decode(self.model.encode(prepared))
            return rebuilt if units is None else rebuilt * units

        attrs = {"kind": self.provenance.kind, **source.attrs}
        return spectra_frame(source.rows(block), self.wavelengths, source.names, attrs)

    def truncate(self, n: int) -> Self:
        """Return the basis of the first `n` vectors.

        Examples
        --------
        >>> import spectra_pca as sp
        >>> sp.fit(sp.load("cie2017"), 8).truncate(3).n_components
        3
        """
        require_count("The number of components", n)
        if n > self.n_components:
            raise SpectraError(f"Cannot keep {n} components of a basis that has {self.n_components}.")
        if n == self.n_components:
            return self
        short = replace(self, model=self.model.first(n), _scores=None)
        if self._scores is None:
            return short
        stored = self._scores.to_numpy()
        nested = self.model.nested() is self.model
        scores = stored[:, :n] if nested else short.model.encode(self.model.decode(stored))
        return replace(short, _scores=pd.DataFrame(scores, self._scores.index, short.components))

    def resample(self, wavelengths: Any) -> Self:
        """Return the mean and vectors on another grid in nm, within their range. Scores then come from least squares.

        Examples
        --------
        >>> import spectra_pca as sp
        >>> sp.daylight.cie().resample(range(360, 831, 5)).project(sp.load("daylight")).shape
        (1749, 2)
        """
        grid = as_grid(wavelengths)
        if np.array_equal(grid, self.wavelengths):
            return self
        onto = Resampler(self.wavelengths, grid)
        model = GivenModel.of(grid, onto(self.model.mean[None])[0], onto(self.model.vectors))
        return replace(self, model=model, provenance=replace(self.provenance, method="resampled"), _scores=None)

    def save(self, path: PathLike, *, scores: Any = None, overwrite: bool = False) -> None:
        """Write the basis to HDF5, atomically. `load_basis` reads it back bit for bit.

        Parameters
        ----------
        path : str or Path
        scores : DataFrame, shape (spectra, components), optional
            From `project`. With them, the file alone rebuilds the pseudo-dataset.
        overwrite : bool
            Whether to replace an existing file. The file that the spectra came from never is.

        Examples
        --------
        >>> import spectra_pca as sp
        >>> chips = sp.load("colorchecker")
        >>> basis = sp.fit(chips, 4)
        >>> basis.save("chips.h5", scores=basis.project(chips))
        """
        if Path(path).suffix.lower() in (".csv", ".mat", ".xlsx", ".txt"):
            raise SpectraError(
                f"This writes HDF5. To export {path}, use sp.save(basis, path), or convert the HDF5 file."
            )
        basis = self if scores is None else replace(self, _scores=self._as_scores(scores))
        hdf5.write(path, basis.to_record(), overwrite=overwrite)

    def to_record(self) -> hdf5.Record:
        """Return the attributes and arrays of the HDF5 layout."""
        arrays = {
            "wavelength": (("wavelength",), self.wavelengths),
            "component": (("component",), self.components.to_numpy()),
            "other_component": (("other_component",), self.components.to_numpy()),
            **{name: (axes, getattr(self.model, name)) for name, axes in self.model.axes.items()},
        }
        if self._scores is not None:
            arrays["sample"] = (("sample",), hdf5.labels(self._scores.index))
            arrays["scores"] = (("sample", "component"), self._scores.to_numpy())
        return hdf5.Record({"content": "basis", **self.provenance.as_attrs()}, arrays, self._inputs)

    def _take(self, spectra: Any, wavelengths: Any) -> tuple[Source, Preparation]:
        source = as_source(spectra, self.wavelengths if wavelengths is None else wavelengths)
        return source, Preparation(source.grid, self.wavelengths, self.provenance.normalise)

    def _as_scores(self, scores: Any) -> pd.DataFrame:
        try:
            table = (scores if isinstance(scores, pd.DataFrame) else pd.DataFrame(np.atleast_2d(scores))).astype(float)
        except (TypeError, ValueError) as error:
            raise SpectraError(f"Scores must be a table of numbers ({error}).") from None
        if table.shape[1] != self.n_components:
            raise SpectraError(
                f"There are {table.shape[1]} scores a spectrum for {self.n_components} vectors. "
                "Give one each, or truncate the basis."
            )
        finite = np.isfinite(table.to_numpy()).all(axis=1)
        if not finite.all():
            raise SpectraError(f"The scores of {listing(table.index[~finite])} are not finite. Drop them.")
        return table[self.components] if self.components.isin(table.columns).all() else table

    def summary(self) -> dict[str, str]:
        """Return what the basis is, as labelled lines of text."""
        about = self.provenance
        centring = "centred" if about.centre else "uncentred"
        lines = {
            "method": about.method + (f", recipe {about.recipe}" if about.recipe else ""),
            "components": str(self.n_components),
            "wavelengths": describe(self.wavelengths),
            "preprocessing": f"{describe_normalise(about.normalise)}, {centring}, {about.scaling} scaling",
            "options": ", ".join(f"{key}={value}" for key, value in about.method_options().items()),
            "variance": f"{self.variance_ratio.sum():.4%} explained"
            if np.isfinite(self.variance_ratio).all()
            else None,
            "fitted to": about.n_samples
            and f"{about.n_samples:,} spectra" + (f" ({about.kind})" if about.kind else ""),
            "stored scores": self._scores is not None and f"{len(self._scores):,} spectra",
            "source": about.source,
            "citation": about.citation,
        }
        return {label: str(text) for label, text in lines.items() if text}

    def __repr__(self) -> str:
        lines = (f"  {label:<14}{printable(text)}" for label, text in self.summary().items())
        return "\n".join([type(self).__name__, *lines])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{label}</th><td style="text-align:left">{html.escape(text)}</td></tr>'
            for label, text in self.summary().items()
        )
        return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{type(self).__name__}</caption>{rows}</table>'
