"""The reasons why a figure gets no verdict. `stats.no_verdict` says which one applies."""

from enum import StrEnum
from typing import NamedTuple, Self


class NoVerdict(StrEnum):
    """As a string, a member is its label, which JSON's `no_verdict` holds."""

    cause: str  # The label as a clause of a sentence.
    remedy: str

    NO_DATA = "no data", "nothing was measured", "see the warnings for why"
    NO_BASELINE = "no baseline", "there is nothing to compare with", "measure the other side too"
    NO_REBOOT = "no reboot", "the engines shared one boot", "measure without --no-reboot"
    EMULATED = "emulated", "the CPU was emulated", "measure on a board"
    MISCALIBRATED = "miscalibrated", "a known load was misread", "see the warnings for which"
    OTHER_LOAD = "other load", "other programs were busy", "stop what else runs on the device"
    UNLIKE_CLOCKS = (
        "unlike clocks",
        "the CPU ran at different speeds",
        "set board.governor to performance",
    )
    ONE_BOOT = "one boot", "only one boot was measured", "measure three boots or more"
    COARSE_METER = "coarse meter", "the meter is too coarse", "use a meter with a finer step"
    COARSE_STEP = "coarse step", "the search's steps are too coarse", "search in finer steps"
    DRIFT = "may be drift", "the difference may be drift", "use a shootout card"
    ROUNDING = "may be rounding", "the difference may be rounding", "add boots or digits"
    SKEW = "may be skew", "the difference may be skew", "add boots"

    def __new__(cls, label: str, cause: str = "", remedy: str = "") -> Self:
        member = str.__new__(cls, label)
        member._value_, member.cause, member.remedy = label, cause, remedy
        return member

    @property
    def with_remedy(self) -> str:
        return f"{self}; {self.remedy}"

    @property
    def explained(self) -> str:
        """For a sentence, where `with_remedy` is for a table."""
        return f"{self.cause}; {self.remedy}"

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
