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
from ..core.messages import SpectraError, described, listing, require_count
from ..core.resampling import Resampler
from ..core.source import Source
from ..loaders.streams import source_of
from .applying import approximated, preparation_for, scored
from .bounds import as_bounds
from .clustered import ClusteredModel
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
        """How many numbers store one spectrum: its scores, any cluster label, and any level that normalising hides."""
        return self.n_components + self.provenance.extra_numbers

    @property
    def n_components(self) -> int:
        """The number of vectors."""
        return int(self.model.vectors.shape[-2])

    @property
    def components(self) -> "pd.Index[int]":
        """The labels 1, 2, … of the vectors and of the scores' columns."""
        return pd.RangeIndex(1, self.n_components + 1, name="component")

    @property
    def columns(self) -> "pd.Index[Any]":
        """The columns of `project`: the components, and then ``cluster`` for a clustered basis."""
        return pd.Index([*self.components, "cluster"]) if isinstance(self.model, ClusteredModel) else self.components

    @property
    def mean(self) -> Any:
        """The mean spectrum as a Series, shape (bands,); zeros if uncentred. Clustered, a frame of one a cluster."""
        if isinstance(self.model, ClusteredModel):
            return spectra_frame(self.model.mean.copy(), self.wavelengths).rename_axis("cluster")
        return pd.Series(self.model.mean.copy(), pd.Index(self.wavelengths, name="wavelength"), name="mean")

    @property
    def vectors(self) -> pd.DataFrame:
        """One vector a row, shape (components, bands). Clustered, the index is (cluster, component)."""
        return self._rows(self.model.vectors)

    @property
    def weights(self) -> pd.DataFrame:
        """The weighting vectors, shaped as `vectors`: a linear basis's scores are ``(x - mean) @ weights.T``."""
        return self._rows(self.model.weights)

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

    def project(self, spectra: Any, *, wavelengths: Any = None, out: Any = None) -> Any:
        """Compute scores (Judd's scalar multiples), after the basis's own normalisation.

        Parameters
        ----------
        spectra : DataFrame or array, shape (spectra, bands)
            Resampled if on another grid, which must cover the basis's range. A spectrum with
            NaN is fitted to the bands that it has: by least squares, shrunk towards the mean as far as
            its own misfit warrants.
        wavelengths : array_like, optional
            The grid of an array, in nm, if it is not the basis's.
        out : array, shape (spectra, components), optional
            An h5py dataset or memory map to fill and return, for more scores than memory holds.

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
        model = self.model
        scores = source.rows(lambda values: scored(values, prepare, model)[0], out)
        return self.labelled(scores, source.names) if out is None else out

    def reconstruct(self, scores: Any, *, bounds: Any = None) -> pd.DataFrame:
        """Build the pseudo-dataset ``mean + scores @ vectors``, on the basis's normalised scale.

        Parameters
        ----------
        scores : DataFrame or array, shape (spectra, components)
        bounds : (low, high), optional
            As in `approximate`.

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
        spectra = spectra_frame(self.model.decode(table.to_numpy(float)), self.wavelengths, table.index, attrs)
        if bounds is None:
            return spectra
        return replace(self, provenance=replace(self.provenance, normalise=None)).approximate(spectra, bounds=bounds)

    def approximate(self, spectra: Any, *, bounds: Any = None, wavelengths: Any = None) -> pd.DataFrame:
        """Project and reconstruct, back in the spectra's own units, on the basis's grid and with no gaps.

        Takes what `project` takes, and returns a DataFrame of shape (spectra, bands). With `bounds`,
        such as (0, 1) or (0, None), it is the nearest spectrum in the basis that keeps within them,
        by constrained least squares.

        Examples
        --------
        >>> import spectra_pca as sp
        >>> chips = sp.load("cie2017")
        >>> bool(sp.fit(chips, 3).approximate(chips, bounds=(0, 1)).min(axis=None) >= 0)
        True
        """
        (source, prepare), model = self._take(spectra, wavelengths), self.model
        limits = None if bounds is None else as_bounds(bounds)
        rebuilt = source.rows(lambda values: approximated(values, prepare, model, limits))
        attrs = {"kind": self.provenance.kind, **source.attrs}
        return spectra_frame(rebuilt, self.wavelengths, source.names, attrs)

    def sample(self, n: int, *, seed: int = 0, bounds: Any = None) -> pd.DataFrame:
        """Draw `n` synthetic spectra, shape (n, bands), on the basis's normalised scale.

        Scores are Gaussian (within each cluster), so the spectra have the mean of the original data
        and as much of its covariance as the basis holds. `bounds` act as in `approximate`, and
        narrow that spread where they bite.

        Examples
        --------
        >>> import spectra_pca as sp
        >>> sp.fit(sp.load("cie2017"), 6).sample(500, bounds=(0, 1)).shape
        (500, 81)
        """
        require_count("The number of spectra", n)
        require_count("seed", seed, 0)
        return self.reconstruct(self.model.draw(n, np.random.default_rng(seed)), bounds=bounds)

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
        return replace(short, _scores=short.labelled(scores, self._scores.index))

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
        self.require_one_space()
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
            arrays["scores"] = (("sample", "component"), self._scores[self.components].to_numpy(float))
            if "cluster" in self._scores:
                arrays["sample_cluster"] = (("sample",), self._scores["cluster"].to_numpy(int))
        return hdf5.Record({"content": "basis", **self.provenance.as_attrs()}, arrays, self._inputs)

    def labelled(self, scores: Array, names: Any) -> pd.DataFrame:
        """Return an array of scores as `project` would."""
        table = pd.DataFrame(scores, names, self.columns, copy=False)
        return table.astype({"cluster": int}) if isinstance(self.model, ClusteredModel) else table

    def require_one_space(self) -> None:
        """Refuse a clustered basis, where a single mean and set of vectors is needed."""
        if isinstance(self.model, ClusteredModel):
            raise SpectraError("A clustered basis has a mean and vectors for each cluster. Use another method here.")

    def _rows(self, values: Array) -> pd.DataFrame:
        levels: list[Any] = [pd.RangeIndex(len(values), name="cluster"), self.components]
        index = pd.MultiIndex.from_product(levels) if values.ndim > 2 else self.components
        return spectra_frame(values.reshape(len(index), -1).copy(), self.wavelengths, index)

    def _take(self, spectra: Any, wavelengths: Any) -> tuple[Source, Preparation]:
        source = source_of(spectra, self.wavelengths if wavelengths is None else wavelengths)
        return source, preparation_for(source, self.model, self.provenance)

    def _as_scores(self, scores: Any) -> pd.DataFrame:
        try:
            table = (scores if isinstance(scores, pd.DataFrame) else pd.DataFrame(np.atleast_2d(scores))).astype(float)
        except (TypeError, ValueError) as error:
            raise SpectraError(f"Scores must be a table of numbers ({error}).") from None
        if table.shape[1] != len(self.columns):
            raise SpectraError(
                f"There are {table.shape[1]} scores a spectrum for the columns {listing(self.columns)}. "
                "Give one each, or truncate the basis."
            )
        finite = np.isfinite(table.to_numpy()).all(axis=1)
        if not finite.all():
            raise SpectraError(f"The scores of {listing(table.index[~finite])} are not finite. Drop them.")
        values = (table[self.columns] if self.columns.isin(table.columns).all() else table).to_numpy()
        if "cluster" in self.columns and not np.isin(values[:, -1], range(len(self.model.mean))).all():
            raise SpectraError(f"The last column must name a cluster, from 0 to {len(self.model.mean) - 1}.")
        return self.labelled(values, table.index)

    def summary(self) -> dict[str, str]:
        """Return what the basis is, as labelled lines of text."""
        about = self.provenance
        centring = "centred" if about.centre else "uncentred"
        lines = {
            "method": about.method + (f", recipe {about.recipe}" if about.recipe else ""),
            "components": str(self.n_components) + " and a cluster label" * ("cluster" in self.columns),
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
        return described("Basis", self.summary())

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><th>{label}</th><td style="text-align:left">{html.escape(text)}</td></tr>'
            for label, text in self.summary().items()
        )
        return f'<table class="tex2jax_ignore mathjax_ignore"><caption>{type(self).__name__}</caption>{rows}</table>'
