"""Error curves and fits."""

from functools import partial

import numpy as np
from sklearn.decomposition import PCA

import spectra_pca as sp

from . import peer_curve
from .harness import Row, close, mixtures, munsell

SCRIPT = "scikit-learn + colour-science"


def size(frame):
    return f"{len(frame):,} × {frame.shape[1]}"


def curve_row(frame, remark="", check=close):
    matrix = peer_curve.xyz_matrix(frame.columns.to_numpy())
    peer = partial(peer_curve.error_curve, frame.to_numpy(), matrix)
    return Row(f"`error_curve`, {size(frame)}{remark}", partial(sp.error_curve, frame, 12), SCRIPT, peer, check)


def fit_row(frame, remark="", tolerance=1e-5):
    values = frame.to_numpy()
    return Row(
        f"`fit`, {size(frame)}{remark}",
        partial(sp.fit, frame, 12),
        "scikit-learn `PCA`",
        lambda: PCA(12, random_state=0).fit(values),
        lambda ours, theirs: close(ours.variance[:3], theirs.explained_variance_[:3], tolerance),
    )


def curves(folder):
    yield curve_row(munsell())
    for count in (200_000, 500_000):
        yield curve_row(mixtures(munsell(), count))


def fits(folder):
    yield fit_row(munsell(1, 380, 800))
    yield fit_row(mixtures(munsell(), 1_000_000))
    wide = sp.resample(munsell().iloc[::25][:50], np.linspace(380, 780, 3648))
    yield fit_row(wide)
