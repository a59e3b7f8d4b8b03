"""One more pass over the spectra, for what a report shows beyond the error curve."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..basis.front import Basis
from ..basis.plan import Plan
from ..colorimetry.viewing import Viewing
from ..core.frames import spectra_frame
from ..core.grid import Array
from ..reconstruction.measures import direct_errors, measure_names

_SAMPLE = 3000


@dataclass(frozen=True)
class Survey:
    """A sample to draw, the median and worst spectra with their errors, and counts of unphysical ones."""

    sample: pd.DataFrame
    examples: pd.DataFrame
    example_errors: Array
    outside: dict[str, int]


def survey(plan: Plan, basis: Basis, view: Viewing | None, measure: str, median: float) -> Survey:
    """Rebuild each block in turn; `median` is the error, by `measure`, that the typical example should have."""
    source, prepare = plan.source, plan.prepare
    column, stride = measure_names(view).index(measure), -(-source.count // _SAMPLE)
    model = basis.model
    top = 1 if plan.about.kind == "reflectance" else np.inf

    def block(values: Array) -> tuple[Array, ...]:
        prepared, units = prepare.with_units(values)
        rebuilt = model.decode(model.encode(prepared))
        errors = direct_errors(prepared, rebuilt, units, prepare.widths, view)[column]
        original, rebuilt = (x if units is None else x * units for x in (prepared, rebuilt))
        below, above = rebuilt.min(axis=1) < -1e-9 * rebuilt.max(axis=1), rebuilt.max(axis=1) > top + 1e-9
        measured = (original.min(axis=1) < 0) | (original.max(axis=1) > top)
        picks = np.array([np.abs(errors - median).argmin(), errors.argmax()])
        counts = np.array([below, above, below | above, measured]).sum(axis=1)
        return original[::stride].copy(), picks, original[picks], errors[picks], counts

    samples, picks, originals, errors, counts = zip(*source.map(block), strict=True)
    best = [int(np.abs(np.array(errors)[:, 0] - median).argmin()), int(np.array(errors)[:, 1].argmax())]
    names = [source.blocks[at].name(int(picks[at][which])) for which, at in enumerate(best)]
    attrs = {"kind": plan.about.kind}
    return Survey(
        spectra_frame(np.concatenate(samples), plan.grid, source.names if stride == 1 else None, attrs),
        spectra_frame(np.array([originals[at][which] for which, at in enumerate(best)]), plan.grid, names, attrs),
        np.array([errors[at][which] for which, at in enumerate(best)]),
        dict(zip(("below", "above", "either", "measured"), np.sum(counts, axis=0).tolist(), strict=True)),
    )
