"""Training a recovery, applying it, and keeping it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..basis.bounds import as_bounds
from ..basis.front import Basis
from ..basis.plan import make_plan
from ..core import hdf5
from ..core.files import PathLike, reading
from ..core.frames import Kind, spectra_frame
from ..core.grid import Array, as_grid, describe
from ..core.messages import SpectraError, described, listing, note, require_choice, require_count
from ..core.parallel import in_threads, slices
from ..core.resampling import Resampler
from ..core.source import as_source
from . import kernel, linear
from .device import Device, Space
from .linear import Arrays, Problem, levels_of
from .matching import matched

Method = Literal["kernel", "basis", "wiener", "weighted", "clustered"]

# How each method trains and estimates, and the one option that is its own
METHODS: dict[str, tuple[Callable[..., Arrays], Callable[[Arrays, Array, Problem], Array], str | None]] = {
    "kernel": (kernel.train_kernel, kernel.estimate_kernel, "caution"),
    "basis": (linear.train_basis, linear.estimate_global, "n_components"),
    "wiener": (linear.train_wiener, linear.estimate_global, None),
    "weighted": (linear.train_weighted, linear.estimate_weighted, None),
    "clustered": (linear.train_clustered, linear.estimate_clustered, "n_clusters"),
}
_AXES = {
    **dict.fromkeys(("mean", "linked_mean", "band_variance"), ("wavelength",)),
    **dict.fromkeys(("matrix", "gain", "basis_gain"), ("channel", "wavelength")),
    **dict.fromkeys(("anchors", "points", "centres"), ("anchor", "feature")),
    **dict.fromkeys(("spectra", "means"), ("anchor", "wavelength")),
    **dict.fromkeys(("modes", "spread"), ("mode", "wavelength")),
    "gains": ("anchor", "channel", "wavelength"),
    "coefficients": ("anchor", "mode"),
    "settings": ("setting",),
    "white": ("channel",),
}
_BLOCK = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """A trained way from responses to spectra, made by `fit_recovery` or `load_recovery`.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> recovery = sp.fit_recovery(sp.load("cie2017"))
    >>> recovery.recover([[0.8, 0.2, 0.1], [0, 0, 1]], space="srgb").shape
    (2, 81)
    """

    wavelengths: Array
    device: Device
    arrays: Arrays
    about: dict[str, Any]
    _inputs: tuple[str, ...] = ()

    def responses(self, spectra: Any) -> pd.DataFrame:
        """Return what the observer or camera makes of spectra, shape (spectra, channels), as `recover` takes it."""
        source = as_source(spectra, self.wavelengths)
        onto, weights = Resampler(source.grid, self.wavelengths), self.device.matrix.T * self.device.white
        return pd.DataFrame(source.rows(lambda values: onto(values) @ weights), source.names, self.device.channels)

    def recover(
        self,
        responses: Any,
        *,
        space: Space | None = None,
        white: Any = None,
        impossible: Literal["refuse", "nan"] = "refuse",
    ) -> pd.DataFrame:
        """Return spectra (colours, bands) for responses (colours, channels), as `spectra_pca.recover` describes."""
        require_choice("impossible", impossible, ("refuse", "nan"))
        table = self.device.relative(responses, space, white)
        spectra = self.spectra_for(table.to_numpy())
        if (failed := np.isnan(spectra[:, 0])).any():
            low, high = self.about["lower_bound"], self.about["upper_bound"]
            text = f"No spectrum within {low:g} to {high:g} has the colour of rows {listing(table.index[failed])}."
            if impossible == "refuse":
                raise SpectraError(f"{text} Check their scale and light, or pass impossible='nan' (--impossible nan).")
            note(f"{text} They are NaN.")
        attrs = {"kind": self.about["kind"], "files": self._inputs, **self.device.conditions}
        return spectra_frame(spectra, self.wavelengths, table.index, attrs)

    def spectra_for(self, relative: Array) -> Array:
        """Recover from responses that are fractions of white's; an impossible colour gives NaN."""
        about, matrix = self.about, self.device.matrix
        problem, estimate = _problem(self.wavelengths, self.device, about), METHODS[about["method"]][1]
        bounds = (about["lower_bound"], about["upper_bound"])
        result = np.empty((len(relative), self.wavelengths.size))

        def block(rows: slice) -> None:
            levels = levels_of(relative[rows], about["kind"])
            # A light of no power has any shape, and one of negative power has none.
            wanted = np.where(levels > 0, relative[rows] / np.where(levels > 0, levels, 1), 1)
            spectra = estimate(self.arrays, wanted, problem)
            if problem.noise:  # Noisy responses are not to be matched exactly, and may be impossible by chance.
                spectra = spectra.clip(*bounds)
            else:
                spectra = matched(spectra, wanted, matrix, self.arrays["band_variance"], bounds)
                dark = (levels[:, 0] <= 0) & relative[rows].any(axis=1)
                spectra[dark | ~self.device.matches(spectra @ matrix.T, wanted)] = np.nan
            result[rows] = spectra * levels.clip(0)

        list(in_threads(block, slices(len(relative), _BLOCK)))
        return result

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the recovery to HDF5, atomically; `load_recovery` reads it back bit for bit."""
        named = {"matrix": self.device.matrix, "white": self.device.white, **self.arrays}
        arrays: dict[str, Any] = {name: (_AXES[name], values) for name, values in named.items()}
        arrays["wavelength"] = (("wavelength",), self.wavelengths)
        arrays["channel"] = (("channel",), hdf5.labels(self.device.channels))
        attrs = {"content": "recovery", "illuminant": self.device.illuminant, "observer": self.device.observer}
        hdf5.write(path, hdf5.Record(self.about | attrs, arrays, self._inputs), overwrite=overwrite)

    def summary(self) -> dict[str, str]:
        """Return what the recovery is, as labelled lines of text."""
        about = self.about
        lines = {"method": about["method"], **self.device.conditions, "wavelengths": describe(self.wavelengths)}
        lines |= {"bounds": f"{about['lower_bound']:g} to {about['upper_bound']:g}", "noise": about["noise"]}
        lines |= {"trained on": f"{about['n_samples']:,} spectra ({about['kind']})", "source": about.get("source")}
        return {label: str(text) for label, text in (lines | {"citation": about.get("citation")}).items() if text}

    def __repr__(self) -> str:
        return described("Recovery", self.summary())


def _problem(grid: Array, device: Device, about: dict[str, Any]) -> Problem:
    return Problem(grid, device.matrix, about["noise"], about["kind"] == "reflectance", bool(device.observer))


def fit_recovery(
    training: Any,
    *,
    method: Method | None = None,
    illuminant: Any = None,
    observer: str | int | None = None,
    sensors: Any = None,
    noise: float = 0,
    bounds: Any = None,
    kind: Kind | None = None,
    wavelengths: Any = None,
    wavelength_range: tuple[float, ...] | None = None,
    seed: int = 0,
    **own: Any,
) -> Recovery:
    """Learn how to get spectra like the training set's back from their responses.

    Parameters
    ----------
    training : DataFrame or array, shape (spectra, bands), or Basis
        Reflectances, unless their kind is ``"light"``.
    method : {"kernel", "basis", "wiener", "weighted", "clustered"}
        By default the kernel, or for a `Basis` a match within it. docs/recovery.md compares them.
    illuminant, observer
        D65 and the CIE 1931 2° observer by default.
    sensors : DataFrame, shape (channels, bands), optional
        A camera's sensitivities, in place of an observer.
    noise : float
        The standard deviation of a response, as a fraction of white's. With noise, responses are
        not matched exactly, and the estimate is cut at the bounds.
    bounds : (low, high), optional
        (0, 1) for reflectances and (0, None) for lights. (None, None) lifts them.
    kind, wavelengths, wavelength_range, seed
        As in `fit`.
    **own
        ``caution`` from 0 to 1 for the kernel (0.12): the share of the basis estimate, which guards
        against spectra unlike the training set's. ``n_components`` for the basis, by default one a
        channel. ``n_clusters`` for clusters.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.fit_recovery(sp.load("cie2017"), method="wiener", illuminant="A").save("under_a.h5")
    """
    own = {name: value for name, value in own.items() if value is not None}
    if isinstance(training, Basis):
        method = method or "basis"
        own = {"n_components": training.n_components, **own} if method == "basis" else own
        training = _spanning(training)
    method = method or "kernel"
    require_choice("method", method, METHODS)
    require_count("seed", seed, 0)
    for name, value in own.items():
        if name != METHODS[method][2]:
            raise SpectraError(f"{name} is no option of method={method!r}.")
        if name != "caution":
            require_count(name, value)
    if not (0 <= noise < 1 and 0 <= own.get("caution", 0) <= 1):
        raise SpectraError("noise and caution are fractions, from 0 to 1.")

    plan = make_plan(training, kind=kind, wavelengths=wavelengths, wavelength_range=wavelength_range)
    spectra, known = plan.gathered("Recovery"), plan.about.kind or "reflectance"
    device = Device.of(plan.grid, known, illuminant, observer, sensors)
    if known == "reflectance" and np.median(spectra) > 2:
        raise SpectraError("These are not reflectances from 0 to 1. Divide percent by 100, or pass kind='light'.")
    low, high = as_bounds((0, 1 if known == "reflectance" else None) if bounds is None else bounds)
    if known == "light" and not {low, high} <= {0, np.inf, -np.inf}:
        raise SpectraError("Lights are recovered at any level, so their bounds can only be 0 or None.")
    about = {"method": method, "kind": known, "noise": float(noise), "lower_bound": low, "upper_bound": high}
    about |= {"n_samples": len(spectra), "source": plan.about.source, "citation": plan.about.citation}

    problem = _problem(plan.grid, device, about)
    levels = levels_of(spectra @ device.matrix.T, known)
    if not (levels > 0).all():
        raise SpectraError(f"Training spectrum {int(levels.argmin())} gives no response. Drop it.")
    spectra = spectra / levels
    variance = spectra.var(axis=0)
    if len(spectra) < 4 or not variance.any():
        raise SpectraError("Recovery needs at least four training spectra that differ.")
    arrays = METHODS[method][0](spectra, problem, seed=seed, **own)
    arrays["band_variance"] = variance + 0.1 * variance.mean()
    return Recovery(plan.grid, device, arrays, about, tuple(plan.source.attrs.get("files", ())))


def _spanning(basis: Basis) -> pd.DataFrame:
    """Return a few spectra with a basis's mean and covariance, or with unit scores if it has none."""
    basis.require_one_space()
    model, count = basis.model, basis.n_components
    if np.isnan(model.score_covariance).any():
        # An uncentred basis's first vector stands for the mean.
        centre, steps = np.eye(count)[0] * (not basis.provenance.centre), 0.05 * np.eye(count)
    else:
        values, axes = np.linalg.eigh(model.score_covariance)
        centre, steps = model.score_mean, (axes * np.sqrt(count * values.clip(0))).T
    return basis.reconstruct(centre + np.vstack([steps, -steps] * 2))


def recover(
    responses: Any,
    training: Any,
    *,
    space: Space | None = None,
    white: Any = None,
    impossible: Literal["refuse", "nan"] = "refuse",
    **options: Any,
) -> pd.DataFrame:
    """Recover spectra that have the given responses and stay physical, both at once.

    Parameters
    ----------
    responses : DataFrame or array, shape (colours, channels)
        XYZ with Y = 100 for white; CIELAB; sRGB from 0 to 1; or a camera's linear responses, each 1
        for a perfect white. Named columns are picked by name.
    training : DataFrame, Basis or Recovery
        Spectra like those wanted, or what `fit_recovery` made of them.
    space : {"xyz", "lab", "srgb"}, optional
        By default what the columns' names say, or else XYZ.
    white : float or array_like, optional
        The responses to a perfect white on your scale, such as 255, or a raw white's counts.
    impossible : {"refuse", "nan"}
        What becomes of a colour that no spectrum within the bounds has. Either way its row is named.
    **options
        Those of `fit_recovery`: ``method``, ``illuminant``, ``observer``, ``sensors`` and others.

    Returns
    -------
    DataFrame, shape (colours, bands)

    Examples
    --------
    >>> import spectra_pca as sp
    >>> xyz = sp.to_xyz(sp.load("colorchecker"))
    >>> spectra = sp.recover(xyz, sp.load("cie2017"))
    >>> bool(abs(sp.to_xyz(spectra) - xyz).max(axis=None) < 1e-6)
    True
    """
    if isinstance(training, Recovery) and (given := [name for name, value in options.items() if value is not None]):
        raise SpectraError(f"This recovery is trained already, so {listing(given)} cannot apply. Leave that out.")
    recovery = training if isinstance(training, Recovery) else fit_recovery(training, **options)
    return recovery.recover(responses, space=space, white=white, impossible=impossible)


def load_recovery(path: PathLike) -> Recovery:
    """Read what `Recovery.save` wrote.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.fit_recovery(sp.load("cie2017")).save("recovery.h5")
    >>> sp.load_recovery("recovery.h5").recover([20, 21, 22]).shape
    (1, 81)
    """
    record = hdf5.read(path, "recovery")
    with reading(path, "a recovery"):
        about = {key: value for key, value in record.attrs.items() if not key.startswith("format")}
        arrays = {name: record[name] for name in _AXES if name in record.arrays}
        seen_by = (about.pop(key, None) for key in ("illuminant", "observer"))
        device = Device(arrays.pop("matrix"), arrays.pop("white"), tuple(record["channel"]), *seen_by)
        recovery = Recovery(as_grid(record["wavelength"]), device, arrays, about)
        recovery.spectra_for(np.full((1, len(device.channels)), 0.5))  # Finds any missing part now.
        return recovery
