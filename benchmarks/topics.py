"""Daylight, recovery and the other features beyond the main job."""

from functools import partial

import colour
import numpy as np

import spectra_pca as sp

from .harness import Row, close


def phases():
    kelvin = np.linspace(4000, 25000, 10_000)

    def peer():
        xy = colour.temperature.CCT_to_xy_CIE_D(kelvin[::10])
        return [colour.sd_CIE_illuminant_D_series(one).values for one in xy]

    ours = partial(sp.daylight.phase, kelvin, nominal=False)
    return Row("`daylight.phase`, 10,000", ours, "colour-science, a loop", peer, lambda a, b: close(a[::10], b), 10)


def rows(folder):
    yield phases()
