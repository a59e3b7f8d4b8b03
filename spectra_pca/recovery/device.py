"""What turns a spectrum into a few numbers: an observer or a camera, under a light."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..colorimetry.cielab import delta_e, lab, lab_to_ratios
from ..colorimetry.tristimulus import (
    DEFAULT_ILLUMINANT,
    XYZ_TO_SRGB,
    channel_weights,
    decode_srgb,
    observer_name,
    one_light,
)
from ..core.grid import Array
from ..core.messages import SpectraError, listing, note, require_choice

Space = Literal["xyz", "lab", "srgb"]

_COLUMNS = {"xyz": "xyz", "lab": "lab", "srgb": "rgb"}


@dataclass(frozen=True, eq=False)
class Device:
    """`matrix` (channels, bands) gives responses relative to a perfect white's, which are `white` to the user."""

    matrix: Array
    white: Array
    channels: tuple[str, ...]
    illuminant: str | None
    observer: str | None  # None for a camera.

    @classmethod
    def of(cls, grid: Array, kind: str, illuminant: Any, observer: Any, sensors: Any) -> "Device":
        light, power = one_light(illuminant, kind)
        channels, by_light = channel_weights(grid, power[None], observer, sensors)
        weights = by_light[:, 0]
        white = weights.sum(axis=1)
        if not (white > 0).all():
            raise SpectraError(f"Channel {channels[int(white.argmin())]!r} sees nothing of a white. Leave it out.")
        if sensors is None:
            return cls(weights / white[:, None], white, tuple(channels), light, observer_name(observer))
        return cls(weights / white[:, None], np.ones(len(white)), tuple(channels), light, None)

    @property
    def conditions(self) -> dict[str, str]:
        named = {"illuminant": self.illuminant, "observer": self.observer}
        return {key: text for key, text in named.items() if text} | (
            {} if self.observer else {"sensors": listing(self.channels)}
        )

    def matches(self, first: Array, second: Array) -> Array:
        """Say which pairs of relative responses agree: within ΔE00 0.01, or for a camera 0.01 % of white."""
        gap = np.abs(first - second).max(axis=1)
        close: Array = gap <= (1e-6 if self.observer else 1e-4)
        if self.observer and (doubtful := ~close & (gap < 0.01)).any():
            close[doubtful] = delta_e(lab(first[doubtful].T), lab(second[doubtful].T)) <= 0.01
        return close

    def relative(self, responses: Any, space: str | None, white: Any) -> pd.DataFrame:
        """Return a user's responses as fractions of a perfect white's, shape (colours, channels)."""
        for key, own in self.conditions.items():
            if (theirs := getattr(responses, "attrs", {}).get(key)) not in (None, own):
                raise SpectraError(f"These colours are for the {key} {theirs}, not {own}. Pass {key}= to match.")
        table, space = self._arranged(responses, space)
        values = table.to_numpy()
        if not (finite := np.isfinite(values).all(axis=1)).all():
            raise SpectraError(f"The colours in rows {listing(table.index[~finite])} are not finite. Drop them.")
        try:
            top = np.broadcast_to(
                np.asarray((self.white if space == "xyz" else 1) if white is None else white, float), len(self.channels)
            )
        except ValueError:
            raise SpectraError(f"white must be one number, or one for each of {listing(self.channels)}.") from None
        if not (top > 0).all() or (space == "lab" and white is not None):
            raise SpectraError("white must be positive, and does not apply to CIELAB.")
        if space == "lab":
            values = lab_to_ratios(values.T).T
        elif space == "srgb":
            if values.max() > top.max() or values.min() < 0:
                raise SpectraError(f"sRGB values run from 0 to {top.max():g}. For 8-bit values, pass white=255.")
            to_xyz = np.linalg.inv(XYZ_TO_SRGB)
            values = decode_srgb(values / top) @ (to_xyz / to_xyz.sum(axis=1, keepdims=True)).T
        else:
            # One number for XYZ is the white's Y.
            values = values / (
                top * self.white / 100 if self.observer and white is not None and np.size(white) == 1 else top
            )
            if self.observer and self.illuminant and white is None and 0 < values.max() <= 0.011:
                doubt = "Every Y is about 1 or less, nearly black where white is 100. If white is 1, pass white=1"
                # A few colours may well be blacks, but a whole table of them is likelier on the other scale.
                if len(values) > 3:
                    raise SpectraError(f"{doubt}; if they are blacks, white=100.")
                note(f"{doubt}.")
        return pd.DataFrame(values, table.index, self.channels, copy=False)

    def _arranged(self, responses: Any, space: str | None) -> tuple[pd.DataFrame, str | None]:
        """Pick the columns by name where they have names, which may also tell the space."""
        if isinstance(responses, pd.Series):
            responses = responses.to_frame().T
        if space is not None:
            require_choice("space", space, _COLUMNS)
        if space and not self.observer:
            raise SpectraError("A camera's responses are in no colour space. Leave space out.")
        wanted: dict[Any, Any] = {None: [name.casefold() for name in self.channels]}
        wanted = {one: _COLUMNS[one] for one in ([space] if space else _COLUMNS)} if self.observer else wanted
        if isinstance(responses, pd.DataFrame):
            labels = [
                re.sub(r"^(xyz|lab|s?rgb)_|\*$", "", str(label).strip().casefold()) for label in responses.columns
            ]
            named: Any = next((one for one, names in wanted.items() if set(names) <= set(labels)), False)
            if named is not False:
                responses, space = responses.iloc[:, [labels.index(name) for name in wanted[named]]], named
            elif self.observer and not space and {"x", "y"} <= set(labels):
                raise SpectraError(f"The columns {listing(responses.columns)} are not X, Y and Z. Convert them.")
        space = space or ("xyz" if self.observer else None)
        if space == "srgb" and self.illuminant != DEFAULT_ILLUMINANT:
            raise SpectraError("sRGB describes surfaces under D65. Convert it to XYZ for anything else.")
        try:
            table = pd.DataFrame(responses if isinstance(responses, pd.DataFrame) else np.atleast_2d(responses)).astype(
                float
            )
        except (TypeError, ValueError) as error:
            raise SpectraError(f"Give one colour a row, as numbers ({error}).") from None
        if table.shape[1] != len(self.channels) or table.empty:
            raise SpectraError(f"Give rows of {len(self.channels)} numbers, not shape {table.shape}.")
        return table, space
