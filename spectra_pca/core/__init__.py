"""Grids, blocks and files: what every other layer stands on."""
