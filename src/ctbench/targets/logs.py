"""Reads a target's console or log."""

import re
from pathlib import Path

import msgspec

from ctbench.formats.errors import shortened
from ctbench.formats.progress import PREFIX, Progress

_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WIDTH, _LAST_LINES = 200, 25


def plain(text: str) -> str:
    """Without anything that would steer the user's terminal."""
    return _TERMINAL_CODES.sub("", text)


def progress_in(line: str) -> Progress | None:
    """None for any other line, and for one that a message of the kernel has torn."""
    try:
        return msgspec.json.decode(line.partition(PREFIX)[2], type=Progress)
    except msgspec.DecodeError:
        return None


def alerts_in(event: Progress) -> list[str]:
    said = [f"failed: {event['failure']}"] if "failure" in event else []
    said += [event["warning"]] if "warning" in event else []
    return [plain(f"in {event['stage']}: {words}") for words in said]


def tail(log: Path) -> str:
    """The last lines of a log, ready to follow an error message."""
    lines = plain(log.read_text(encoding="utf-8", errors="replace")).splitlines()
    last = [shortened(line.rstrip(), _WIDTH) for line in lines if line.strip()][-_LAST_LINES:]
    return "\n  | ".join([f"The end of {log}:", *last]) if last else f"{log} is empty."
