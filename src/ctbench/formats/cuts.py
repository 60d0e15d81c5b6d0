"""Power cuts, and how each ended. They come after the boots that measure."""

from collections.abc import Iterable, Sequence
from typing import Literal, NotRequired, TypedDict

from ctbench.formats.plan import Plan, Setting, whole

NAME = "cuts"  # In place of a suite's, in their records.
REHEARSAL = "rehearsal"  # The same, for the undisturbed update before the first.
COUNT = whole("update.cuts", 0, 0, 1000)
EDGE_COUNT = whole("update.edge_cuts", 0, 0, 1000)
BOOT_COUNT = whole("update.boot_cuts", 0, 0, 1000)
RUNNING_COUNT = whole("update.running_cuts", 0, 0, 1000)
COUNTS = (COUNT, EDGE_COUNT, BOOT_COUNT, RUNNING_COUNT)
SEED = whole("update.seed", 0, 0, 2**32 - 1)

AFTER_SECONDS = 30  # About as long as Linux keeps a write in memory.
RUNNING_SECONDS = 2 * AFTER_SECONDS

Outcome = Literal["old", "new", "mended", "wiped", "damaged"]
OUTCOMES: dict[Outcome, str] = {
    "old": "the old release runs",
    "new": "the new release runs",
    "mended": "trying again mends it",
    "wiped": "the store must be wiped",
    "damaged": "it runs with damaged files",
}
NEEDING_A_VISIT: tuple[Outcome, ...] = ("wiped", "damaged")


Phase = Literal["during", "after", "boot", "running"]
# What a moment's seconds count from.
PHASES: dict[Phase, str] = {
    "during": "into the update",
    "after": "after the update",
    "boot": "into the start of the engine and the application",
    "running": "into ordinary running",
}
OF_AN_UPDATE: tuple[Phase, ...] = ("during", "after")

FileState = Literal["empty", "zeros", "short", "garbled"]


class Moment(TypedDict):
    phase: Phase
    seconds: float
    aimed: NotRequired[bool]  # At the edge of a harmful stretch, so it counts in no share.
    start_seconds: NotRequired[float]  # With `boot`: how long an undisturbed start took.


class BrokenFile(TypedDict):
    name: str
    state: FileState
    size: int
    expected_size: NotRequired[int]


class StoreFiles(TypedDict):
    """What the files that were written just before a cut hold, before the engine starts again."""

    checked: int  # Those whose right contents are known: by the release, or by a digest as name.
    broken: dict[FileState, int]
    examples: list[BrokenFile]
    empty_records: list[str]  # The names of the engine's own records of layers that are empty.
    is_listed: NotRequired[bool]  # The engine then says that it has the new release.


class Cut(Moment):
    change: str
    means: str
    outcome: Outcome
    detail: NotRequired[str]  # What went wrong first.
    update_seconds: NotRequired[float]  # How long the undisturbed update took.
    store: NotRequired[StoreFiles]


def total(plan: Plan) -> int:
    return sum(plan[count] for count in COUNTS)


def asked_by(moment: Moment) -> Setting[int]:
    if moment["phase"] in OF_AN_UPDATE:
        return EDGE_COUNT if moment.get("aimed") else COUNT
    return BOOT_COUNT if moment["phase"] == "boot" else RUNNING_COUNT


def made(judged: Iterable[Cut], count: Setting[int]) -> int:
    return sum(asked_by(cut) is count for cut in judged)


def wanted(plan: Plan, judged: Sequence[Cut]) -> int:
    """How many there will be in all, with those that an earlier form of the plan asked for."""
    return sum(max(plan[count], made(judged, count)) for count in COUNTS)


def is_harmful(cut: Cut) -> bool:
    """Outside an update, no retry is coming that would mend a device that stays down."""
    if cut["phase"] in OF_AN_UPDATE:
        return cut["outcome"] in NEEDING_A_VISIT
    return cut["outcome"] != "old"


def when(moment: Moment) -> str:
    return f"{moment['seconds']:.1f} s {PHASES[moment['phase']]}"
