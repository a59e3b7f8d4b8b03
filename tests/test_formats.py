"""Other people's files, against readings made independently of this package."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import spectra_pca as sp
from conftest import outside_file

EXPECTED = Path(os.environ.get("SPECTRA_PCA_FORMATS", "absent")) / "expected.json"
ENTRIES = json.loads(EXPECTED.read_text("utf-8")) if EXPECTED.exists() else [{"file": "absent"}]


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_a_real_file(entry):
    path = outside_file("SPECTRA_PCA_FORMATS", entry["file"])
    if entry["expect"] == "refuse":
        with pytest.raises(sp.SpectraError, match=path.name):
            sp.load(path)
        return
    spectra = sp.load(path)
    if entry["expect"] == "sidecar":
        assert spectra.equals(sp.load(path.with_suffix(".sli")))
        return
    assert spectra.shape == (entry["spectra"], entry["bands"])
    assert_allclose(spectra.columns[[0, -1]], [entry["min_nm"], entry["max_nm"]])
    divisor = {"percent": 100, "fraction": 1}.get(entry["scale"])
    for spot in entry["spots"]:
        place = (spot["sample"], np.abs(spectra.columns - spot["wavelength_nm"]).argmin())
        value = float(str(spot["value"]).replace(",", "."))
        assert_allclose([spectra.columns[place[1]], spectra.iloc[place]], [spot["wavelength_nm"], value], rtol=1e-3)
        if divisor:
            assert_allclose(sp.load(path, kind="reflectance").iloc[place], value / divisor)
