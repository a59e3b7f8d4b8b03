"""How a basis was made, as it is shown and saved."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from .preparation import Normalise, as_normalise


@dataclass(frozen=True)
class Provenance:
    """The method, preprocessing and data behind a basis. `options` are the method's own, as JSON."""

    method: str = "pca"
    centre: bool = True
    normalise: Normalise = None
    scaling: str = "unit"
    recipe: str | None = None
    options: str | None = None
    n_samples: int | None = None
    kind: str | None = None
    units: str | None = None
    source: str | None = None
    citation: str | None = None

    @property
    def extra_numbers(self) -> int:
        """What storing a spectrum takes beyond its scores: a cluster label, and a level that normalising hides."""
        return (self.method == "clustered") + bool(self.normalise and self.centre)

    def as_attrs(self) -> dict[str, Any]:
        # netCDF has no booleans.
        return {**vars(self), "centre": int(self.centre), "normalise": self.normalise or "none"}

    @classmethod
    def from_attrs(cls, attrs: Mapping[str, Any]) -> "Provenance":
        known: dict[str, Any] = {field.name: attrs.get(field.name) for field in fields(cls)}
        settled: dict[str, Any] = {
            "centre": bool(attrs["centre"]),
            "normalise": as_normalise(attrs["normalise"]),
        }
        return cls(**known | settled)

    def method_options(self) -> dict[str, Any]:
        options: dict[str, Any] = json.loads(self.options or "{}")
        return options
