"""Figures. Each function draws on ``ax=``, or on a new pyplot figure, and returns the axes.

Colours are Okabe and Ito's colour-blind-safe set, backed by line styles. No global style is touched.
"""

from .bases import mean, scores, variance, vectors
from .daylight import characteristic_vectors, daylight_locus, scalar_multiples
from .errors import comparison, error_curve, reconstruction
from .groups import centres, cluster_curve, clusters
from .maps import picture, pixel_map, true_colour
from .pixels import pixel_centring, pixel_cloud, pixel_coding, pixel_covariance, pixel_histograms
from .recovery import metamers, mismatch, sensor_curve
from .samples import spectra

__all__ = [
    "centres",
    "characteristic_vectors",
    "cluster_curve",
    "clusters",
    "comparison",
    "daylight_locus",
    "error_curve",
    "mean",
    "metamers",
    "mismatch",
    "picture",
    "pixel_centring",
    "pixel_cloud",
    "pixel_coding",
    "pixel_covariance",
    "pixel_histograms",
    "pixel_map",
    "reconstruction",
    "scalar_multiples",
    "scores",
    "sensor_curve",
    "spectra",
    "true_colour",
    "variance",
    "vectors",
]
