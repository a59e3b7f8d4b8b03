"""Daylight, recovery and the other features beyond the main job."""

from functools import partial

import colour
import numpy as np

import spectra_pca as sp

from .harness import Row, close, mixtures, munsell


def phases():
    kelvin = np.linspace(4000, 25000, 10_000)

    def peer():
        xy = colour.temperature.CCT_to_xy_CIE_D(kelvin[::10])
        return [colour.sd_CIE_illuminant_D_series(one).values for one in xy]

    ours = partial(sp.daylight.phase, kelvin, nominal=False)
    return Row("`daylight.phase`, 10,000", ours, "colour-science, a loop", peer, lambda a, b: close(a[::10], b), 10)


def recovery():
    chips = munsell(10, 400, 700)
    trained, xyz = sp.fit_recovery(chips), sp.to_xyz(mixtures(chips, 100_000))
    anything = np.random.default_rng(0).random((100_000, 3))

    def peer():
        return [colour.recovery.XYZ_to_sd_Otsu2018(one) for one in xyz.to_numpy()[:200] / 100]

    for remark, ours in (
        ("surface colours", partial(trained.recover, xyz)),
        ("sRGB colours", partial(trained.recover, anything, space="srgb")),
    ):
        yield Row(f"`Recovery.recover`, 100,000 {remark}", ours, "Otsu 2018, a loop", peer, scale=500)


def rows(folder):
    yield from recovery()
    yield phases()
