"""What whoever takes several engines in turn tells the agent, and what it hears back."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ctbench.agent import paths
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.formats import records

DEADLINE_TIMER = "ctbench-boot-deadline.timer"

_GIVEN = paths.RUNTIME / "turn.json"
_REPORT = paths.STATE / "turn.jsonl"


class Turn(NamedTuple):
    attempt: str
    seed: int
    round: int
    position: int
    stage: str
    choosing_s: float  # The selector's own time, which no engine's own image has.
    is_rebooted: bool = True  # Or it shares its boot with other turns.


def give(turn: Turn) -> None:
    paths.RUNTIME.mkdir(exist_ok=True)
    _GIVEN.write_text(json.dumps(turn._asdict()))
    paths.ATTEMPT_COUNTED.touch()


def read() -> Turn | None:
    return Turn(**json.loads(_GIVEN.read_bytes())) if _GIVEN.exists() else None


def report(turn: Turn, state: str, message: str, is_complete: bool) -> None:
    """On the engine's own root, so that each file system has one writer."""
    outcome = {"attempt": turn.attempt, "state": state, "message": message, "complete": is_complete}
    with suppress(OSError):  # The selector takes silence for a failure.
        write_durably(_REPORT, records.encode(outcome))


def reported(root: Path, attempt: str) -> dict[str, Any] | None:
    with suppress(OSError):
        found = records.decode((root / _REPORT.relative_to("/")).read_bytes()).records
        return next((outcome for outcome in found if outcome["attempt"] == attempt), None)
    return None
