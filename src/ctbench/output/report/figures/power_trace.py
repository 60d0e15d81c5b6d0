"""One boot's power, over bands that show what the board was doing."""

from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from ctbench.output.report.figures import canvas
from ctbench.output.report.figures.lines import Line
from ctbench.output.report.palette import INK

# Pale, so that no band is taken for an engine's colour.
_TINTS = {"marker": "#f0f0f0", "idle": "#e2ecf7", "workload": "#fdf0d5"}
_OTHER_TINT = "#d5e8d4"
_MINUTES_FROM_S = 600


class Phase(NamedTuple):
    name: str
    start_s: float
    end_s: float
    mean_w: float | None = None


def draw(trace: Line, phases: list[Phase], colour: str, limits_w: tuple[float, float]) -> Figure:
    """NaN in the trace leaves a gap."""
    axes = canvas.blank(top=0.35)
    unit, per_unit = ("minutes", 60) if np.nanmax(trace.x) > _MINUTES_FROM_S else ("seconds", 1)
    keys: dict[str, Artist] = {}
    for name, start_s, end_s, _ in phases:
        tint, key = (_TINTS[name], name) if name in _TINTS else (_OTHER_TINT, "other suites")
        keys[key] = axes.axvspan(start_s / per_unit, end_s / per_unit, color=tint, lw=0, zorder=0)
    if trace.band:
        axes.fill_between(trace.x / per_unit, *trace.band, color=colour, alpha=0.3, linewidth=0)
    axes.plot(trace.x / per_unit, trace.y, color=colour, linewidth=0.6)
    means = [(p.mean_w, p.start_s / per_unit, p.end_s / per_unit) for p in phases if p.mean_w]
    if means:
        level = axes.hlines(*zip(*means, strict=True), color=INK, lw=1, ls=":", zorder=3)
        keys["window's mean"] = level
    axes.margins(x=0.01)
    axes.grid(axis="y")
    axes.set(xlabel=f"{unit} since the kernel started", ylabel="W", ylim=limits_w)
    axes.legend(
        keys.values(),
        keys,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=len(keys),
        borderaxespad=0.2,
        borderpad=0,
        columnspacing=1,
        handlelength=1.2,
        handletextpad=0.4,
    )
    return canvas.figure_of(axes)
