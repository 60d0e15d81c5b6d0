"""Power cuts during an update, and how each ended. They come after the boots that measure."""

from typing import Literal, NotRequired, TypedDict

from ctbench.formats.plan import whole

NAME = "cuts"  # In place of a suite's, in their records.
REHEARSAL = "rehearsal"  # The same, for the undisturbed update before the first.
COUNT = whole("update.cuts", 0, 0, 1000)
SEED = whole("update.seed", 0, 0, 2**32 - 1)

AFTER_SECONDS = 30  # About as long as Linux keeps a write in memory.

Outcome = Literal["old", "new", "mended", "wiped", "damaged"]
OUTCOMES: dict[Outcome, str] = {
    "old": "the old release runs",
    "new": "the new release runs",
    "mended": "trying again mends it",
    "wiped": "the store must be wiped",
    "damaged": "it runs with damaged files",
}
NEEDING_A_VISIT: tuple[Outcome, ...] = ("wiped", "damaged")


class Moment(TypedDict):
    """`seconds` count from the update's start if it is `during`, and else from its end."""

    phase: Literal["during", "after"]
    seconds: float


class Cut(Moment):
    change: str
    means: str
    outcome: Outcome
    detail: NotRequired[str]  # What went wrong first.
