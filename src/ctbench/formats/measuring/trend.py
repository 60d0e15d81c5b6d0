"""Tells a leak from noise, a step, a sawtooth or a cache that fills. See docs/method.md.

It looks at the series' lower edge, since garbage and passing processes only ever add to a level.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

# `steady`: it keeps rising at one rate. `unclear`: it still rises, but may level off.
Shape = Literal["level", "unclear", "steady"]
Point = tuple[float, float]

FEWEST_SAMPLES = 20

_WARM_UP_SHARE = 0.2
_EDGE_POINTS = 10
_T_95 = 2.306  # Student's, for the edge's 8 degrees of freedom.
_CLEAR = 10  # A rise is clear when it is so many times the noise.
_FOUND_SURELY = 1.5  # A rise that only just counts is missed half of the time.
_LEAST_SHARE = 0.3  # Of the whole slope, for each third: or it is a step, and no rise.
_SLOWING = 0.85


class GrowthFit(NamedTuple):
    """Rates are in units of y for each unit of x."""

    shape: Shape
    rate: float = 0  # Of an unclear one, the most that it may go on at.
    error: float = 0  # Half of the rate's 95 % interval.
    unseen: float = 0  # A steady rise that is slower than this would not have been found.


class _Line(NamedTuple):
    slope: float
    intercept: float
    slope_error: float

    def above(self, point: Point) -> float:
        return point[1] - self.intercept - self.slope * point[0]


def fit(xs: Sequence[float], ys: Sequence[float], least: float) -> GrowthFit:
    """Of at least FEWEST_SAMPLES. A rise of less than `least` in all is none."""
    every = list(zip(xs, ys, strict=True))
    skipped = round(_WARM_UP_SHARE * len(every))
    points = every[skipped:]
    edge = _lower_edge(points)
    line, span = _line(edge), points[-1][0] - points[0][0]
    scatter = _scatter(edge)
    unseen = max(least, _CLEAR * scatter) / span
    thirds = sorted(_line(edge[start : start + 4]).slope for start in (0, 3, 6))
    early, late = _line(edge[:5]).slope, _line(edge[5:]).slope

    # A leak first fills the free parts of its heap, and so may show only after a while.
    half = len(every) // 2
    if half >= FEWEST_SAMPLES and early < _SLOWING * late and _late_rate(points, least / 2):
        later = fit(xs[half:], ys[half:], least)
        if later.shape == "steady":
            return later
    if line.slope * span < least or thirds[0] < _LEAST_SHARE * line.slope:
        # It may have begun only just now, or be what remains of a rise that slows down.
        rate = _late_rate(points, least)
        return GrowthFit("unclear" if rate else "level", rate, 0, _FOUND_SURELY * unseen)
    if after := _after_stop(points, line.slope):
        is_rising = after.slope > _CLEAR / 2 * after.slope_error
        return (
            GrowthFit("unclear", after.slope, 0, unseen)
            if is_rising
            else GrowthFit("level", 0, 0, unseen)
        )

    is_slowing = late < _SLOWING * early and (early - late) * span / 2 > 4 * scatter
    is_noisy = line.slope < max(unseen, _CLEAR * line.slope_error)
    # One long tooth of a saw, whose last fall was in the warm-up.
    was_higher = max(ys[:skipped]) > max(ys[skipped:])
    if is_slowing or is_noisy or was_higher:
        return GrowthFit("unclear", late if is_slowing else line.slope, 0, unseen)
    # A single step on top of the rise makes one third far steeper than the others.
    has_step = thirds[2] - thirds[1] > 4 * (thirds[1] - thirds[0]) + thirds[1] / 4
    rate = (thirds[0] + thirds[1]) / 2 if has_step else line.slope
    # A series may wander, so that its points hang together. The thirds' rates show how far.
    return GrowthFit(
        "steady", rate, max(_T_95 * line.slope_error, (thirds[2] - thirds[0]) / 2), unseen
    )


def _lower_edge(points: list[Point]) -> list[Point]:
    """From each of ten stretches, the point that lies lowest against the line through them all."""
    cuts = [round(number * len(points) / _EDGE_POINTS) for number in range(_EDGE_POINTS + 1)]
    stretches = [points[start:end] for start, end in pairwise(cuts)]
    edge = [min(stretch, key=lambda point: point[1]) for stretch in stretches]
    line = _line(edge)
    return [min(stretch, key=line.above) for stretch in stretches]


def _late_rate(points: list[Point], least: float) -> float:
    """The last third's, if it rises all the way, and to above all that came before."""
    size = len(points) // 9
    before, last = points[: -3 * size], points[-3 * size :]
    lows = [min(last[at : at + size], key=lambda one: one[1]) for at in (0, size, 2 * size)]
    rises = [later[1] - earlier[1] for earlier, later in pairwise(lows)]
    is_new = lows[-1][1] >= max(y for _, y in before) + least
    if not is_new or min(rises) < max(least / 2, _LEAST_SHARE * max(rises)):
        return 0
    return _line(lows).slope


def _after_stop(points: list[Point], slope: float) -> _Line | None:
    """The line of the last points, if they fall behind by far more than any before them."""
    end = len(points) - len(points) // 5
    line = _line(points[:end])
    usual = max(abs(line.above(point)) for point in points[:end])
    recent = _line(points[-max(3, len(points) // 10) :])
    return recent if -line.above(points[-1]) > 4 * usual and recent.slope < slope / 2 else None


def _scatter(edge: list[Point]) -> float:
    """Of each point against the line between its neighbours, which a slow bend hardly adds to."""
    triples = zip(edge, edge[1:], edge[2:], strict=False)
    gaps = [_line([before, after]).above(point) for before, point, after in triples]
    return math.sqrt(sum(gap**2 for gap in gaps) / len(gaps) / 1.5)


def _line(points: Sequence[Point]) -> _Line:
    """By least squares. The statistics module would add its imports to the agent's memory."""
    count = len(points)
    mean_x, mean_y = (math.fsum(values) / count for values in zip(*points, strict=True))
    spread = sum((x - mean_x) ** 2 for x, _ in points)
    slope = sum((x - mean_x) * (y - mean_y) for x, y in points) / spread
    left = sum((y - mean_y - slope * (x - mean_x)) ** 2 for x, y in points)
    return _Line(slope, mean_y - slope * mean_x, math.sqrt(left / max(1, count - 2) / spread))
