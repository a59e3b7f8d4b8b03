"""Files larger than memory should be. This writes 7 GB to the temporary folder."""

import os
from functools import partial

import dask.array as da
import h5py
from dask_ml.decomposition import PCA
from sklearn.decomposition import IncrementalPCA

import spectra_pca as sp

from .harness import Row, cli, close, mixtures, munsell


def archive(path, count):
    with h5py.File(path, "w") as file:
        file["wavelength"] = munsell().columns.to_numpy()
        spectra = file.create_dataset("spectra", (count, 81), "f4")
        for start in range(0, count, 1_000_000):
            spectra[start : start + 1_000_000] = mixtures(munsell(), 1_000_000 + start // 10**6, "f4")[:1_000_000]
    os.sync()  # Or else the system would still be writing while the first job is timed.
    return path


def incremental(spectra):
    model = IncrementalPCA(12)
    for start in range(0, len(spectra), 20_000):
        model.partial_fit(spectra[start : start + 20_000])
    return model


def rows(folder):
    tenth = archive(folder / "tenth.h5", 2_000_000)
    with h5py.File(tenth) as file:
        spectra = file["spectra"]
        ours = partial(sp.fit, spectra, 12, wavelengths=munsell().columns)
        peers = {
            "scikit-learn `IncrementalPCA`": partial(incremental, spectra),
            "dask-ml `PCA`": lambda: PCA(12, random_state=0).fit(da.from_array(spectra, chunks=(100_000, 81))),
        }
        for name, peer in peers.items():
            check = lambda a, b: close(a.variance[:3], b.explained_variance_[:3], 1e-3)  # noqa: E731
            yield Row("`fit`, HDF5, 2,000,000 × 81 float32", ours, name, peer, check)

    whole = archive(folder / "whole.h5", 20_000_000)
    for command in (["fit", "-o", folder / "basis.h5", "--force"], ["errors", "--kind", "reflectance"]):
        large, small = (cli(*command, path, "-n", 12) for path in (whole, tenth))
        yield Row(f"`spectra-pca {command[0]}`, 20,000,000 × 81", large, "ten times a tenth of it", small, scale=10)
