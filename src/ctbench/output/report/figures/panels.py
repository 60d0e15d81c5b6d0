"""A strip for each engine, with a line for each iteration of one boot."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ctbench.hostutil import display
from ctbench.output.report.figures import canvas
from ctbench.output.report.figures.lines import Line, thinned
from ctbench.output.report.palette import MUTED, Look

_FILLED = 0.8  # Of a row's height.


def draw(iterations: dict[str, list[Line]], looks: dict[str, Look], unit: str) -> Figure:
    """Every strip has the same scale about its own middle, so that swings can be compared."""
    axes = canvas.engine_rows(list(iterations), row_height=0.5)
    values = {e: np.concatenate([line.y for line in lines]) for e, lines in iterations.items()}
    span = max(float(np.ptp(own)) for own in values.values()) or 1
    for row, (engine, lines) in enumerate(iterations.items()):
        low, high = float(values[engine].min()), float(values[engine].max())
        heights = [row - _FILLED * (line.y - (low + high) / 2) / span for line in lines]
        paths = [
            np.column_stack([line.x, height])[thinned(len(height))]
            for line, height in zip(lines, heights, strict=True)
        ]
        darkening = np.linspace(1, 0.25, len(lines))[::-1]
        strip = LineCollection(paths, colors=looks[engine].colour, linewidths=0.7)
        strip.set_alpha(darkening.tolist())
        axes.add_collection(strip)
        ends = f"{display.number(high, 1)}\n{display.number(low, 1)}"
        axes.text(1.02, row, ends, va="center", color=MUTED, transform=axes.get_yaxis_transform())
    axes.set_xlim(0, max(float(line.x[-1]) for lines in iterations.values() for line in lines) or 1)
    axes.set_xlabel(f"seconds (at the right: highest and lowest, in {unit})", loc="right")
    return canvas.figure_of(axes)
