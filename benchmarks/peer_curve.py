"""The best error curve that a user could write with scikit-learn and colour-science.

As a script: python peer_curve.py SPECTRA.csv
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


if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1], index_col=0)
    print(error_curve(table.to_numpy(), xyz_matrix(table.columns.to_numpy(float))))
