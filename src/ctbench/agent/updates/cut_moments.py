"""When the next power cut falls."""

import random
from collections.abc import Callable, Sequence

from ctbench.formats import cut_timeline, cuts
from ctbench.formats.cuts import Cut, Moment
from ctbench.formats.plan import Plan

# One update differs from the next by more than this share of its time.
_FINEST_SHARE = 0.02


def following(
    plan: Plan, judged: Sequence[Cut], update_seconds: float, time_a_start: Callable[[], float]
) -> Moment:
    """The first that the plan still lacks."""
    count = next(count for count in cuts.COUNTS if cuts.made(judged, count) < plan[count])
    seed, number = plan[cuts.SEED], cuts.made(judged, count) + 1
    if count is cuts.COUNT:
        return sampled(seed, number, update_seconds)
    if count is cuts.EDGE_COUNT:
        return aimed(judged, update_seconds)
    share = random.Random(f"{seed}/{count.key}/{number}").random()
    if count is cuts.BOOT_COUNT:
        whole = round(time_a_start(), 3)
        return Moment(phase="boot", seconds=round(share * whole, 3), start_seconds=whole)
    return Moment(phase="running", seconds=round(share * cuts.RUNNING_SECONDS, 3))


def sampled(seed: int, number: int, update_seconds: float) -> Moment:
    """By turns, so that a slow engine and a quick one get the same mix."""
    share = random.Random(f"{seed}/{number}").random()
    if number % 2:
        return Moment(phase="during", seconds=round(share * update_seconds, 3))
    return Moment(phase="after", seconds=round(share * cuts.AFTER_SECONDS, 3))


def aimed(judged: Sequence[Cut], update_seconds: float) -> Moment:
    """Halves the widest gap that holds an edge. With none left, it looks where least is known."""

    def share_of_its_phase(gap: cut_timeline.CutGap) -> float:
        return gap.seconds / (update_seconds if gap.middle < update_seconds else cuts.AFTER_SECONDS)

    every = cut_timeline.gaps(judged, update_seconds)
    finest = _FINEST_SHARE * update_seconds
    if edges := [gap for gap in every if gap.harmful_ends == 1 and gap.seconds > finest]:
        middle = max(edges, key=lambda gap: gap.seconds).middle
    else:
        # The gap around the update's end counts as two, or the update's last part would be missed.
        during = [gap._replace(end=min(gap.end, update_seconds)) for gap in every]
        after = [gap._replace(start=max(gap.start, update_seconds)) for gap in every]
        middle = max([*during, *after], key=share_of_its_phase).middle
    if middle < update_seconds:
        return Moment(phase="during", seconds=round(middle, 3), aimed=True)
    return Moment(phase="after", seconds=round(middle - update_seconds, 3), aimed=True)
