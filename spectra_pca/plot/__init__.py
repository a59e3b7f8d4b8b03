"""Figures. Each function draws on ``ax=``, or on a new pyplot figure, and returns the axes.

Colours are Okabe and Ito's colour-blind-safe set, backed by line styles. No global style is touched.
"""

from .bases import mean, scores, variance, vectors
from .daylight import characteristic_vectors, daylight_locus, scalar_multiples
from .errors import comparison, error_curve, reconstruction
from .groups import centres, cluster_curve, clusters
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
    "reconstruction",
    "scalar_multiples",
    "scores",
    "sensor_curve",
    "spectra",
    "variance",
    "vectors",
]
