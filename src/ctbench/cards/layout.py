"""What lies below a folder: the runs at any depth, and the traces of those that are lost."""

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ctbench.cards import image
from ctbench.formats import card
from ctbench.formats.errors import InputError
from ctbench.formats.results import POWER_FILE, PRIVATE_FILE, RECORDS_FILE, SUMMARY_FILE

FOLDER_LIMIT = 100_000
RUN_NAME = re.compile(r"\d{4}-[0-9a-f]+(\.copy\d+)?")
CONSOLE_SUFFIX = ".console.log"
RUN_START = b'{"type":"run",'
RECOVERY_NOTE = ".ctbench-recovered"  # In the scratch copy of a damaged card's folder.

_RUN_FILES = {RECORDS_FILE, POWER_FILE, SUMMARY_FILE, PRIVATE_FILE, "journal.txt", "dmesg.txt"}
_NEWS_FILES = (card.PLAN_ERROR_FILE, card.STATUS_FILE)
_PACKED = (*image.SUFFIXES, ".zip", ".tgz", ".tar", ".tar.gz", ".tar.xz", ".tar.zst")
# What systems and tools leave on a card or in a folder: deleted copies, or not to be opened.
_LITTER = re.compile(
    r"\.(_|git$|Trash|Spotlight|fseventsd|cards-|DS_Store).*"
    r"|__MACOSX|\$RECYCLE\.BIN|System Volume Information|lost\+found|Thumbs\.db|desktop\.ini"
)
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NEWS_LIMIT = 4096


@dataclass
class Layout:
    runs: list[Path] = field(default_factory=list)  # Those that lost their records too.
    bare_engines: list[Path] = field(default_factory=list)  # Engines' folders without a run.
    cards: list[Path] = field(default_factory=list)  # Folders in which an agent left word.
    consoles: list[Path] = field(default_factory=list)
    packed: list[Path] = field(default_factory=list)  # Images and archives, which are not opened.


def of(top: Path) -> Layout:
    found, leaves = Layout(), {}
    for folder, has_folders, files in _walk(top):
        if RECORDS_FILE in files or (RUN_NAME.fullmatch(folder.name) and not has_folders):
            found.runs.append(folder)
        elif not has_folders and files <= _RUN_FILES:
            leaves[folder] = files
        if files.intersection([*_NEWS_FILES, RECOVERY_NOTE]):
            found.cards.append(folder)
        found.consoles += [folder / name for name in sorted(files) if name.endswith(CONSOLE_SUFFIX)]
        found.packed += [folder / name for name in sorted(files) if name.lower().endswith(_PACKED)]
    # A folder with nothing to tell what it was is told by its neighbours.
    engines = {run.parent for run in found.runs}
    results = {engine.parent for engine in engines}
    found.bare_engines = [leaf for leaf in leaves if leaf.parent in results]
    found.runs += [leaf for leaf in leaves if leaves[leaf] and leaf.parent in engines - results]
    found.runs.sort()
    return found


def with_copies(run: Path) -> Iterator[Path]:
    """A run's folder, and then those for copies of it that differ."""
    yield run
    yield from (run.with_name(f"{run.name}.copy{number}") for number in itertools.count(2))


def holds_results(file: Path) -> bool:
    """Whether writing this file would harm a run, or a card."""
    real = file.resolve()
    name, folder = real.name.lower(), real.parent
    if name in (RECORDS_FILE, POWER_FILE) or image.is_device(real):
        return True
    if not real.is_file():
        return False
    is_run = RUN_NAME.fullmatch(folder.name) or (folder / RECORDS_FILE).exists()
    if is_run and name in map(str.lower, _RUN_FILES):
        return True
    if real.name in (card.PLAN_FILE, *_NEWS_FILES) or image.is_image(real):
        return True
    with real.open("rb") as stream:  # Records under another name.
        return stream.read(64).startswith(RUN_START)


def card_warnings(folder: Path) -> list[str]:
    """What the agent wrote in a card's folder, unless it is that all went well; and its damage."""
    note = folder / RECOVERY_NOTE
    news = [_UNPRINTABLE.sub("", note.read_text("utf-8", "replace"))] if note.is_file() else []
    for name in _NEWS_FILES:
        if not (folder / name).is_file():
            continue
        with (folder / name).open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(_NEWS_LIMIT)
        lines = _UNPRINTABLE.sub("", text).strip().splitlines()
        if name == card.PLAN_ERROR_FILE or not text.startswith("DONE"):
            news.append("\n  | ".join([f"The card's {name} says:", *lines]))
    return news


def _walk(top: Path) -> Iterator[tuple[Path, bool, set[str]]]:
    """Each folder once, links followed. One that cannot be read is an error, not an empty one."""
    waiting, seen = [top], set()
    while waiting:
        folder = waiting.pop()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        if len(seen) > FOLDER_LIMIT:
            cause = f"there are more than the limit of {FOLDER_LIMIT:,} folders here"
            raise InputError(cause, "Give the results folder itself.", top)
        entries = [entry for entry in os.scandir(folder) if not _LITTER.fullmatch(entry.name)]
        for entry in entries:
            if entry.is_symlink() and not Path(entry).exists():
                raise InputError("this link leads nowhere", "Repair or remove it.", entry.path)
        folders = sorted(entry.name for entry in entries if entry.is_dir())
        yield folder, bool(folders), {entry.name for entry in entries if entry.is_file()}
        waiting += [folder / name for name in reversed(folders)]
