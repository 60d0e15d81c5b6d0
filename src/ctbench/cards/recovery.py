"""Puts the runs that a damaged card no longer lists back among the copy of its results."""

import re
from pathlib import Path

from ctbench.cards import layout
from ctbench.cards.fat import BootPartition
from ctbench.formats import records
from ctbench.formats.results import RECORDS_FILE, RESULTS_FOLDER
from ctbench.hostutil.text import counted, listed

_PLACE = re.compile(r"[a-z0-9][\w-]{0,99}/\d{4}-[0-9a-f]{8}", re.ASCII)


def add_lost_runs(boot: BootPartition, folder: Path) -> None:
    """`folder` is the scratch copy of the card's own. Only a run's records can be told again."""
    restored = []
    for content in boot.lost_files(layout.RUN_START):
        lines = _lines(content)
        place = _place(lines[0]) if lines else None
        if place and _restore(lines, folder / RESULTS_FOLDER / place):
            restored.append(place)
    if restored:
        (folder / layout.RECOVERY_NOTE).write_text(
            f"The card is damaged, and no longer lists {counted(len(restored), 'run')}: "
            f"{listed(sorted(restored), 3)}. Their records were recovered, without their logs.",
            encoding="utf-8",
        )


def _lines(content: bytes) -> list[bytes]:
    """Zeros follow a file's end, and after them may come what an older file left."""
    return [line for line in content.partition(b"\0")[0].splitlines() if records.is_intact(line)]


def _place(first_line: bytes) -> str | None:
    """`<engine>/<run>`, as the agent names it."""
    try:
        header = records.decode(first_line).records[0]
        place = f"{header['engine']}/{header['counter']:04d}-{header['boot_id'][:8]}"
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return place if _PLACE.fullmatch(place) else None


def _restore(lines: list[bytes], run: Path) -> bool:
    """False for what is listed too: the agent writes a run anew that a power cut has lost."""
    for file in (each / RECORDS_FILE for each in layout.with_copies(run)):
        stored = file.read_bytes().splitlines() if file.is_file() else []
        if set(lines) <= set(stored):
            return False
        if set(stored) <= set(lines):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(b"".join(line + b"\n" for line in lines))
            break
    return True
