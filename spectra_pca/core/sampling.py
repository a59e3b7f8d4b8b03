"""Thinning a large set, the same way every time."""

import numpy as np

from .grid import Array


def at_most(rows: Array, most: int, seed: int) -> Array:
    """Return all the rows or, if there are more than `most`, that many drawn without replacement."""
    return rows[np.random.default_rng(seed).choice(len(rows), most, replace=False)] if len(rows) > most else rows
