"""What whoever takes several engines in turn tells the agent, and what it hears back."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, NotRequired, TypedDict, cast

from ctbench.agent import paths
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.formats import records
from ctbench.formats.progress import Progress

DEADLINE_TIMER = "ctbench-boot-deadline.timer"

_GIVEN = paths.RUNTIME / "turn.json"
_REPORT = paths.STATE / "turn.jsonl"


class Turn(NamedTuple):
    attempt: str
    seed: int
    round: int
    position: int
    progress: Progress
    choosing_s: float  # The selector's own time, which no engine's own image has.
    is_rebooted: bool = True  # Or it shares its boot with other turns.
    row: str = ""  # The key of the engine or the variant whose turn it is.


# `lost` is for a turn that left no report.
State = Literal["reboot", "done", "failed", "lost"]


class Report(TypedDict):
    attempt: NotRequired[str]
    state: State
    message: str
    complete: bool


def lost(message: str) -> Report:
    return Report(state="lost", message=message, complete=False)


def give(turn: Turn) -> None:
    paths.RUNTIME.mkdir(exist_ok=True)
    _GIVEN.write_text(json.dumps(turn._asdict()))
    paths.ATTEMPT_COUNTED.touch()


def read() -> Turn | None:
    return Turn(**json.loads(_GIVEN.read_bytes())) if _GIVEN.exists() else None


def report(turn: Turn, state: State, message: str, is_complete: bool) -> None:
    """On the engine's own root, so that each file system has one writer."""
    outcome = Report(attempt=turn.attempt, state=state, message=message, complete=is_complete)
    with suppress(OSError):  # The selector takes silence for a failure.
        write_durably(_REPORT, records.encode(outcome))


def reported(root: Path, attempt: str) -> Report | None:
    with suppress(OSError):
        found = records.decode((root / _REPORT.relative_to("/")).read_bytes()).records
        return next((cast(Report, one) for one in found if one["attempt"] == attempt), None)
    return None
