"""The basis: a mean and vectors on a wavelength grid."""

import html
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..core import hdf5
from ..core.files import PathLike
from ..core.frames import require_finite_sums, spectra_frame
from ..core.grid import Array, as_grid, describe
from ..core.messages import SpectraError, listing, printable, require_count
from ..core.source import Source, as_source
from .preparation import Preparation, describe_normalise
from .provenance import Provenance


@dataclass(frozen=True, eq=False)
class Model:
    """The numbers of a linear model, for k components and b bands."""

    mean: Array  # (b,)
    vectors: Array  # (k, b)
    weights: Array  # (k, b)
    variance: Array  # (k,)
    variance_ratio: Array  # (k,)
    score_mean: Array  # (k,)
    score_covariance: Array  # (k, k)

    def __post_init__(self) -> None:
        for name, values in vars(self).items():
            frozen = np.array(values, dtype=float, order="C")
            frozen.flags.writeable = False
            object.__setattr__(self, name, frozen)

    def first(self, n: int) -> "Model":
        return Model(
            self.mean,
            self.vectors[:n],
            self.weights[:n],
            self.variance[:n],
            self.variance_ratio[:n],
            self.score_mean[:n],
            self.score_covariance[:n, :n],
        )


AXES = {
    "mean": ("wavelength",),
    "vectors": ("component", "wavelength"),
    "weights": ("component", "wavelength"),
    "variance": ("component",),
    "variance_ratio": ("component",),
    "score_mean": ("component",),
    "score_covariance": ("component", "other_component"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Basis:
    """An immutable mean and set of vectors, made by `fit` or `load_basis`.

    Attributes
    ----------
    wavelengths : ndarray, shape (bands,)
        In nm.
    provenance : Provenance
        The method, preprocessing, sample count, source and citation.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> basis = sp.fit(sp.load("cie2017"), 3)
    >>> basis.vectors.shape, basis.n_components
    ((3, 81), 3)
    """

    wavelengths: Array
    model: Model
    provenance: Provenance
    _scores: pd.DataFrame | None = None
    _inputs: tuple[str, ...] = field(default=())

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
        scores = source.rows(lambda values: self.encode(prepare(values)))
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
        return spectra_frame(self.decode(table.to_numpy()), self.wavelengths, table.index, attrs)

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
            rebuilt = self.decode(self.encode(prepared))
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
        scores = None if self._scores is None else self._scores.iloc[:, :n]
        return replace(self, model=self.model.first(n), _scores=scores)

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
        basis = self if scores is None else replace(self, _scores=self._as_scores(scores))
        hdf5.write(path, basis.to_record(), overwrite=overwrite, inputs=self._inputs)

    def encode(self, prepared: Array) -> Array:
        """Return the scores of spectra that are already on the basis's grid and scale."""
        scores: Array = (prepared - self.model.mean) @ self.model.weights.T
        require_finite_sums(scores, prepared, self.wavelengths)
        return scores

    def decode(self, scores: Array) -> Array:
        """Return the spectra that an array of scores stands for."""
        rebuilt: Array = scores @ self.model.vectors
        rebuilt += self.model.mean
        return rebuilt

    def to_record(self) -> hdf5.Record:
        """Return the attributes and arrays of the HDF5 layout."""
        arrays = {
            "wavelength": (("wavelength",), self.wavelengths),
            "component": (("component",), self.components.to_numpy()),
            "other_component": (("other_component",), self.components.to_numpy()),
            **{name: (axes, getattr(self.model, name)) for name, axes in AXES.items()},
        }
        if self._scores is not None:
            arrays["sample"] = (("sample",), hdf5.labels(self._scores.index))
            arrays["scores"] = (("sample", "component"), self._scores.to_numpy())
        return hdf5.Record({"content": "basis", **self.provenance.as_attrs()}, arrays)

    @classmethod
    def from_record(cls, record: hdf5.Record) -> Self:
        """Undo `to_record`."""
        model = Model(**{name: record[name] for name in AXES})
        basis = cls(as_grid(record["wavelength"]), model, Provenance.from_attrs(record.attrs))
        if "scores" not in record.arrays:
            return basis
        return replace(basis, _scores=pd.DataFrame(record["scores"], record["sample"], basis.components))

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
            "variance": f"{self.variance_ratio.sum():.4%} explained" if about.n_samples else None,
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
