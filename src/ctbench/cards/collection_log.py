"""Remembers where each run was collected to, so that `flash` can check that a copy exists.

It is kept on this computer, because collecting never writes to a card.
"""

import os
from contextlib import suppress
from pathlib import Path

_STATE = ".local/state"


def note(run: Path, copy: Path) -> None:
    # Without a home to write to, the results are still collected; `flash` then just refuses.
    with suppress(OSError, RuntimeError):
        entry = _entry(_own_state(), run)
        if copy.resolve() not in _read(entry):
            entry.parent.mkdir(parents=True, exist_ok=True)
            with entry.open("ab") as stream:
                stream.write(os.fsencode(copy.resolve()) + b"\n")


def copies(run: Path) -> list[Path]:
    """Where `<engine>/<run>` was copied to. The copies may have gone since."""
    states = [_own_state()]
    # People collect as themselves, and flash with sudo.
    if user := os.environ.get("SUDO_USER"):
        states.append(Path(os.path.expanduser(f"~{user}"), _STATE))  # noqa: PTH111 (never raises)
    return [copy for state in states for copy in _read(_entry(state, run))]


def _own_state() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / _STATE)


def _entry(state: Path, run: Path) -> Path:
    return state / "ctbench" / "collected" / run.parent.name / run.name


def _read(entry: Path) -> list[Path]:
    lines = entry.read_bytes().splitlines() if entry.is_file() else []
    return [Path(os.fsdecode(line)) for line in lines]
