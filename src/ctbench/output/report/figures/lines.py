"""A line for each engine, along iterations or seconds."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ctbench.output.report.figures import canvas
from ctbench.output.report.palette import Look

_MOST_MARKERS = 20
_MOST_POINTS = 600
_LEAST_SPAN = 0.1  # Of the level: on a closer axis, mere noise looks like a finding.


class Line(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    band: tuple[np.ndarray, np.ndarray] | None = None

    @classmethod
    def of(cls, values: Mapping[int, Sequence[float]]) -> "Line":
        """The mean of the values at each x, in a band of their range."""
        points = [(x, fmean(own), min(own), max(own)) for x, own in sorted(values.items())]
        x, mean, low, high = np.array(points).T
        return cls(x, mean, (low, high))


def thinned(count: int) -> slice:
    """No more points than a figure has room to show."""
    return slice(None, None, -(-count // _MOST_POINTS))


def draw(lines: dict[str, Line], looks: dict[str, Look], x_label: str, y_label: str) -> Figure:
    height = max(canvas.HEIGHT, 0.7 + canvas.LABEL_HEIGHT * len(lines))
    axes = canvas.blank(height, left=0.7, right=canvas.room_for(list(lines)) + 0.25)
    for engine, line in lines.items():
        look = looks[engine]
        shown = thinned(len(line.x))
        if line.band:
            low, high = (edge[shown] for edge in line.band)
            axes.fill_between(line.x[shown], low, high, color=look.colour, alpha=0.16, linewidth=0)
        few = len(line.x) <= _MOST_MARKERS
        style = (
            {"marker": look.marker, "mfc": look.face, "clip_on": False} if few else {"linewidth": 1}
        )
        axes.plot(line.x[shown], line.y[shown], color=look.colour, ls=look.dashes)[0].set(**style)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.margins(x=0, y=0.08)
    bottom, top = axes.get_ylim()
    if (lacking := _LEAST_SPAN * abs(top) - (top - bottom)) > 0:
        axes.set_ylim(bottom - lacking / 2, top + lacking / 2)
    axes.grid(axis="y")
    axes.set(xlabel=x_label, ylabel=canvas.shortened(y_label))
    ends = [(float(line.y[-1]), engine, looks[engine]) for engine, line in lines.items()]
    canvas.label_ends(axes, ends)
    return canvas.figure_of(axes)
