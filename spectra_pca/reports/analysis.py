"""The numbers behind the main report: how many components does this data need?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from ..basis.fitting import gather, solve
from ..basis.front import Basis
from ..basis.plan import Plan, narrowed
from ..colorimetry.quadrature import why_no_colour
from ..colorimetry.tristimulus import NEEDS_KIND
from ..colorimetry.viewing import Viewing, viewing
from ..core.frames import kind_of
from ..core.grid import as_grid, covers
from ..core.source import has_grid
from ..loaders.collection import names_files
from ..loaders.streams import source_of
from ..reconstruction.curve import curve_to_target, measure_curve, plan_for
from ..reconstruction.folds import Folds, TooFewError
from ..reconstruction.targets import first_meeting

TARGETS = {
    "variance>=0.99": "explain 99 % of the variance",
    "variance>=0.999": "explain 99.9 % of the variance",
    "gfc_p05>=0.995": "give 95 % of the spectra a GFC of 0.995",
    "gfc_p05>=0.999": "give 95 % of the spectra a GFC of 0.999",
    "delta_e_mean<1": "bring the mean ΔE00 under 1",
    "delta_e_p95<1": "keep 95 % of the spectra within ΔE00 1",
    "delta_e_max<1": "keep every spectrum within ΔE00 1",
}
_NOISE_THAT_MATTERS = 0.005  # of the variance: about what the fourth component of reflectances holds


@dataclass(frozen=True)
class Analysis:
    """What a report found. `needed` is None if no count met the target."""

    plan: Plan
    view: Viewing | None
    in_sample: pd.DataFrame
    held_out: pd.DataFrame | None
    target: str
    needed: int | None
    basis: Basis
    widest: Basis
    notes: list[str]
    options: dict[str, Any]

    @property
    def name(self) -> str:
        return self.plan.about.source or "the data"

    @property
    def curve(self) -> pd.DataFrame:
        """The curve on which the answer rests."""
        return self.in_sample if self.held_out is None else self.held_out

    @property
    def conditions(self) -> str:
        return "; ".join(self.view.conditions.values()) if self.view else ""

    @property
    def answer(self) -> str:
        """The finding, in one sentence."""
        goal = TARGETS.get(self.target, f"meet {self.target}")
        how = "in sample" if self.held_out is None else "on held-out spectra"
        how += f" ({self.conditions})" if "delta" in self.target else ""
        subject = f"For the {self.plan.source.count:,} spectra of {self.name},"
        if self.needed is None:
            return f"{subject} no count up to {len(self.curve)} is enough to {goal}, measured {how}."
        count = "1 component is" if self.needed == 1 else f"{self.needed} components are"
        if self.plan.about.method == "clustered":
            count = f"{count.rsplit(' ', 1)[0]} and a cluster label are"
        return f"{subject} {count} enough to {goal}, measured {how}."

    def counts(self) -> pd.DataFrame:
        """The components needed for each of the usual targets."""
        targets = [one for one in TARGETS | {self.target: ""} if self.view or "delta" not in one]
        curves = {"in sample": self.in_sample, "held out": self.held_out}
        return pd.DataFrame(
            {
                label: [str(first_meeting(curve, one) or f"over {len(curve)}") for one in targets]
                for label, curve in curves.items()
                if curve is not None
            },
            pd.Index([TARGETS.get(one, f"meet {one}") for one in targets], name="Components needed to"),
        )


def analyse(
    spectra: Any,
    n_components: int | None = None,
    *,
    max_components: int | None = None,
    target: str | None = None,
    folds: int | None = 5,
    illuminant: Any = None,
    observer: Any = None,
    seed: int = 0,
    **options: Any,
) -> Analysis:
    """Compute what `report` documents."""
    source, notes = source_of(spectra, options.get("wavelengths")), []
    if kind_of(options.get("kind"), source.attrs) == "light" and not {"normalise", "recipe"} & {
        k for k, v in options.items() if v is not None
    }:
        span = options.get("wavelengths") if has_grid(spectra) else None
        at_560 = covers(
            narrowed(source.grid if span is None else as_grid(span), options.get("wavelength_range")), 560, 560
        )
        options["normalise"] = 560 if at_560 else "l2"
        notes.append(
            f"Lights are normalised to {'100 at 560 nm' if at_560 else 'unit length'}, so that brightness does "
            "not count as variance; --normalise none keeps their units."
        )
    plan = plan_for(source if names_files(spectra) else spectra, observer, seed, options)
    view = viewing(plan.grid, plan.about.kind, illuminant, observer)
    if view is None:
        notes.append(f"There are no colour errors. {why_no_colour(plan.grid) or NEEDS_KIND}")
    target = target or ("delta_e_p95<1" if view else "variance>=0.99")

    moments, held_out = gather(plan), None
    solve(plan, moments, n_components, 1)  # Faults of the data as a whole come before those of a fold.
    notes += _noisy_ends(plan)
    if folds:
        try:
            split = Folds.of(plan.source, folds, seed)
            held_out = curve_to_target(plan, view, split, max_components, target)
        except TooFewError as error:
            notes.append(f"Errors are in sample only. {error}")
    if held_out is None:
        in_sample = curve_to_target(plan, view, None, max_components, target)
    else:
        in_sample = measure_curve(plan, view, None, None, len(held_out))
    if n_components and n_components > len(in_sample):
        in_sample = measure_curve(plan, view, None, n_components, n_components)
    needed = first_meeting(in_sample if held_out is None else held_out, target)
    basis = solve(plan, moments, n_components or plan.n_components or needed or len(in_sample))
    widest = solve(plan, moments, len(in_sample)) if plan.streams else basis
    settings = {**options, "illuminant": illuminant, "observer": observer, "seed": seed}
    return Analysis(plan, view, in_sample, held_out, target, needed, basis, widest, notes, settings)


def _noisy_ends(plan: Plan) -> list[str]:
    """Advise a range where the ends of a spectrometer's export are noise that would take over the fit."""
    if plan.grid.size <= 20:
        return []
    values = plan.source.blocks[0].apply(lambda block: plan.prepare(block[:500]))
    # White noise has six times its variance in its second differences; a smooth spectrum has almost none.
    noise = np.pad(np.diff(values, 2, axis=1).var(axis=0), 1, "edge") / 6
    # A running median passes over a lamp's lines, which are rough too.
    level = np.median(sliding_window_view(np.pad(noise, 5, "edge"), 11), axis=1)
    quiet = np.flatnonzero(level <= 100 * np.median(level))
    first, last = quiet[0], quiet[-1]
    share = (noise[:first].sum() + noise[last + 1 :].sum()) / values.var(axis=0).sum()
    if not share > _NOISE_THAT_MATTERS:
        return []
    start, end = np.ceil(plan.grid[first]), np.floor(plan.grid[last])
    return [
        f"Noise outside {start:g}–{end:g} nm makes up about {100 * min(share, 1):.0f} % of the variance, and takes "
        f"components of its own. Try --range {start:g}:{end:g} or narrower."
    ]
