"""The figures' common look, and their way into the page and into files."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from ctbench.formats import errors
from ctbench.output.report.palette import INK, MUTED, RULE, Look

# Five inches fill a phone's width at the text's true size, and half of a desktop's.
WIDTH = 5.0
HEIGHT = 2.7
LABEL_HEIGHT = 0.146

_STYLE: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.formatter.useoffset": False,
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "hatch.color": MUTED,
    "hatch.linewidth": 0.5,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "svg.fonttype": "none",
    "text.color": INK,
    "text.parse_math": False,  # A $ in a name is a dollar sign.
    "xtick.color": MUTED,
    "xtick.major.width": 0.6,
    "ytick.color": MUTED,
    "ytick.major.size": 0,
}
_TAB = Path([(-1, -3), (1, -3), (1, 3), (-1, 3), (-1, -3)], closed=True)
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


@contextmanager
def styled(name: str) -> Iterator[None]:
    """Draw and save within this. `name` keeps one figure's SVG ids apart from another's."""
    style = _STYLE | {"svg.hashsalt": name}
    with matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
        # The browser sets the text, in fonts that have these glyphs.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def blank(height: float = HEIGHT, left: float = 0.6, right: float = 0.2, top: float = 0.1) -> Axes:
    """Margins are in inches, and fixed: a layout engine would double the drawing time."""
    figure = Figure(figsize=(WIDTH, height))
    box = (left / WIDTH, 0.45 / height, 1 - (left + right) / WIDTH, 1 - (0.45 + top) / height)
    axes = figure.add_axes(box)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return axes


def engine_rows(
    engines: Sequence[str], top: float = 0.1, row_height: float = 0.27, right: float = 0.55
) -> Axes:
    """Axes with a row for each engine, the first on top at y = 0."""
    height = max(HEIGHT, 0.45 + top + row_height * len(engines))
    axes = blank(height, left=room_for(engines), right=right, top=top)
    axes.set_yticks(range(len(engines)), map(shortened, engines), color=INK)
    axes.set_ylim(len(engines) - 0.4, -0.6)
    axes.grid(axis="x")
    return axes


def label_row(axes: Axes, row: int, words: str) -> None:
    axes.text(1.02, row, words, va="center", transform=axes.get_yaxis_transform())


def fill(look: Look) -> dict[str, Any]:
    if look.hardened:
        return {"facecolor": "white", "edgecolor": look.colour, "hatch": "//////", "linewidth": 0.8}
    return {"facecolor": look.colour, "linewidth": 0}


def shortened(name: str, most: int = 26) -> str:
    """A variant's name differs from its engine's at the end, which is therefore kept."""
    return errors.shortened(name, most)


def room_for(names: Sequence[str]) -> float:
    return 0.2 + 0.075 * max(len(shortened(name)) for name in names)


def label_ends(axes: Axes, ends: Sequence[tuple[float, str, Look]]) -> None:
    """Names the lines in the order of their last values, each as near to its own as it can be."""
    low, high = axes.get_ylim()
    axes.set(xlim=axes.get_xlim(), ylim=(low, high))
    inches = axes.get_position().height * figure_of(axes).get_figheight()
    width = axes.get_position().width * WIDTH
    gap = min(LABEL_HEIGHT / inches, 1 / len(ends))
    floor = 0.0
    for place, (value, name, look) in enumerate(sorted(ends)):
        true = (value - low) / (high - low)
        height = min(max(true, floor), 1 - gap * (len(ends) - 1 - place))
        floor = height + gap
        # A leader or a line's own marker would read as one more value.
        key = (1 + 0.2 / width, height)
        (swatch,) = axes.plot(*key, marker=_TAB, color=look.colour, mfc=look.face, markersize=8)
        swatch.set(transform=axes.transAxes, clip_on=False)
        axes.annotate(shortened(name), key, (5, 0), "axes fraction", "offset points", va="center")


def as_svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=_NO_METADATA)
    return text.getvalue()


def for_page(svg: str) -> str:
    """Without the prologue, and without the ids and style that would clash between figures."""
    start = svg.index("<svg")
    opening, _, body = svg[start:].partition(">")
    (view_box,) = re.findall(r'viewBox="[^"]*"', opening)
    body = re.sub(r'(?<=<g) id="[^"]*"|<style.*?</style>', "", body)
    return f'<svg {view_box} aria-hidden="true">{body}'


def figure_of(axes: Axes) -> Figure:
    assert isinstance(axes.figure, Figure)
    return axes.figure
