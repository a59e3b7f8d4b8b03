"""Spectra from XYZ or camera responses."""
