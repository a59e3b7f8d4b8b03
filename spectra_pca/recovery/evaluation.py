"""How well recovery works: by method, and by the number of channels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..basis.plan import make_plan
from ..colorimetry.tables import FINE
from ..core.frames import spectra_frame
from ..core.grid import Array
from ..core.messages import note, require_count
from ..core.resampling import resample
from ..reconstruction.folds import Folds
from ..reconstruction.measures import errors
from .front import METHODS, Method, Recovery, fit_recovery
from .linear import levels_of

OTHER_LIGHTS = ["A", "FL2", "FL11", "LED-B3"]


def compare_recoveries(
    training: Any,
    test: pd.DataFrame | None = None,
    *,
    methods: Iterable[Method] | None = None,
    folds: int = 5,
    other_lights: Any = None,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Measure each method on spectra that it was not trained on.

    Parameters
    ----------
    training : DataFrame or array, shape (spectra, bands)
    test : DataFrame, optional
        Other spectra to try. Without them the training set is cross-validated in `folds`.
    methods : list of str, optional
        By default all.
    other_lights : list of illuminants, default A, FL2, FL11 and LED-B3
        A reflectance's ΔE00 is its mean under these. A light's is as in `errors`.
    seed : int
        Draws the folds, and the `noise` that is added to the responses.
    **options
        Those of `fit_recovery`.

    Returns
    -------
    DataFrame, one row a method
        The mean and 95th percentile of ``rmse`` and ``delta_e``, and the mean ``gfc``. A light's
        RMSE is for 100 at 560 nm.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> sp.compare_recoveries(sp.load("cie2017"), methods=["kernel", "basis"])["rmse_mean"].idxmin()
    'kernel'
    """
    plan = make_plan(training, **{key: options.pop(key, None) for key in ("kind", "wavelengths", "wavelength_range")})
    values, kind = plan.gathered("Recovery"), plan.about.kind or "reflectance"
    if test is None:
        labels = Folds.of(plan.source.through(plan.prepare, plan.grid), folds, seed).labels(values)
        splits = [(values[labels != fold], values[labels == fold]) for fold in np.unique(labels)]
    else:
        splits = [(values, resample(test, plan.grid).to_numpy())]
    truth = spectra_frame(np.vstack([tried for _, tried in splits]), plan.grid, None, {"kind": kind})
    lights = [None] if kind == "light" else OTHER_LIGHTS if other_lights is None else other_lights
    lights = lights if isinstance(lights, list | tuple) else [lights]

    rows, owned = {}, {own for *_, own in METHODS.values()}
    for method in methods or METHODS:
        own: dict[str, Any] = {
            key: one for key, one in options.items() if key not in owned or key == METHODS[method][2]
        }
        own |= {"method": method, "kind": kind, "wavelengths": plan.grid, "seed": seed}
        rng = np.random.default_rng(seed)
        trained = [fit_recovery(known, **own) for known, _ in splits]
        found = np.vstack([_tried(one, tried, rng) for one, (_, tried) in zip(trained, splits, strict=True)])
        possible = ~np.isnan(found[:, 0])
        judged: dict[str, Any] = {"observer": options.get("observer"), "normalise": 560 if kind == "light" else None}
        each = [errors(truth[possible], found[possible], illuminant=light, **judged) for light in lights]
        mean = sum(each[1:], each[0]) / len(each)
        rows[method] = {
            f"{name}_{figure}": mean[name].mean() if figure == "mean" else mean[name].quantile(0.95)
            for name, figures in (("rmse", ("mean", "p95")), ("gfc", ("mean",)), ("delta_e", ("mean", "p95")))
            for figure in figures
        }
    if not possible.all():
        note(f"{(~possible).sum()} spectra have colours that none within the bounds has, and were left out.")
    table = pd.DataFrame(rows).T.rename_axis("method")
    table.attrs.update(
        trained[0].device.conditions, judged_under=", ".join(one.attrs.get("illuminant", "") for one in each)
    )
    return table


def _tried(recovery: Recovery, spectra: Array, rng: np.random.Generator) -> Array:
    responses = spectra @ recovery.device.matrix.T
    levels = levels_of(responses, recovery.about["kind"])
    return recovery.spectra_for(responses + levels * recovery.about["noise"] * rng.standard_normal(responses.shape))


def gaussian_sensors(count: int) -> pd.DataFrame:
    """Return channels that share 400–700 nm evenly, each as wide at half height as their spacing."""
    spacing = 300 / count
    peaks = 400 + spacing * (np.arange(count) + 0.5)
    return spectra_frame(
        0.5 ** np.square(2 * (FINE - peaks[:, None]) / spacing), FINE, [f"{peak:.0f} nm" for peak in peaks]
    )


def sensor_curve(
    training: Any,
    max_channels: int = 9,
    *,
    sensors: pd.DataFrame | None = None,
    method: Method = "wiener",
    **options: Any,
) -> pd.DataFrame:
    """Measure recovery against the number of channels: how many sensors do we need?

    The channels are Gaussians that share 400–700 nm evenly or, given `sensors`, the first few of
    those. The columns and options are those of `compare_recoveries`. Give the camera's ``noise``:
    without it more channels always win.

    Examples
    --------
    >>> import spectra_pca as sp
    >>> curve = sp.sensor_curve(sp.load("cie2017"), 7, noise=0.002)
    >>> bool(curve.loc[7, "delta_e_mean"] < 1 < curve.loc[3, "delta_e_mean"])
    True
    """
    require_count("max_channels", max_channels)
    counts = range(1, min(max_channels, max_channels if sensors is None else len(sensors)) + 1)
    rows = [
        compare_recoveries(
            training,
            methods=[method],
            sensors=gaussian_sensors(count) if sensors is None else sensors[:count],
            **options,
        )
        for count in counts
    ]
    table = pd.concat(rows).set_axis(pd.Index(counts, name="channels"))
    table.attrs = {key: value for key, value in rows[0].attrs.items() if key != "sensors"} | {"method": method}
    return table
