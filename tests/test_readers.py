"""A small file of our own for each instrument and array format, whole and damaged; and what we write."""

import contextlib
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat, savemat

import spectra_pca as sp

GRID, ROW = np.array([400, 410, 420, 430]), np.array([12.5, 25, 50, 37.5])
WRITTEN = [".csv", ".xlsx", ".cgats", ".mat", ".h5"]


def lines(form):
    return "".join(form.format(nm=nm, um=nm / 1000, v=value) + "\n" for nm, value in zip(GRID, ROW, strict=True))


def cgats(fields, values="12.5 25 50 37.5", keywords=""):
    return (
        f"CGATS.17\n{keywords}BEGIN_DATA_FORMAT\nSAMPLE_NAME LAB_L {fields}\nEND_DATA_FORMAT\nNUMBER_OF_SETS 1\n"
        f'BEGIN_DATA\n"a b" 50 {values}\nEND_DATA\n'
    )


def cxf(*specifications):
    spectra = "".join(
        f'<ReflectanceSpectrum ColorSpecification="{one}">.125 .25 .5 .375</ReflectanceSpectrum>'
        for one in specifications
    )
    ranges = "".join(
        f'<ColorSpecification Id="{one}"><WavelengthRange StartWL="400" Increment="10"/></ColorSpecification>'
        for one in specifications
    )
    return f'<CxF xmlns="urn:cxf"><Object Name="a"><ColorValues>{spectra}</ColorValues></Object>{ranges}</CxF>'


SPELLINGS = ("SPEC_{}", "SPECTRAL_{}", "SPECTRAL_NM{}", "SPECTRAL_NM_{}", "nm{}", "NM_{}", "R_{}")
TEXTS = {
    **{form: cgats(" ".join(map(form.format, GRID))) for form in SPELLINGS},
    "pairs": cgats("SPECTRAL_NM SPECTRAL_PCT " * 4, "400 12,5 410 25\n420 50 430 37,5"),
    "spdx": f"<IESTM2714>{lines('<SpectralData wavelength={nm!s:~^5}>{v}</SpectralData>')}</IESTM2714>".replace(
        "~", '"'
    ),
    "cxf": cxf("M0"),
    "sekonic": "Title,a\nTcp [K],3000\nSpectral Data 400[nm],1\nSpectral Data 430[nm],2\n"
    + lines("Spectral Data {nm}[nm],{v}")
    + "\nbin1,0.9,0.2\n",
    "uprtek": "Model Name\tMK350\nLUX\t600\nR1\t90\n" + lines("{nm}nm\t{v}"),
    "li-180": "Model Name\tLI-180\nPPFD\t9\n" + lines("{nm}nm(mW/m^2)\t{v}") + lines("{nm}nm(umol/m^2/s)\t1"),
    "li-1800": '"FILE:A"\n"LIMS: 400- 430NM"\n"MIN:  400NM  1.250E+01"\n' + lines(" {nm}  {v:.3E}"),
    "jaz": "Jaz\n++++\nPixels: 9\n>>>>>Begin<<<<<\nW\tD\tR\tS\tP\n" + lines("{nm}\t1\t9\t5\t{v}") + ">>>>>End<<<<<\n",
    "ocean in Spanish": "Número de píxeles: 2\n>>>>>Comienza<<<<<\n" + lines("{nm},00\t{v}").replace(".", ","),
    "avantes": "a\nWave  ;Sample;Dark;Reference;Reflectance\n[nm]  ;[counts];[counts];[counts];[%]\n"
    + lines("{nm};5;1;9;{v}"),
    "ecostress": "Name: a\nX Units: Wavelength (micrometers)\nY Units: Reflectance (percent)\n"
    "Number of X Values: 4\n\n" + lines("{um}\t {v}"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_an_instruments_text(name):
    Path("file.bin").write_bytes(TEXTS[name].encode("cp1252"))
    spectra = sp.load("file.bin", kind="reflectance")
    assert spectra.columns.tolist() == GRID.tolist()
    assert_array_equal(spectra, [ROW / 100])


def test_cgats_rounded_names_and_declared_counts():
    Path("a").write_text(
        cgats("SPEC_350 SPEC_353 SPEC_357 SPEC_360", keywords='SPECTRAL_START_NM "350"\nSPECTRAL_END_NM "360"\n')
    )
    assert_allclose(sp.load("a").columns, 350 + np.arange(4) * 10 / 3)
    assert sp.metadata(sp.load("a")).to_dict() == {"LAB_L": {"a b": 50}}
    Path("a").write_text(TEXTS["nm{}"].replace("SETS 1", "SETS 2"))
    with pytest.raises(sp.SpectraError, match="declares 2 sets and holds 1"):
        sp.load("a")


def test_cxf_with_two_conditions_and_xml_entities():
    Path("a").write_text(cxf("M0", "M1"))
    assert len(sp.load("a", variable="M1")) == 1
    with pytest.raises(sp.SpectraError, match="'M0', 'M1'"):
        sp.load("a")
    Path("a").write_text('<!DOCTYPE x [<!ENTITY e "1">]>' + TEXTS["spdx"].replace("25", "&e;"))
    with pytest.raises(sp.SpectraError, match="entities"):
        sp.load("a")


def test_an_envi_library():
    np.array([[1250, 2500, 5000, -1], [1, 2, 3, 4]], ">i2").tofile("lib.sli")
    header = (
        "ENVI\nsamples = 4\nlines = 2\nbands = 1\nfile type = ENVI Spectral Library\ndata type = 2\nbyte order = 1\n"
        "wavelength units = Micrometers\nwavelength = {0.4, 0.41,\n 0.42, 0.43}\nbbl = {1, 0, 1, 1}\n"
        "data ignore value = -1\nreflectance scale factor = 10000\nspectra names = {a, b}\n"
    )
    Path("lib.hdr").write_text(header)
    for source in ("lib.sli", "lib.hdr"):
        assert_array_equal(sp.load(source, kind="reflectance").loc["a"], [0.125, np.nan, 0.5, np.nan])
    assert len(sp.load(".")) == 2
    Path("lib.hdr").write_text(header.replace("lines = 2", "lines = 2000000000"))
    with pytest.raises(sp.SpectraError, match="describes"):
        sp.load("lib.sli")


def test_matlab_conventions():
    two = np.array([ROW, ROW / 2])
    savemat("ptb.mat", {"S_x": [390, 10, 6], "sur_x": np.pad(two, ((0, 0), (1, 1))).T})
    savemat("iset.mat", {"wavelength": GRID, "data": two.T, "comment": "two"})
    savemat("own.mat", {"first": two, "second": two})
    with h5py.File("new.mat", "w", userblock_size=512) as file:
        for name, values in {"wavelength": GRID[None], "data": two}.items():
            file.create_dataset(name, data=values, dtype=float).attrs["MATLAB_class"] = np.bytes_("double")
    with Path("new.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    for spectra in (
        *map(sp.load, ("ptb.mat", "iset.mat", "new.mat")),
        sp.load("own.mat", variable="first", wavelengths=GRID),
    ):
        assert (spectra.columns.tolist(), spectra.to_numpy().tolist()) == (GRID.tolist(), two.tolist())
    with pytest.raises(sp.SpectraError, match="'first', 'second'"):
        sp.load("own.mat", wavelengths=GRID)


def test_numpy_and_hdf5_arrays():
    np.save("bare.npy", [ROW])
    np.save("headed.npy", np.column_stack([GRID, ROW]))
    np.savez("named.npz", wl=GRID, x=ROW, extra=np.array([{}]))
    with h5py.File("foreign.h5", "w") as file:
        file.create_dataset("run/values", data=ROW[:, None]).attrs["wavelengths"] = GRID
    for spectra in (sp.load("bare.npy", wavelengths=GRID), *map(sp.load, ("headed.npy", "named.npz", "foreign.h5"))):
        assert (spectra.columns.tolist(), spectra.to_numpy().tolist()) == (GRID.tolist(), [ROW.tolist()])
    np.save("pickled.npy", np.array([{}]))
    with pytest.raises(sp.SpectraError, match="pickled"):
        sp.load("pickled.npy")


NAMES = st.sampled_from(["=1+1", "'=x", "<b>", "NA", "007", "1e3", "a,b", 'say "x"', "# 1", "赤 é", "400", "-", "a;b"])


@st.composite
def frames(draw):
    count, bands = draw(st.integers(1, 6)), draw(st.integers(2, 9))
    steps = draw(arrays(float, bands, elements=st.sampled_from([0.25, 1, 10 / 3, 10, 47.1])))
    values = draw(arrays(float, (count, bands), elements=st.floats(-1e3, 1e9) | st.just(np.nan)))
    return pd.DataFrame(values, draw(st.lists(NAMES, min_size=count, max_size=count)), 380 + steps.cumsum())


@pytest.mark.parametrize("suffix", WRITTEN)
@given(frame=frames())
def test_what_is_written_is_read_back_exactly(suffix, frame):
    sp.save(frame, f"out{suffix}", overwrite=True)
    back = sp.load(f"out{suffix}")
    assert_array_equal(back, frame)
    assert back.index.tolist() == frame.index.tolist()
    assert_array_equal(back.columns, frame.columns)


@pytest.mark.parametrize("suffix", WRITTEN)
def test_convert_keeps_metadata(run, suffix):
    Path("in.csv").write_text("name,maker's note,L*,400,410,420\na,=x y,50.5,0.1,0.2,0.3\nb,z,60.5,0.4,0.5,0.6\n")
    run("convert", "in.csv", "-o", f"out{suffix}")
    assert sp.metadata(sp.load(f"out{suffix}")).to_dict("list") == {"maker's note": ["=x y", "z"], "L*": [50.5, 60.5]}
    assert "2: 'a', 'b'" in run("info", f"out{suffix}")
    assert "is an input" in run("convert", "in.csv", "-o", "in.csv", "--force", fails=True)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".cgats", ".mat", ".h5"])
@pytest.mark.parametrize("names", [["x", "y"], pd.MultiIndex.from_tuples([(1, "a"), (1, "b")])])
def test_renamed_samples_are_saved_without_their_old_metadata(suffix, names, caplog):
    Path("in.csv").write_text("name,batch,400,410,420\na,old,1,2,3\nb,new,4,5,6\n")
    renamed = sp.load("in.csv").set_axis(names)
    sp.save(renamed, f"out{suffix}")
    assert "'batch'" in caplog.text and "metadata" in renamed.attrs
    assert sp.load(f"out{suffix}").to_numpy().tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_formula_stays_text_in_a_spreadsheet(chips):
    for name in ("a.csv", "a.xlsx"):
        sp.save(chips[:1].set_axis(["=1+1"]), name)
    assert "'=1+1" in Path("a.csv").read_text()
    cell = openpyxl.load_workbook("a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize("name", [*WRITTEN, *TEXTS])
def test_damage_gives_our_error_and_no_other(name, chips):
    if name in WRITTEN:
        sp.save(chips[:3], f"whole{name}")
    whole = TEXTS[name].encode() if name in TEXTS else Path(f"whole{name}").read_bytes()
    rng = np.random.default_rng(0)
    for place in rng.integers(len(whole), size=12):
        for damaged in (whole[:place], whole[:place] + rng.bytes(3) + whole[place + 3 :]):
            Path("damaged").write_bytes(damaged)
            with contextlib.suppress(sp.SpectraError):
                assert sp.load("damaged").columns.is_monotonic_increasing
    if name in WRITTEN:
        Path("damaged").write_bytes(whole[: len(whole) * 3 // 5])
        with pytest.raises(sp.SpectraError, match="damaged"):
            sp.load("damaged")


def test_a_basis_exports(run, chips):
    basis = sp.fit(chips, 3)
    basis.save("b.h5")
    run("convert", "b.h5", "-o", "B_chips.mat")
    run("convert", "b.h5", "-o", "b.csv")
    saved = loadmat("B_chips.mat")
    assert saved["S_chips"].tolist() == [[380, 5, 81]]
    assert_array_equal(saved["B_chips"].T, basis.vectors)
    assert_array_equal(sp.load("b.csv"), np.vstack([basis.mean, basis.vectors]))


@pytest.mark.parametrize("suffix", [".mat", ".h5"])
def test_damage_that_would_crash_or_hang_a_library(chips, suffix):
    sp.save(chips[:3], f"a{suffix}")
    data = bytearray(Path(f"a{suffix}").read_bytes())
    if suffix == ".mat":
        data[data.index(b"wavelength") + 16] = 99  # The type of the first array's values
    else:
        data[data.index(b"GCOL") + 24] += 64  # The size of the first string
    Path("damaged").write_bytes(data)
    with pytest.raises(sp.SpectraError, match="is damaged"):
        sp.load("damaged")
