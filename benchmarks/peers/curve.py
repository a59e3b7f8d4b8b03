"""The best error curve that a user could write with scikit-learn and colour-science.

As a script: python curve.py SPECTRA.csv
"""

import sys

import colour
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA


def xyz_matrix(grid):
    """Return the weights (bands, 3) of D65 and the 2° observer: ASTM E308's sum on a 1 or 5 nm grid."""
    cmfs = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"]
    comb = np.arange(360, 781, grid[1] - grid[0])
    matrix = np.zeros((len(grid), 3))
    ends_held = np.searchsorted(grid, comb).clip(max=len(grid) - 1)
    np.add.at(matrix, ends_held, cmfs[comb] * colour.SDS_ILLUMINANTS["D65"][comb][:, None])
    return matrix / matrix[:, 1].sum()


def error_curve(x, matrix, counts=12):
    pca = PCA(counts, svd_solver="covariance_eigh").fit(x)
    scores, white = pca.transform(x), colour.XYZ_to_xy(matrix.sum(axis=0))
    lab, norms = colour.XYZ_to_Lab(x @ matrix, white), np.sqrt(np.einsum("ij,ij->i", x, x))
    rows = []
    for k in range(1, counts + 1):
        rebuilt = scores[:, :k] @ pca.components_[:k]
        rebuilt += pca.mean_
        gfc = np.abs(np.einsum("ij,ij->i", x, rebuilt)) / (norms * np.sqrt(np.einsum("ij,ij->i", rebuilt, rebuilt)))
        delta_e = colour.delta_E(lab, colour.XYZ_to_Lab(rebuilt @ matrix, white))
        rebuilt -= x
        rmse = np.sqrt(np.einsum("ij,ij->i", rebuilt, rebuilt) / x.shape[1])
        row = [pca.explained_variance_ratio_[:k].sum()]
        for values, tail, worst in ((rmse, 95, np.max), (gfc, 5, np.min), (delta_e, 95, np.max)):
            row += [values.mean(), *np.percentile(values, [50, tail]), worst(values)]
        rows.append(row)
    return np.array(rows)


def errors(x, rebuilt, matrix):
    white = colour.XYZ_to_xy(matrix.sum(axis=0))
    delta_e = colour.delta_E(colour.XYZ_to_Lab(x @ matrix, white), colour.XYZ_to_Lab(rebuilt @ matrix, white))
    xx, yy, xy = (np.einsum("ij,ij->i", a, b) for a, b in ((x, x), (rebuilt, rebuilt), (x, rebuilt)))
    return np.column_stack([np.sqrt((xx + yy - 2 * xy) / x.shape[1]), np.abs(xy) / np.sqrt(xx * yy), delta_e])


def light_curve(x, grid, counts=12):
    """Return only the mean ΔE00 over the ColorChecker, which is nearly all of the work."""
    cmfs = colour.MSDS_CMFS["CIE 1931 2 Degree Standard Observer"][grid]
    patches = np.array([patch[grid] for patch in colour.SDS_COLOURCHECKERS["ColorChecker N Ohta"].values()])
    matrix = (patches.T[:, :, None] * cmfs[:, None]).reshape(len(grid), -1)
    pca, white = PCA(counts, svd_solver="covariance_eigh").fit(x), x @ cmfs

    def lab(lights):
        xyz = (lights @ matrix).reshape(len(x), 24, 3) / (lights @ cmfs[:, 1])[:, None, None]
        return colour.XYZ_to_Lab(xyz, colour.XYZ_to_xy(white)[:, None])

    scores, original = pca.transform(x), lab(x)
    rebuilt = (scores[:, :k] @ pca.components_[:k] + pca.mean_ for k in range(1, counts + 1))
    return [colour.delta_E(original, lab(lights)).mean() for lights in rebuilt]


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1], index_col=0)
    print(error_curve(table.to_numpy(), xyz_matrix(table.columns.to_numpy(float))))
