"""The reasons why a figure gets no verdict. `stats.no_verdict` says which one applies."""

from enum import StrEnum
from typing import NamedTuple, Self


class NoVerdict(StrEnum):
    """As a string, a member is its label, which JSON's `no_verdict` holds."""

    remedy: str

    NO_DATA = "no data", "see the warnings for why nothing was measured"
    NO_BASELINE = "no baseline", "measure the other side too"
    NO_REBOOT = "no reboot", "measure without --no-reboot"
    EMULATED = "emulated", "measure on a board"
    MISCALIBRATED = "miscalibrated", "find why the known dose was misread"
    OTHER_LOAD = "other load", "stop what else runs on the device"
    UNLIKE_CLOCKS = "unlike clocks", "set board.governor to performance"
    ONE_BOOT = "one boot", "measure three boots or more"
    COARSE_METER = "coarse meter", "use a meter with a finer step"
    COARSE_STEP = "coarse step", "search in finer steps"
    DRIFT = "may be drift", "use a shootout card"
    ROUNDING = "may be rounding", "add boots or digits"
    SKEW = "may be skew", "add boots"

    def __new__(cls, label: str, remedy: str = "") -> Self:
        member = str.__new__(cls, label)
        member._value_, member.remedy = label, remedy
        return member

    @property
    def with_remedy(self) -> str:
        return f"{self}; {self.remedy}"

    @property
    def is_confound(self) -> bool:
        """The interval gave a verdict, but something other than the engine may have caused it."""
        return self in (NoVerdict.DRIFT, NoVerdict.ROUNDING, NoVerdict.SKEW)

    @property
    def is_coarse(self) -> bool:
        return self in (NoVerdict.COARSE_METER, NoVerdict.COARSE_STEP)


class Doubt(NamedTuple):
    """What a run knows against one of its own values."""

    reason: NoVerdict
    detail: str

    def __str__(self) -> str:
        """As the note of a samples table stores it."""
        return f"{self.reason}: {self.detail}"

    @classmethod
    def from_note(cls, note: str) -> Self | None:
        label, _, detail = note.partition(": ")
        return cls(NoVerdict(label), detail) if label in _OF_A_RUN else None


_OF_A_RUN = (NoVerdict.NO_REBOOT, NoVerdict.MISCALIBRATED, NoVerdict.OTHER_LOAD)
