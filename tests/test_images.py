from pathlib import Path

import h5py
import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from scipy.io import savemat
from sklearn.datasets import load_sample_image

import spectra_pca as sp

GRID = np.arange(400, 701, 10)


@pytest.fixture
def photo():
    return load_sample_image("china.jpg")[::8, ::8]


@pytest.fixture
def scene(chips):
    return chips.loc[:, 400:700:2].to_numpy()[:96].reshape(8, 12, 31)


def test_the_reference_photographs():
    axes = sp.image_pca(load_sample_image("china.jpg")).axes
    assert_allclose(axes["variance_ratio"], [0.9733, 0.0225, 0.0041], atol=6e-5)
    expected = np.array([[0.52, 0.57, 0.64], [0.76, 0.03, -0.65], [-0.39, 0.82, -0.41]])
    assert_allclose(axes[["R", "G", "B"]], expected, atol=0.006)
    assert axes["name"].tolist() == ["luminance", "blue–yellow", "red–green"]
    assert_allclose(axes.loc[1, "cosine"], 0.996, atol=6e-4)
    assert_allclose(sp.image_pca(load_sample_image("flower.jpg")).vectors[0].sum() / 3**0.5, 0.856, atol=6e-4)


def test_an_axis_is_named_by_direction_not_rank():
    noise = np.random.default_rng(0).uniform(-1, 1, (40, 40, 3))
    image = 0.5 + noise @ np.array([[0.3, -0.3, 0], [0.05, 0.05, 0.05], [0.01, 0.01, -0.02]])
    assert sp.image_pca(image).axes["name"].tolist() == ["red–green", "luminance", "blue–yellow"]


def test_depth_alpha_palettes_and_linear_values(photo, colour):
    deep = photo.astype(np.uint16) * 256 + np.random.default_rng(0).integers(256, size=photo.shape, dtype=np.uint16)
    Path("a.png").write_bytes(imagecodecs.png_encode(deep))
    tifffile.imwrite("a.tif", deep, photometric="rgb")
    for name in ("a.png", "a.tif"):
        assert_allclose(sp.image_pca(name).covariance, np.cov(deep.reshape(-1, 3).T / 65535))
    Image.fromarray(np.dstack([photo, photo[..., 0] > 128]).astype(np.uint8)).save("alpha.png")
    assert_allclose(sp.image_pca("alpha.png").mean, photo[photo[..., 0] > 128].mean(axis=0) / 255)
    Image.fromarray(photo).quantize(16).save("palette.png")
    assert_array_equal(sp.image_pca("palette.png").pixels, Image.fromarray(photo).quantize(16).convert("RGB"))
    assert_allclose(sp.image_pca(photo, linear=True).mean, colour.cctf_decoding(photo / 255).mean(axis=(0, 1)))
    Image.fromarray(photo).convert("L").save("grey.png")
    with pytest.raises(sp.SpectraError, match=r"grey\.png is grey"):
        sp.image_pca("grey.png")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_at_both_depths(photo, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(photo).save("a.png", exif=exif)
    expected, shallow = np.asarray(ImageOps.exif_transpose(Image.open("a.png"))), Path("a.png").read_bytes()
    deep = imagecodecs.png_encode(photo.astype(np.uint16) * 257)
    tag = shallow[shallow.index(b"eXIf") - 4 : shallow.index(b"IDAT") - 4]
    Path("b.png").write_bytes(deep[:33] + tag + deep[33:])
    assert_array_equal(sp.image_pca("a.png").pixels, expected)
    assert_array_equal(sp.image_pca("b.png").pixels // 257, expected)


def test_coding_follows_theory_for_uniform_noise_and_gains_on_a_photograph(photo):
    flat = sp.image_pca(np.random.default_rng(0).random((300, 300, 3))).coding()
    assert_allclose(flat.loc[[3, 6, 9], "rmse_rgb"], 1 / np.array([2, 4, 8]) / 12**0.5, rtol=0.01)
    real = sp.image_pca(photo).coding()
    assert (real["rmse_pca"] < real["rmse_rgb"]).loc[:12].all()


@pytest.mark.parametrize(("interleave", "axes"), [("bip", (0, 1, 2)), ("bil", (0, 2, 1)), ("bsq", (2, 0, 1))])
@pytest.mark.parametrize("order", [0, 1])
def test_an_envi_cube(scene, interleave, axes, order):
    counts = (scene * 10000).round()
    counts[2, 3], counts[..., 30] = -1, 30000
    Path("c.img").write_bytes(b"skip" + counts.transpose(axes).astype("<>"[order] + "i2").tobytes())
    Path("c.hdr").write_text(
        f"ENVI\nsamples = 12\nlines = 8\nbands = 31\nheader offset = 4\ndata type = 2\ninterleave = {interleave}\n"
        f"byte order = {order}\nwavelength = {{{','.join(map(str, GRID))}}}\nbbl = {{{'1,' * 30}0}}\n"
        "data ignore value = -1\nreflectance scale factor = 10000\n"
    )
    expected = np.delete(counts.reshape(96, 31), 27, axis=0)[:, :30] / 10000
    assert_allclose(sp.load("c.img", kind="reflectance"), expected)
    basis = sp.fit(sp.load_cube("c.hdr", kind="reflectance"), 3)
    assert_allclose(basis.vectors, sp.fit(expected, 3, wavelengths=GRID[:30]).vectors, atol=1e-10)


def test_other_cubes_and_masks(scene):
    mask = scene[..., 0] > 0.1
    savemat("c.mat", {"img": scene, "wavelengths": GRID, "mask": mask})
    np.save("c.npy", scene)
    Image.fromarray(mask).save("mask.png")
    with h5py.File("c.h5", "w") as file:
        file.update({"cube": scene.transpose(2, 0, 1), "wl": GRID, "leaf": mask})
    cubes = [
        sp.load_cube("c.mat"),
        sp.load_cube("c.npy", wavelengths=GRID, mask="mask.png"),
        sp.load_cube("c.h5", mask="leaf"),
    ]
    for cube in cubes:
        basis = sp.fit(cube, 2)
        assert_allclose(basis.mean, scene[mask].mean(axis=0))
        direct = np.sqrt(np.square(basis.approximate(scene[mask]) - scene[mask]).mean(axis=1))
        assert_allclose(cube.image(sp.errors(cube, basis)["rmse"])[mask], direct)
    assert sp.load_cube("c.mat", mask=False).mask.all()


@pytest.mark.parametrize("options", [{}, {"normalise": "l2"}, {"method": "clustered", "n_clusters": 3}])
def test_a_cube_is_restored_with_the_stated_error(scene, options):
    cube = sp.Cube(scene, GRID, scene[..., 0] > 0.1)
    figures = sp.compress(cube, sp.fit(cube, 4, **options), "small.h5")
    restored = np.asarray(sp.restore("small.h5").values)
    assert np.isnan(restored[~cube.mask]).all()
    assert_allclose(
        figures["rmse_mean"], np.sqrt(np.square(restored - scene)[cube.mask].mean(axis=1)).mean(), rtol=1e-4
    )
    assert figures["size_ratio"] == scene.nbytes / Path("small.h5").stat().st_size


def test_the_commands(run, photo, scene):
    Image.fromarray(photo).save("<b>.jpg")
    run("image", "<b>.jpg", "-o", "photo", "--linear")
    assert "&lt;b&gt;.jpg" in Path("photo/index.html").read_text("utf-8")
    np.savez("c.npz", cube=scene, wavelengths=GRID)
    run("image", "c.npz", "-o", "cube", "-n", 20, "--kind", "reflectance")
    assert "8 × 12" in run("info", "cube/cube.h5")
    assert "size_ratio" in run("fit", "c.npz", "-n", 3, "--scores", "-o", "small.h5")
    for name in ("back.hdr", "back.h5"):
        run("reconstruct", "cube/cube.h5", "-o", name)
        assert_allclose(sp.load_cube(name).values, scene, atol=0.003)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("corn-kernel-hyperspectral.hdr", (31, 43, 580)), ("an_hsi_image_sub_for_demo.mat", (51, 88, 72))],
)
def test_the_real_cubes(data_file, name, shape):
    cube = sp.load_cube(data_file(name))
    assert cube.values.shape == shape
    pixels = np.asarray(cube.values)[cube.mask] * np.sqrt(
        np.gradient(cube.wavelengths) / np.gradient(cube.wavelengths).mean()
    )
    assert_allclose(sp.fit(cube, 3).variance, np.linalg.eigvalsh(np.cov(pixels.T))[:-4:-1], rtol=1e-6)
