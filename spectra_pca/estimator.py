"""`fit` as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .basis.fitting import fit
from .core.grid import Array
from .core.source import has_grid
from .reconstruction.measures import errors


class SpectralPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn spectra into scores in a ``Pipeline`` or a ``GridSearchCV``.

    The parameters are those of `fit`; `options` is a dict of any others. Bands of an array are
    taken as evenly spaced unless `wavelengths` is given. The fitted `Basis` is ``basis_``.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> from sklearn.model_selection import GridSearchCV
    >>> GridSearchCV(sp.SpectralPCA(), {"n_components": [2, 6]}).fit(sp.load("cie2017")).best_params_
    {'n_components': 6}
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        method: str = "pca",
        centre: bool | None = None,
        normalise: float | str | None = None,
        scaling: str | None = None,
        wavelengths: Any = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.n_components, self.method, self.centre, self.normalise = n_components, method, centre, normalise
        self.scaling, self.wavelengths, self.options = scaling, wavelengths, options

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the basis to spectra of shape (spectra, bands)."""
        values = validate_data(self, X, ensure_min_samples=2, ensure_all_finite=not self._allows_gaps)
        if _labelled(X):
            self.grid_ = X.columns.to_numpy(float)
        else:
            self.grid_ = np.arange(1.0, values.shape[1] + 1) if self.wavelengths is None else self.wavelengths
        parameters = self.get_params() | {"wavelengths": self.wavelengths if _labelled(X) else self.grid_}
        options = parameters.pop("options") or {}
        self.basis_ = fit(X if _labelled(X) else values, **parameters, **options)
        self._n_features_out = len(self.basis_.columns)
        return self

    def transform(self, X: Any) -> Array:
        """Return the scores, shape (spectra, components)."""
        spectra = self._spectra(X)
        scores: Array = self.basis_.project(spectra).to_numpy(float, copy=True)
        return scores

    def inverse_transform(self, X: Any) -> Array:
        """Return the spectra that scores stand for, on the basis's grid and normalised scale."""
        check_is_fitted(self)
        return self.basis_.reconstruct(np.asarray(X)).to_numpy(copy=True)

    def score(self, X: Any, y: Any = None) -> float:
        """Return minus the mean RMSE of the reconstructions, so that greater is better."""
        spectra = self._spectra(X)
        return -float(errors(spectra, self.basis_, normalise=self.basis_.provenance.normalise)["rmse"].mean())

    @property
    def _allows_gaps(self) -> bool:
        return isinstance(self.options, dict) and self.options.get("missing", "refuse") != "refuse"

    def _spectra(self, X: Any) -> Any:
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, ensure_all_finite=not self._allows_gaps)
        return X if _labelled(X) else pd.DataFrame(values, columns=self.grid_, copy=False)


def _labelled(table: Any) -> bool:
    """Say whether a frame's columns are wavelengths, if only as the text that `pandas.read_csv` leaves."""
    return (
        isinstance(table, pd.DataFrame)
        and has_grid(table)
        and bool(pd.to_numeric(table.columns.to_series(), "coerce").notna().all())
    )
