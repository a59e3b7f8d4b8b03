"""Figures. Each function draws on ``ax=``, or on a new pyplot figure, and returns the axes.

Colours are Okabe and Ito's colour-blind-safe set, backed by line styles. No global style is touched.
"""

from .bases import mean, scores, variance, vectors
from .daylight import characteristic_vectors, daylight_locus, scalar_multiples
from .errors import error_curve, reconstruction
from .samples import spectra

__all__ = [
    "characteristic_vectors",
    "daylight_locus",
    "error_curve",
    "mean",
    "reconstruction",
    "scalar_multiples",
    "scores",
    "spectra",
    "variance",
    "vectors",
]
