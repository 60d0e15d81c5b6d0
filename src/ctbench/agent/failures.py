"""A step that went wrong is a result too. What another program said of it may hold a secret."""

import errno
from pathlib import Path
from typing import Self

from ctbench.formats import system_errors
from ctbench.formats.errors import InputError
from ctbench.formats.results import Failure

_LONGEST_DETAIL = 1200
_PACKAGE = Path(__file__).parents[1]
# Linux's words, OSTree's and Flatpak's for their reserve, and SQLite's.
_FULL_DISK = (
    *("no space left on device", "min-free-space"),
    *("not enough disk space", "database or disk is full"),
)
# For a failure that comes with no words of ctbench's own.
_BY_KIND = {
    "command": "a command failed",
    "dead-daemon": "the engine's daemon has failed",
    "missing-peer": "a peer does not answer",
    "damaged-store": "the store is damaged",
    "unsupported": "the engine cannot run this",
}


class StepFailed(Exception):
    """`detail` may quote anything, so it stays out of the results of a user's application.

    Raise `StepFailed.own` to say something that always goes into the results.
    """

    def __init__(self, kind: str, detail: str, own_words: str = "") -> None:
        super().__init__(f"{kind}: {detail}")
        self.kind, self.detail = kind, detail
        self.own_words = own_words or _BY_KIND.get(kind, "the step failed")

    @classmethod
    def own(cls, kind: str, words: str, quote: str = "") -> Self:
        """`words` hold only ctbench's text, names and numbers. All else belongs in `quote`."""
        return cls(kind, f"{words}: {quote}" if quote else words, words)


class PrivateFailure(StepFailed):
    """Its detail stays out of the results even where the plan has no application."""


def describe(error: Exception) -> Failure:
    """In ctbench's own words alone, which may be shown anywhere."""
    if isinstance(error, StepFailed):
        words = error.own_words
    elif isinstance(error, InputError):
        words = str(error)
    else:
        words = f"{type(error).__name__}{_place(error)}"
    return {"kind": _kind(error), "detail": system_errors.noted(words, whole_text(error))}


def quote(error: Exception) -> Failure:
    """With what other programs said. Only for work that was given nothing of the user's."""
    return {"kind": _kind(error), "detail": shortened(whole_text(error), _LONGEST_DETAIL)}


def whole_text(error: Exception) -> str:
    said = error.detail if isinstance(error, StepFailed) else f"{type(error).__name__}: {error}"
    return "; ".join([said, *getattr(error, "__notes__", ())])


def shortened(text: str, length: int) -> str:
    """An error names its subject first and its cause last, so the middle goes."""
    if len(text) <= length:
        return text
    head = length // 3
    return f"{text[:head]} [...] {text[head - length :]}"


def _kind(error: Exception) -> str:
    # Also where an engine or a workload met the error first.
    if any(phrase in whole_text(error).lower() for phrase in _FULL_DISK):
        return "card-full"
    if isinstance(error, OSError) and error.errno in (errno.EROFS, errno.EIO):
        return "card-unwritable"
    return error.kind if isinstance(error, StepFailed) else "agent-error"


def _place(error: Exception) -> str:
    """The last line of ctbench that the error passed through."""
    place, step = "", error.__traceback__
    while step:
        file = Path(step.tb_frame.f_code.co_filename)
        if file.is_relative_to(_PACKAGE):
            place = f" in {file.relative_to(_PACKAGE)}, line {step.tb_lineno}"
        step = step.tb_next
    return place
