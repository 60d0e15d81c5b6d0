"""A meter's step, as far as its log shows it."""

import numpy as np

from ctbench.power.trace import Floats

_LEAST_RUNGS = 4


def step_of(values: Floats, printed_step: float) -> float:
    """The spacing of the values if they form a ladder, or else the last digit that is printed.

    Values that never change show no step, and give 0.
    """
    spacings = np.diff(np.unique(values[np.isfinite(values)]))
    if not len(spacings):
        return 0.0
    usual = float(np.quantile(spacings, 0.25))
    # Rounding in print makes the rungs a little uneven; noise makes them altogether so.
    rungs = spacings[abs(spacings - usual) <= 0.25 * usual]
    if len(rungs) >= max(_LEAST_RUNGS, len(spacings) / 2):
        return float(rungs.mean())
    return min(printed_step, float(spacings.min()))
