"""The other methods, daylight, recovery and images."""

import warnings
from functools import partial

import colour
import numpy as np
import spectral
from scipy.optimize import minimize
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_image
from sklearn.decomposition import NMF, PCA

import spectra_pca as sp

from .harness import Row, close, mixtures, munsell, size


def nmf(values):
    with warnings.catch_warnings(action="ignore"):
        return NMF(6, init="nndsvd", max_iter=500, tol=1e-5, random_state=0).fit(values)


def kmeans(values):
    return KMeans(8, n_init=10, tol=0, random_state=0).fit(values)


def local_pca(values):
    labels = kmeans(values).labels_
    return [PCA(3).fit(values[labels == label]) for label in range(8)]


def bootstrap(values):
    draws = np.random.default_rng(0).integers(len(values), size=(20, len(values)))
    return [PCA(6).fit(values[draw]) for draw in draws]


def bounded(basis, values):
    mean, vectors = basis.mean.to_numpy(), basis.vectors.to_numpy()
    inside = {
        "type": "ineq",
        "fun": lambda s: np.r_[mean + s @ vectors, 1 - mean - s @ vectors],
        "jac": lambda s: np.r_[vectors.T, -vectors.T],
    }
    scores = (values - mean) @ vectors.T
    for row in np.flatnonzero(np.abs(mean + scores @ vectors - 0.5).max(axis=1) > 0.5):
        free = scores[row].copy()
        scores[row] = minimize(lambda s, f=free: ((s - f) @ (s - f) / 2, s - f), free, jac=True, constraints=inside).x
    return mean + scores @ vectors


def methods():
    for frame in (munsell(), mixtures(munsell(), 50_000)):
        values, shape = frame.to_numpy(), size(frame)
        yield Row(
            f"`fit`, NMF, {shape}", partial(sp.fit, frame, 6, method="nmf"), "scikit-learn `NMF`", partial(nmf, values)
        )
        ours = partial(sp.fit, frame, 3, method="clustered")
        yield Row(f"`fit`, clustered, {shape}", ours, "limit: `KMeans` + `PCA`, unrefined", partial(local_pca, values))
        check = lambda a, b: close(a.inertia, b.inertia_, 0.01)  # noqa: E731
        yield Row(f"`cluster`, {shape}", partial(sp.cluster, frame, 8), "`KMeans`", partial(kmeans, values), check)
        yield Row(
            f"`bootstrap`, {shape}",
            partial(sp.bootstrap, frame, 6),
            "a loop over `PCA`",
            partial(bootstrap, values),
            scale=10,
        )
        basis = sp.fit(frame, 3)
        ours, check = partial(basis.approximate, frame, bounds=(0, 1)), partial(close, atol=1e-3)
        yield Row(f"`approximate`, bounded, {shape}", ours, "SciPy's SLSQP", partial(bounded, basis, values), check)
    covariance = np.cov(basis.approximate(munsell()).T)
    peer = lambda: np.random.default_rng(0).multivariate_normal(basis.mean, covariance, 100_000)  # noqa: E731
    yield Row("`sample`, 100,000", partial(basis.sample, 100_000), "`multivariate_normal`", peer)


def daylight():
    kelvin = np.linspace(4000, 25000, 10_000)

    def phases():
        xy = colour.temperature.CCT_to_xy_CIE_D(kelvin[::10])
        return [colour.sd_CIE_illuminant_D_series(one).values for one in xy]

    ours = partial(sp.daylight.phase, kelvin, nominal=False)
    yield Row("`daylight.phase`, 10,000", ours, "colour-science, a loop", phases, lambda a, b: close(a[::10], b), 10)
    lights = ours()
    uv = colour.xy_to_UCS_uv(sp.daylight.cct(lights)[["x", "y"]].to_numpy())
    peer, check = partial(colour.temperature.uv_to_CCT_Ohno2013, uv), lambda a, b: close(a["cct"], b[:, 0], 1e-4)
    yield Row("`daylight.cct`, 10,000", partial(sp.daylight.cct, lights), "Ohno 2013, given u, v", peer, check)


def recovery():
    chips = munsell(10, 400, 700)
    trained, xyz = sp.fit_recovery(chips), sp.to_xyz(mixtures(chips, 100_000))
    anything = np.random.default_rng(0).random((100_000, 3))

    def otsu():
        return [colour.recovery.XYZ_to_sd_Otsu2018(one) for one in xyz.to_numpy()[:200] / 100]

    for remark, ours in (
        ("surface colours", partial(trained.recover, xyz)),
        ("sRGB colours", partial(trained.recover, anything, space="srgb")),
    ):
        yield Row(f"`Recovery.recover`, 100,000 {remark}", ours, "Otsu 2018, a loop", otsu, scale=500)
    for frame in (chips, mixtures(chips, 100_000)):
        square = np.cov(np.random.default_rng(0).random((min(len(frame), 1500),) * 2))
        limit = lambda square=square: [np.linalg.eigh(square) for _ in range(3)]  # noqa: E731
        yield Row(
            f"`fit_recovery`, {size(frame)}", partial(sp.fit_recovery, frame), "limit: its three eigenproblems", limit
        )


def images(folder):
    for photo in (load_sample_image("china.jpg"), np.tile(load_sample_image("china.jpg"), (7, 7, 1))):
        peer = lambda photo=photo: PCA().fit(photo.reshape(-1, 3) / 255)  # noqa: E731
        check = lambda a, b: close(a.covariance, b.get_covariance())  # noqa: E731
        yield Row(
            f"`image_pca`, {photo.shape[0]} × {photo.shape[1]}",
            partial(sp.image_pca, photo),
            "scikit-learn `PCA`",
            peer,
            check,
        )
    header, pixels = str(folder / "cube.hdr"), (10_000 * mixtures(munsell(), 250_000).to_numpy()).astype("u2")
    spectral.envi.save_image(
        header, pixels.reshape(500, 500, 81), interleave="bil", metadata={"wavelength": list(munsell())}
    )
    peer = lambda: spectral.principal_components(spectral.open_image(header).load())  # noqa: E731
    check = lambda a, b: close(a.variance, b.eigenvalues[:6], 1e-3)  # noqa: E731
    yield Row(
        "`fit`, ENVI cube, 500 × 500 × 81", lambda: sp.fit(sp.load_cube(header), 6), "Spectral Python", peer, check
    )


def rows(folder):
    for group in (methods(), daylight(), recovery(), images(folder)):
        yield from group
