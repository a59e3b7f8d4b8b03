import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import spectra_pca as sp


@parametrize_with_checks([sp.SpectralPCA()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_it_agrees_with_pca_and_checks_the_grid(chips):
    ours, theirs = sp.SpectralPCA(4).fit(chips), PCA(4).fit(chips.to_numpy())
    assert_allclose(ours.transform(chips), theirs.transform(chips.to_numpy()), atol=1e-10)
    assert_allclose(ours.inverse_transform([[1, 0, 0, 1]]), theirs.inverse_transform([[1, 0, 0, 1]]), atol=1e-10)
    with pytest.raises(sp.SpectraError, match="does not cover"):
        ours.transform(chips.set_axis(chips.columns + 100, axis=1))


def test_a_grid_search_finds_that_the_colorimetric_method_predicts_colour(chips):
    pipeline = make_pipeline(sp.SpectralPCA(3), LinearRegression())
    search = GridSearchCV(pipeline, {"spectralpca__method": ["pca", "colorimetric"]}).fit(chips, sp.to_xyz(chips))
    assert search.best_params_ == {"spectralpca__method": "colorimetric"}
