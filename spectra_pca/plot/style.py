"""What all figures share."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ..basis.preparation import Normalise
from ..core.messages import printable, quiet_imports

BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY = "#222222", "#8a8a8a"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
DASHES = ("-", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)), (0, (1, 1)), (0, (8, 2)))
WAVELENGTH = "Wavelength (nm)"


def axes(ax: Axes | None, xlabel: str = "", ylabel: str = "") -> Axes:
    """Return labelled axes in the house style."""
    if ax is None:
        with quiet_imports():
            import matplotlib.pyplot as plt
        ax = plt.subplots(figsize=(6, 4), layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.spines[["top", "right"]].set_visible(False)
    if xlabel == WAVELENGTH:
        ax.margins(x=0)
    return ax


def count_axes(ax: Axes | None, ylabel: str, xlabel: str = "Components") -> Axes:
    ax = axes(ax, xlabel, ylabel)
    ax.xaxis.set_major_locator(MaxNLocator(nbins="auto", integer=True))
    ax.grid(axis="y", color="#e6e6e6")
    ax.set_axisbelow(True)
    return ax


def log_scale(ax: Axes) -> None:
    """Make the vertical axis logarithmic, with plain numbers at enough ticks to read values from."""
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    steps = range(1, 10) if high < 4 * low else (1, 2, 5) if high < 500 * low else (1,)
    ax.yaxis.set_major_locator(LogLocator(subs=steps))
    ax.yaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter("{x:g}" if low < 1e-7 else lambda value, _: f"{value:.7f}".rstrip("0").rstrip("."))


def series(index: int) -> dict[str, Any]:
    """Return the colour and dashes of one line among several."""
    return {"color": PALETTE[index % len(PALETTE)], "linestyle": DASHES[index % len(DASHES)]}


def literal(text: Any, most: int = 60) -> str:
    """Keep a user's text from being read as mathematics, or hidden from a legend by a leading underscore."""
    shown = printable(text)
    shown = shown if len(shown) <= most else shown[: most - 1] + "…"
    return (" " if shown.startswith("_") else "") + shown.replace("$", r"\$")


def legend(ax: Axes, *, above: bool = False, columns: int = 1, **options: Any) -> None:
    """Add a legend, above the axes where lines would run through it."""
    if above:
        options = {
            "loc": "lower left",
            "bbox_to_anchor": (0, 1),
            "borderaxespad": 0.2,
            "columnspacing": 1.2,
            **options,
        }
    ax.legend(frameon=False, fontsize="small", ncols=columns, **options)


def quantity(kind: str | None, normalise: Normalise = None) -> str:
    """Name the vertical axis of spectra."""
    name = {"reflectance": "Reflectance", "light": "Spectral power"}.get(kind or "", "Value")
    if normalise is None:
        return name
    return f"{name} (unit length)" if normalise == "l2" else f"{name} (100 at {normalise:g} nm)"
