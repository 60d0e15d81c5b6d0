"""Finds one marker in a trace: roughly by correlation, then edge by edge."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.signal import oaconvolve

from ctbench.power.trace import Floats, Trace, group_means

_BINS_A_CHIP = 8
_CANDIDATES = 5
_LEAST_CORRELATION = 0.6
# Another boot's pattern can correlate well by chance, but not agree in nearly every chip.
_LEAST_CHIPS_SEEN = 2 / 3
_MOST_CHIPS_WRONG = 0.05
_LEAST_EDGES = 5


@dataclass(frozen=True)
class PlayedMarker:
    """A pattern of load as the agent played it, on the board's clock."""

    chip_s: float
    start_s: float
    end_s: float
    edges_s: Floats

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> Self:
        start_s, end_s = record["window_s"]
        return cls(record["chip_s"], start_s, end_s, np.array(record["edges_s"], dtype=float))

    @property
    def bounds_s(self) -> Floats:
        """Where each run of load or quiet begins and ends."""
        return np.concatenate(([self.start_s], self.edges_s, [self.end_s]))

    def is_on(self, time_s: Floats) -> Floats:
        return (np.searchsorted(self.edges_s, time_s) % 2).astype(float)


class MarkerMatch(NamedTuple):
    """The edges of a marker that the log shows, on both clocks."""

    board_s: Floats
    log_s: Floats
    period_s: float


class _Bins(NamedTuple):
    time_s: Floats
    watts: Floats
    filled: Floats


class MarkerSearch:
    """Looks for any number of markers in one trace."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._bins: dict[tuple[float, int], _Bins] = {}

    def find(self, marker: PlayedMarker) -> MarkerMatch | None:
        for offset_s in self._candidates(marker):
            part = self._trace.around(marker.start_s + offset_s, marker.end_s + offset_s)
            threshold_w = _threshold(part, marker, offset_s)
            if threshold_w and (match := _edges(part, marker, offset_s, threshold_w)):
                return match
        return None

    def _candidates(self, marker: PlayedMarker) -> Iterator[float]:
        """The offsets at which the trace looks most like the marker, the best first."""
        width_s = marker.chip_s / _BINS_A_CHIP
        length = round((marker.end_s - marker.start_s) / marker.chip_s) * _BINS_A_CHIP
        if (width_s, length) not in self._bins:
            self._bins[width_s, length] = _binned(self._trace, width_s, length)
        bins = self._bins[width_s, length]
        pattern = marker.is_on(marker.start_s + (np.arange(length) + 0.5) * width_s)
        scores = _correlation(bins, pattern)
        for _ in range(_CANDIDATES):
            best = int(scores.argmax())
            if scores[best] < _LEAST_CORRELATION:
                return
            anchor = int(bins.filled[best : best + length].argmax())
            yield bins.time_s[best + anchor] - anchor * width_s - marker.start_s
            scores[max(best - _BINS_A_CHIP // 2, 0) : best + _BINS_A_CHIP // 2] = 0


def _binned(trace: Trace, width_s: float, length: int) -> _Bins:
    """An even grid with empty bins at both ends. A pause of days takes no more than `length`."""
    numbers, watts = group_means(np.floor(trace.time_s / width_s), trace.watts)
    places = np.diff(numbers, prepend=-np.inf).clip(max=length).cumsum().astype(int)
    bins = _Bins(*np.zeros((3, places[-1] + length)))
    bins.time_s[places] = numbers * width_s
    bins.watts[places] = watts - watts.mean()
    bins.filled[places] = 1
    return bins


def _correlation(bins: _Bins, pattern: Floats) -> Floats:
    """Pearson's r at every shift, over the bins that hold a sample."""

    def total(values: Floats) -> Floats:
        running = np.concatenate(([0], values.cumsum()))
        return running[len(pattern) :] - running[: -len(pattern)]

    def total_while_on(values: Floats) -> Floats:
        return np.asarray(oaconvolve(values, pattern[::-1], mode="valid"), dtype=float)

    count, count_on = total(bins.filled).clip(min=1), total_while_on(bins.filled)
    watts = total(bins.watts)
    covariance = total_while_on(bins.watts) - watts * count_on / count
    variances = (total(bins.watts**2) - watts**2 / count) * (count_on - count_on**2 / count)
    enough = count >= _LEAST_CHIPS_SEEN * len(pattern) / _BINS_A_CHIP
    return np.where(enough, covariance / np.sqrt(variances.clip(min=1e-9)), 0)


def _threshold(part: Trace, marker: PlayedMarker, offset_s: float) -> float | None:
    """The power halfway between quiet and load, if it sorts the chips as the code has them."""
    levels: tuple[list[float], list[float]] = ([], [])
    chips = 0
    for run, (start, end) in enumerate(pairwise(marker.bounds_s + offset_s)):
        cuts = np.linspace(start, end, max(round((end - start) / marker.chip_s), 1) + 1)
        margin = np.diff(cuts) * 0.2
        firsts, lasts = np.searchsorted(part.time_s, (cuts[:-1] + margin, cuts[1:] - margin))
        chips += len(firsts)
        levels[run % 2].extend(
            part.watts[first:last].mean()
            for first, last in zip(firsts, lasts, strict=True)
            if last > first
        )
    quiet, loaded = map(np.array, levels)
    seen = len(quiet) + len(loaded)
    if seen < _LEAST_CHIPS_SEEN * chips or not len(quiet) or not len(loaded):
        return None
    threshold = float(np.median(quiet) + np.median(loaded)) / 2
    wrong = (quiet >= threshold).sum() + (loaded <= threshold).sum()
    return threshold if wrong <= _MOST_CHIPS_WRONG * seen else None


def _edges(
    part: Trace, marker: PlayedMarker, offset_s: float, threshold_w: float
) -> MarkerMatch | None:
    bounds = marker.bounds_s + offset_s
    margin = marker.chip_s / _BINS_A_CHIP
    found = []
    for index, edge in enumerate(marker.edges_s):
        first, last = np.searchsorted(
            part.time_s, (bounds[index] + margin, bounds[index + 2] - margin)
        )
        rise = (part.watts[first:last] - threshold_w) * (-1 if index % 2 else 1)
        if len(rise) < 2:
            continue
        # The likeliest place for a step in noise is where the running sum turns.
        turn = int(rise.cumsum().argmin())
        if turn + 1 < len(rise) and rise[turn] < 0 and part.joined[first + turn]:
            times = part.time_s[first + turn : first + turn + 2]
            found.append((edge, np.interp(0, rise[turn : turn + 2], times)))
    if len(found) < _LEAST_EDGES:
        return None
    board_s, log_s = np.array(found).T
    # Other work on the board can move a single edge.
    deviation = abs(log_s - board_s - np.median(log_s - board_s))
    sound = deviation <= max(part.period_s, 5 * float(np.median(deviation)))
    return MarkerMatch(board_s[sound], log_s[sound], part.period_s)
