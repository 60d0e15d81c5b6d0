"""Faults that strike an update and need no reboot, and how each ended."""

from typing import Literal, NotRequired, TypedDict

from ctbench.formats.plan import choices

Name = Literal["disk-full", "link-drop", "bad-release"]
FAULT_TITLES: dict[Name, str] = {
    "disk-full": "the disk fills",
    "link-drop": "the link drops",
    "bad-release": "the new release does not start",
}
WANTED = choices("update.faults", [], tuple(FAULT_TITLES))

LINK_DROP_PERCENTS = (50, 90)
LINK_DOWN_SECONDS = 10

Outcome = Literal["missed", "resumed", "retried", "offline", "online", "wiped", "damaged"]
OUTCOMES: dict[Outcome, str] = {
    "missed": "the fault missed the update",
    "resumed": "it goes on by itself",
    "retried": "a retry works",
    "offline": "it rolls back offline",
    "online": "a rollback needs the network",
    "wiped": "the store must be wiped",
    "damaged": "it runs with damaged files",
}
GOOD: tuple[Outcome, ...] = ("resumed", "retried", "offline")

OldRelease = Literal["works", "stops", "cannot-restart"]
OLD_RELEASE: dict[OldRelease, str] = {
    "works": "the old release keeps working",
    "stops": "the old release stops",
    "cannot-restart": "the old release cannot be restarted",
}


class Fault(TypedDict):
    """Its amounts are among the values of the same record."""

    fault: Name
    percent: NotRequired[int]  # Of the update's data, at which the link dropped.
    change: str
    means: str
    outcome: Outcome
    old_release: NotRequired[OldRelease]  # After a fetch that was struck.
    detail: NotRequired[str]  # What went wrong.


def is_survived(fault: Fault) -> bool:
    return fault["outcome"] in GOOD and fault.get("old_release", "works") == "works"


def fault_title(fault: Fault) -> str:
    at = f" at {fault['percent']} %" if "percent" in fault else ""
    return FAULT_TITLES[fault["fault"]] + at


def ending(fault: Fault) -> str:
    """The old release is mentioned only if it suffered."""
    old = fault.get("old_release", "works")
    outcome = OUTCOMES[fault["outcome"]]
    return outcome if old == "works" else f"{OLD_RELEASE[old]}; {outcome}"
