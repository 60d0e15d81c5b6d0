"""Each engine on the host's network and on a bridge."""

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ctbench.hostutil import display
from ctbench.output.report.figures import canvas
from ctbench.output.report.palette import INK, Look

Pair = tuple[float | None, float | None]

_MARKS = {"host network": ("o", "white", 7.0), "bridge": ("D", None, 4.0)}


def draw(pairs: dict[str, Pair], looks: dict[str, Look], unit: str) -> Figure:
    axes = canvas.engine_rows(list(pairs), top=0.3, right=0.75)
    for row, (engine, (host, bridge)) in enumerate(pairs.items()):
        colour, words = looks[engine].colour, "no bridge" if bridge is None else "no host"
        if host is not None and bridge is not None:
            axes.plot([host, bridge], [row, row], color=colour, linestyle=looks[engine].dashes)
            words = display.percent(100 * (bridge / host - 1) if host else None)
        for value, (marker, face, size) in zip((host, bridge), _MARKS.values(), strict=True):
            if value is not None:
                axes.plot(value, row, marker, color=colour, mfc=face or colour, markersize=size)
        canvas.label_row(axes, row, words)
    axes.set_xlim(0, 1.05 * max(mean or 0 for pair in pairs.values() for mean in pair) or 1)
    keys = [
        Line2D([], [], linestyle="", marker=marker, color=INK, mfc=face or INK, markersize=size)
        for marker, face, size in _MARKS.values()
    ]
    axes.legend(keys, _MARKS, ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    axes.set_xlabel(canvas.shortened(unit))
    return canvas.figure_of(axes)
