"""Lays judged power cuts along one update and the time after it, to find where they do harm."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from ctbench.formats import cuts
from ctbench.formats.cuts import Cut


class CutGap(NamedTuple):
    """Between two neighbouring cuts, in seconds from the update's start."""

    start: float
    end: float
    harmful_ends: int  # With 1, the edge of a harmful stretch lies in it.

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def timed(judged: Iterable[Cut]) -> list[Cut]:
    """Those that can be laid out. An earlier agent did not say how long its update took."""
    return [cut for cut in judged if cut["phase"] in cuts.OF_AN_UPDATE and _length(cut) > 0]


def gaps(judged: Iterable[Cut], update_seconds: float) -> list[CutGap]:
    """No harm is done before the update has begun, or once Linux has written all of it."""
    points = [(_position(cut, update_seconds), cuts.is_harmful(cut)) for cut in timed(judged)]
    every = [(0.0, False), *sorted(points), (update_seconds + cuts.AFTER_SECONDS, False)]
    return [CutGap(start, end, first + last) for (start, first), (end, last) in pairwise(every)]


def _position(cut: Cut, update_seconds: float) -> float:
    if cut["phase"] == "after":
        return update_seconds + min(cut["seconds"], cuts.AFTER_SECONDS)
    # Cuts that were added later have a rehearsal of their own, which took another time.
    return update_seconds * min(1, cut["seconds"] / _length(cut))


def _length(cut: Cut) -> float:
    return cut.get("update_seconds", 0)
