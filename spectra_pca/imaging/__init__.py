"""Photographs and hyperspectral cubes."""
