"""Figures. Each function draws on ``ax=``, or on a new pyplot figure, and returns the axes.

Colours are Okabe and Ito's colour-blind-safe set, backed by line styles. No global style is touched.
"""

from .bases import mean, scores, variance, vectors
from .errors import error_curve, reconstruction
from .samples import spectra

__all__ = ["error_curve", "mean", "reconstruction", "scores", "spectra", "variance", "vectors"]
