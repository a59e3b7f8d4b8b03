"""The default estimator: kernel regression from colour to the logit of reflectance.

Which colour coordinates, kernel roughness, ridge and starting point to use is settled by
leave-one-out error on the training spectra, which has a closed form (Rasmussen and Williams 2006,
Gaussian Processes for Machine Learning, section 5.4).
"""

from itertools import product
from typing import Any

import numpy as np

from ..core.grid import Array
from ..core.parallel import in_threads, slices
from .linear import Arrays, Problem, corrected, estimate_global, squared_distances, train_basis, train_wiener

# The share of the plain basis estimate that is blended in. What the kernel learns of one family of
# pigments misleads it on others; this much costs little on spectra like the training set's.
CAUTION = 0.12

_ANCHORS = 1500  # The kernel sits on this many training spectra; any others still help to fit it.
_MODES = 32
_SHAPES = ((True, 0.005), (False, 0.03), (False, 1.0))  # Polar coordinates or not, and roughness
_RIDGES = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 10.0)
_LENGTH = 1.5  # In units of the training colours' spread
_MARGIN = 0.02  # Keeps the logit of 0 and 1 finite.


def _link(spectra: Array, problem: Problem) -> Array:
    if not problem.surfaces:
        return spectra
    inside = spectra.clip(0, 1) + _MARGIN
    logits: Array = np.log(inside / (1 + 2 * _MARGIN - inside))
    return logits


def _unlink(values: Array, problem: Problem) -> Array:
    return 0.5 + (0.5 + _MARGIN) * np.tanh(values / 2) if problem.surfaces else values


def _features(responses: Array, problem: Problem, *, polar: bool) -> Array:
    """Return where colours lie for the kernel. A spectrum's shape follows its hue more than its chroma or level."""
    appearance = problem.appearance(responses)
    level, opponent = appearance[:, :1], appearance[:, 1:]
    if not polar:
        return np.hstack([0.7 * level, opponent])
    opponent = opponent * np.sqrt(70 / (level.clip(0) + 16))
    saturation = np.linalg.norm(opponent, axis=1, keepdims=True) + 1
    return np.hstack([0.7 * level, opponent * (saturation / 30) ** -0.6, 30 * opponent / saturation])


def _kernel(points: Array, anchors: Array, roughness: float) -> Array:
    """A blend of the Matérn 3/2 kernel, at roughness 0, and the Matérn 1/2, at 1."""
    distances = np.sqrt(squared_distances(points, anchors))
    values: Array = np.exp(-distances)
    distances *= 1 - roughness
    distances += 1
    values *= distances
    return values


def _start(arrays: Arrays, responses: Array, problem: Problem, *, linear: bool) -> Array:
    """Return what the kernel adds to: the Wiener estimate, or the mean."""
    return _link(estimate_global(arrays, responses, problem), problem) if linear else arrays["linked_mean"][None]


def train_kernel(spectra: Array, problem: Problem, *, caution: float | None = None, seed: int, **_: Any) -> Arrays:
    # Repeats would vouch for each other when one is left out.
    rng, spectra = np.random.default_rng(seed), spectra[np.unique(spectra @ np.cos(problem.grid), return_index=True)[1]]
    spectra = spectra[rng.permutation(len(spectra))]
    responses = spectra @ problem.matrix.T + problem.noise * rng.standard_normal((len(spectra), len(problem.matrix)))
    some, seen = spectra[:_ANCHORS], responses[:_ANCHORS]
    linked = _link(some, problem)
    arrays = train_wiener(spectra, problem) | {"linked_mean": linked.mean(axis=0)}
    targets = {linear: linked - _start(arrays, seen, problem, linear=linear) for linear in (False, True)}
    modes = np.linalg.svd(np.vstack(list(targets.values())), full_matrices=False)[2][:_MODES]

    def search(shape: tuple[bool, float]) -> tuple[float, Arrays, Array]:
        points = _features(seen, problem, polar=shape[0])
        length = _LENGTH * np.sqrt(points.var(axis=0).sum()) or 1.0
        values, axes = np.linalg.eigh(_kernel(points / length, points / length, shape[1]))
        rotated = {linear: axes.T @ (target @ modes.T) for linear, target in targets.items()}
        squares, trials = axes**2, []
        for (linear, target), ridge in product(rotated.items(), _RIDGES):
            coefficients = axes @ (target / (values + ridge)[:, None])
            misses = coefficients / (squares @ (1 / (values + ridge)))[:, None]
            left_out = corrected(_unlink(linked - misses @ modes, problem), seen, arrays["gain"], problem)
            trials.append((float(np.linalg.norm(left_out - some, axis=1).mean()), linear, ridge, coefficients))
        error, linear, ridge, coefficients = min(trials, key=lambda trial: trial[0])
        settings = np.array([*shape, length, linear, ridge, CAUTION if caution is None else caution])
        kept = values > 1e-8 * values[-1]
        found = {"settings": settings, "anchors": points / length, "coefficients": coefficients, "modes": modes}
        return error, found, axes[:, kept] / np.sqrt(values[kept])

    found, whitening = min(in_threads(search, _SHAPES), key=lambda trial: trial[0])[1:]
    arrays |= found | {"basis_gain": train_basis(spectra, problem)["gain"]}
    if len(spectra) > _ANCHORS:
        arrays["coefficients"] = _refitted(arrays, spectra, responses, whitening, problem)
    return arrays


def _similarities(arrays: Arrays, responses: Array, problem: Problem) -> tuple[Array, Array]:
    """Return the kernel against the anchors, and the start."""
    polar, roughness, length, linear = arrays["settings"][:4]
    points = _features(responses, problem, polar=polar) / length
    return _kernel(points, arrays["anchors"], roughness), _start(arrays, responses, problem, linear=linear)


def _refitted(arrays: Arrays, spectra: Array, responses: Array, whitening: Array, problem: Problem) -> Array:
    """Fit the anchors' coefficients to all the spectra, block by block (the subset of regressors)."""

    def normal_equations(rows: slice) -> Array:
        kernel, start = _similarities(arrays, responses[rows], problem)
        both = np.hstack([kernel, (_link(spectra[rows], problem) - start) @ arrays["modes"].T])
        products: Array = both.T @ both
        return products

    total: Any = sum(in_threads(normal_equations, slices(len(spectra), 2000)))
    gram = whitening.T @ total[:_ANCHORS, :_ANCHORS] @ whitening + arrays["settings"][4] * np.eye(whitening.shape[1])
    coefficients: Array = whitening @ np.linalg.solve(gram, whitening.T @ total[:_ANCHORS, _ANCHORS:])
    return coefficients


def estimate_kernel(arrays: Arrays, responses: Array, problem: Problem) -> Array:
    linked = np.empty((len(responses), problem.grid.size))
    for rows in slices(len(responses), 128):
        kernel, start = _similarities(arrays, responses[rows], problem)
        linked[rows] = start + kernel @ arrays["coefficients"] @ arrays["modes"]
    own = corrected(_unlink(linked, problem), responses, arrays["gain"], problem)
    plain = corrected(arrays["mean"], responses, arrays["basis_gain"], problem)
    blend: Array = own + arrays["settings"][5] * (plain - own)
    return blend
