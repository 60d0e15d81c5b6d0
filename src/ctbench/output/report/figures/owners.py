"""Memory stacked by owner. The engine's own share is dark; colours stay reserved for engines."""

import numpy as np
from matplotlib.figure import Figure

from ctbench.hostutil import display
from ctbench.output.report.figures import canvas

_FILLS = {
    "daemon": ("#1c2430", ""),
    "helpers": ("#66748a", ""),
    "workloads": ("#b4c0d0", ""),
    "kernel": ("#dcd2b8", ""),
    "tmpfs": ("#968a68", ""),
    "system": ("#e8ebef", ""),
    "peers": ("#ffffff", "...."),
    "agent": ("#ffffff", "/////"),
}
_OTHER = ("#e8ebef", "xxxx")


def draw(engines: list[str], owners: dict[str, list[float | None]], unit: str) -> Figure:
    axes = canvas.engine_rows(engines, top=0.45)
    order = [
        *(owner for owner in _FILLS if owner in owners),
        *(o for o in owners if o not in _FILLS),
    ]
    totals = np.zeros(len(engines))
    stacks = []
    for owner in order:
        sizes = np.array([size or 0 for size in owners[owner]])
        colour, hatch = _FILLS.get(owner, _OTHER)
        stack = axes.barh(range(len(engines)), sizes, 0.62, totals, color=colour, hatch=hatch)
        for piece in stack:
            piece.set(edgecolor="#7d8898", linewidth=0.3)
        stacks.append(stack)
        totals = totals + sizes
    for row, total in enumerate(totals):
        whole = all(sizes[row] is not None for sizes in owners.values())
        words = display.number(total, 1) if whole else "incomplete" if total else "no value"
        axes.annotate(words, (total, row), (4, 0), textcoords="offset points", va="center")
    names = [canvas.shortened(owner, 12) for owner in order]
    axes.legend(
        stacks,
        names,
        ncols=4,
        loc="lower left",
        # From the figure's edge: long names leave the axes too narrow for it.
        bbox_to_anchor=(0.1, axes.get_position().y1),
        bbox_transform=canvas.figure_of(axes).transFigure,
        borderpad=0,
        borderaxespad=0.2,
        handlelength=1.3,
        labelspacing=0.3,
    )
    axes.set_xlabel(unit)
    return canvas.figure_of(axes)
