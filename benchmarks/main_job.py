"""Error curves, fits, and applying a basis."""

from functools import partial

import colour
import numpy as np
from sklearn.decomposition import PCA

import spectra_pca as sp

from .harness import Row, close, mixtures, munsell, size
from .peers import curve as peer_curve

SCRIPT = "scikit-learn + colour-science"
UNEVEN = 380 + 400 * np.linspace(0, 1, 81) ** 1.2


def curve_row(frame, remark="", check=close):
    grid = frame.columns.to_numpy()
    # On the other grids the peer is lent our matrix, having no ready one.
    lent = sp.to_xyz(np.eye(grid.size), wavelengths=grid, illuminant="D65").to_numpy() / 100
    matrix = peer_curve.xyz_matrix(grid) if np.ptp(np.diff(grid)) == 0 and grid[1] - grid[0] < 10 else lent
    peer = partial(peer_curve.error_curve, frame.to_numpy(), matrix)
    return Row(f"`error_curve`, {size(frame)}{remark}", partial(sp.error_curve, frame, 12), SCRIPT, peer, check)


def curves(folder):
    yield curve_row(munsell())
    for count in (200_000, 500_000):
        yield curve_row(mixtures(munsell(), count))
    yield curve_row(mixtures(munsell(10, 400, 700), 200_000))
    yield curve_row(mixtures(munsell(1), 50_000))
    yield curve_row(mixtures(munsell(), 200_000, "f4"), ", float32", partial(close, rtol=0.02, atol=1e-4))
    yield curve_row(mixtures(munsell(), 200_000, order="F"), ", column-major")
    # The peer does not weight bands by width, so its numbers differ.
    yield curve_row(mixtures(sp.resample(munsell(), UNEVEN), 200_000), ", uneven grid", None)

    daylight = sp.load("daylight").loc[:, 380:780]
    for frame in (daylight, mixtures(daylight.div(daylight[560], axis=0), 20_000)):
        ours = partial(sp.error_curve, frame, 12, kind="light")
        peer = partial(peer_curve.light_curve, frame.to_numpy(), frame.columns.to_numpy())
        check = lambda a, b: close(a["delta_e_mean"], b, 1e-2)  # noqa: E731
        yield Row(f"`error_curve`, {size(frame)}, lights", ours, SCRIPT, peer, check)
    for frame in (munsell(), mixtures(munsell(), 200_000)):
        folded, plain = partial(sp.error_curve, frame, 12, folds=5), partial(sp.error_curve, frame, 12)
        yield Row(f"`error_curve`, {size(frame)}, five folds", folded, "limit: ours in sample", plain)


def fit_row(frame, remark="", tolerance=1e-5, **options):
    values = frame.to_numpy()
    return Row(
        f"`fit`, {size(frame)}{remark}",
        partial(sp.fit, frame, 12, **options),
        "scikit-learn `PCA`",
        lambda: PCA(12, random_state=0).fit(values),
        tolerance and (lambda ours, theirs: close(ours.variance[:3], theirs.explained_variance_[:3], tolerance)),
    )


def fits(folder):
    yield fit_row(munsell())
    yield fit_row(munsell(1, 380, 800))
    yield fit_row(sp.resample(munsell().iloc[::25][:50], np.linspace(380, 780, 3648)))
    yield fit_row(mixtures(munsell(), 1_000_000))
    yield fit_row(mixtures(munsell(10, 400, 700), 1_000_000))
    yield fit_row(mixtures(munsell(1), 200_000))
    yield fit_row(mixtures(munsell(), 1_000_000, "f4"), ", float32", 1e-2)
    yield fit_row(mixtures(munsell(), 1_000_000, order="F"), ", column-major")
    yield fit_row(mixtures(sp.resample(munsell(), UNEVEN), 1_000_000), ", uneven grid", None)
    yield fit_row(mixtures(munsell(), 1_000_000), ", colorimetric", None, method="colorimetric")


def applying(folder):
    for frame in (munsell(), mixtures(munsell(), 500_000)):
        values, basis = frame.to_numpy(), sp.fit(frame, 6)
        pca, rebuilt = PCA(6).fit(values), basis.approximate(frame)
        matrix = peer_curve.xyz_matrix(frame.columns.to_numpy())
        yield Row(
            f"`project`, {size(frame)}",
            partial(basis.project, frame),
            "scikit-learn",
            partial(pca.transform, values),
            close,
        )
        peer = lambda pca=pca, values=values: pca.inverse_transform(pca.transform(values))  # noqa: E731
        yield Row(f"`approximate`, {size(frame)}", partial(basis.approximate, frame), "scikit-learn", peer, close)
        peer = partial(peer_curve.errors, values, rebuilt.to_numpy(), matrix)
        yield Row(f"`errors`, {size(frame)}", partial(sp.errors, frame, rebuilt), "NumPy + colour-science", peer, close)

    def distributions(frame):
        return colour.MultiSpectralDistributions(frame.to_numpy().T, frame.columns.to_numpy())

    chips, route = munsell(), "`MultiSpectralDistributions`"
    to_xyz = lambda: colour.msds_to_XYZ(distributions(chips), illuminant=colour.SDS_ILLUMINANTS["D65"])  # noqa: E731
    yield Row(f"`to_xyz`, {size(chips)}", partial(sp.to_xyz, chips), route, to_xyz, close)
    resample = lambda: distributions(chips).align(colour.SpectralShape(400, 700, 10))  # noqa: E731
    yield Row(f"`resample`, {size(chips)}", partial(sp.resample, chips, range(400, 701, 10)), route, resample)
    yield Row(
        f"`to_xyz`, {size(frame)}", partial(sp.to_xyz, frame), "limit: one matrix product", lambda: values @ matrix
    )
    thinning = np.eye(81)[:, 4:65:2]
    ours = partial(sp.resample, frame, range(400, 701, 10))
    yield Row(f"`resample`, {size(frame)}", ours, "limit: one matrix product", lambda: values @ thinning)
