"""Each engine's samples: their density, quartiles, median and range."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from ctbench.analysis.stats.distribution import describe
from ctbench.hostutil import display
from ctbench.output.report.figures import canvas
from ctbench.output.report.palette import INK, Look

# Beyond this ratio a virtual machine's seconds would squeeze every container into one line.
_LOGARITHMIC_FROM = 20
_BINS = 40
_SMOOTHING = np.hanning(7)


def draw(samples: dict[str, np.ndarray], looks: dict[str, Look], unit: str) -> Figure:
    axes = canvas.engine_rows(list(samples))
    every = np.concatenate(list(samples.values()))
    logarithmic = 0 < every.min() < every.max() / _LOGARITHMIC_FROM
    if logarithmic:
        axes.set_xscale("log")
        marks = (1, 3) if every.max() / every.min() < 300 else (1,)
        axes.xaxis.set_major_locator(LogLocator(subs=marks))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_locator(NullLocator())
    for row, (engine, own) in enumerate(samples.items()):
        told = describe(own)
        if not np.isclose(told.lowest, told.highest):
            space = np.geomspace if logarithmic else np.linspace
            edges = space(told.lowest, told.highest, _BINS + 1)
            density = np.convolve(np.histogram(own, edges)[0], _SMOOTHING, "same")
            reach, middles = 0.44 * density / density.max(), (edges[1:] + edges[:-1]) / 2
            axes.fill_between(middles, row - reach, row + reach, **canvas.fill(looks[engine]))
        axes.plot([told.lowest, told.highest], [row, row], "|-", color=INK, lw=0.5, mew=0.5)
        quartiles = [told.first_quartile, told.third_quartile]
        axes.plot(quartiles, [row, row], color=INK, lw=2.5, solid_capstyle="butt")
        axes.plot(told.median, row, "o", color="white", mec=INK, mew=0.5, markersize=2.5)
        canvas.label_row(axes, row, display.number(told.median))
    axes.set_xlabel(canvas.shortened(unit) + (", logarithmic" if logarithmic else ""))
    return canvas.figure_of(axes)
