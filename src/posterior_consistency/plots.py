"""The book's one figure style, and sliders that need no kernel.

Figures stay legible on a phone and to colour-blind readers.
"""

import io
from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from html import escape
from itertools import islice
from numbers import Integral, Real
from typing import Any

import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.figure import Figure

from ._core.inputs import count, positive_scalar, require_type

__all__ = ["Slider", "figure", "legend", "slider", "use_style"]
__all__ += ["BLACK", "BLUE", "GREEN", "GREY", "ORANGE", "PURPLE", "SKY", "VERMILION"]

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN = "#0072B2", "#E69F00", "#009E73"
VERMILION, PURPLE, SKY = "#D55E00", "#CC79A7", "#56B4E9"
GREY, BLACK = "#808080", "#000000"

# At this width, 11-point text is still 10 pixels high on a 390-pixel screen.
WIDTH = 5.6

_STYLE: dict[Any, Any] = {
    "axes.formatter.limits": (-4, 5),
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.dpi": 200,
    "figure.facecolor": "white",
    "font.size": 11,
    "grid.color": "#ebebeb",
    "image.cmap": "cividis",
    "legend.fontsize": 10,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 4.5,
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
}
MAX_FRAMES = 60

_SHOW_FRAME = """
const frames = this.closest('.slider').querySelectorAll('img');
frames.forEach((frame, i) => frame.hidden = i != this.value);
this.ariaValueText = this.nextElementSibling.value = frames[this.value].dataset.value;
"""


def use_style() -> None:
    """Give every later figure the book's style. Importing changes nothing."""
    # Loading the notebook backend resets some settings, so it must come first.
    plt.switch_backend(plt.get_backend())
    plt.rcParams.update(_STYLE)


def figure(
    rows: int = 1, columns: int = 1, height: float | None = None, **options: Any
) -> tuple[Figure, Any]:
    """Open a figure of the book's width; ``options`` go to ``pyplot.subplots``.

    ``height`` is in inches, 30 at most, and by default grows with the rows.
    """
    rows, columns = count("rows", rows, 1, 12), count("columns", columns, 1, 12)
    height = 1.4 + 1.9 * rows if height is None else height
    size = (WIDTH, positive_scalar("height", height, 30))
    return plt.subplots(rows, columns, figsize=size, layout="constrained", **options)


def legend(fig: Figure, columns: int = 2) -> None:
    """Put one legend, for all the labelled curves of a figure, above its panels."""
    require_type("fig", fig, Figure, "a Figure")
    columns = count("columns", columns, 1, 12)
    entries: dict[str, Any] = {}
    for ax in fig.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    fig.legend(
        [*entries.values()], [*entries], loc="outside upper center", ncols=columns
    )


@dataclass(frozen=True)
class Slider:
    """Shows as a slider in a web page or a notebook, and as one still in print."""

    description: str
    html: str = field(repr=False)
    still: bytes = field(repr=False)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/html": self.html, "image/png": b64encode(self.still).decode()}


def slider(
    draw: Callable[[Any], Figure],
    values: Iterable[Any],
    label: str,
    alt: str,
    start: int | None = None,
) -> Slider:
    """Draw a frame for each of 2 to 60 values, and put them under a slider.

    Parameters
    ----------
    draw
        Returns the figure for one value. Fix its axis limits, so that frames compare.
    label
        The name of the parameter.
    alt
        What the frames show, for a reader who cannot see them.
    start
        The index of the frame shown first, and in print. By default the middle one.
    """
    require_type("draw", draw, Callable, "a function")
    require_type("values", values, Iterable, "a list")
    require_type("label", label, str, "text")
    require_type("alt", alt, str, "text")
    values = list(islice(values, MAX_FRAMES + 1))
    if len(values) > MAX_FRAMES:
        raise ValueError(f"values goes past the limit of {MAX_FRAMES} frames")
    last = count("the number of values", len(values), 2) - 1
    start = last // 2 if start is None else count("start", start, 0, last)
    names = [f"{label} = {_format(value)}" for value in values]
    images, still = [], b""
    for index, (value, name) in enumerate(zip(values, names, strict=True)):
        fig = draw(value)
        require_type("the result of draw", fig, Figure, "a Figure")
        svg = b64encode(_render(fig, "svg")).decode()
        images.append(
            f'<img src="data:image/svg+xml;base64,{svg}" data-value="{escape(name)}"'
            f' alt="{escape(alt)} ({escape(name)})"{" hidden" * (index != start)}>'
        )
        if index == start:
            fig.supxlabel(f"One frame of the slider: {name}", size="small")
            still = _render(fig, "png")
        plt.close(fig)
    control = (
        f'<input type="range" min="0" max="{last}" value="{start}" autocomplete="off"'
        f' aria-label="{escape(label)}" aria-valuetext="{escape(names[start])}"'
        ' data-lm-suppress-shortcuts="true"'  # or JupyterLab takes the arrow keys
        f' oninput="{_SHOW_FRAME}"><output>{escape(names[start])}</output>'
    )
    html = f'<div class="slider">{"".join(images)}<p>{control}</p></div>'
    return Slider(f"{names[0]} to {names[-1]}, {last + 1} frames", html, still)


def _format(value: Any) -> str:
    if isinstance(value, Integral):
        return f"{value:,}"
    return f"{float(value):.4g}" if isinstance(value, Real) else str(value)


def _render(fig: Figure, file_format: str) -> bytes:
    buffer = io.BytesIO()
    # Left to savefig, the layout would cost a second pass over the whole drawing.
    if layout := fig.get_layout_engine():
        layout.execute(fig)
        fig.set_layout_engine(None)
    # A fixed salt and no date make a frame the same in every build.
    with plt.rc_context({"svg.hashsalt": "slider"}):
        fig.savefig(buffer, format=file_format, metadata={"Date": None})
    fig.set_layout_engine(layout)
    return buffer.getvalue()
