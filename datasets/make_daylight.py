"""Rebuild daylight.npz from the Spitschan sets: python datasets/make_daylight.py"""

from pathlib import Path

import numpy as np
import pandas as pd

import spectra_pca as sp


def sun_up(site: str) -> pd.DataFrame:
    spectra = sp.load(f"spitschan-{site}")
    # Most are unmeasured below 360 nm, so that is cut first and no 5 nm band draws on it.
    lit = spectra.loc[sp.metadata(spectra)["solar_elevation"].to_numpy() > 0, 360:]
    return sp.resample(lit, range(360, 831, 5)).rename(index=f"{site} {{}}".format)


if __name__ == "__main__":
    daylight = pd.concat([sun_up("rural"), sun_up("city")])
    assert daylight.notna().all(axis=None)
    np.savez_compressed(
        Path(__file__).with_name("daylight.npz"),
        spectra=daylight.to_numpy(np.float32),
        names=daylight.index.to_numpy(str),
    )
