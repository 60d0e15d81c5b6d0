"""Puts a plan and its applications on a boot partition, in place of those that are there."""

import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ctbench.cards.files import BootFiles
from ctbench.formats import card, planning
from ctbench.formats.apps import stacks
from ctbench.formats.apps.applications import with_archives
from ctbench.formats.errors import InputError

PLAN = f"{card.FOLDER}/{card.PLAN_FILE}"
APPLICATIONS = f"{card.FOLDER}/{card.APPLICATIONS_FOLDER}"
_INCOMING = f"{card.FOLDER}/.incoming"
_CLUSTER = 32 << 10

# The files of prepared applications on this computer, by their names on the card.
Applications = Mapping[str, Path]


class NoRoomForBoth(Exception):
    """The new applications fit only in the place of the old."""

    def __init__(self, needed: int, free: int) -> None:
        self.needed, self.free = needed, free


def put(
    boot: BootFiles, plan: str, applications: Applications | None = None, keep_old: bool = False
) -> None:
    """The new files are written aside, and only renamed once all of them are whole.

    Where there is no room for that, the old ones go first, which suits a card that was just made
    from an image. With `keep_old`, NoRoomForBoth is raised instead, and nothing is removed.
    """
    applications = applications or {}
    if boot.has(_INCOMING):  # Of an earlier try.
        boot.remove_folder(_INCOMING)
    changed = {
        name: file
        for name, file in applications.items()
        if not (boot.has(name) and boot.read(name) == file.read_bytes())
    }
    old = applications_on(boot)
    stale = [name for name in old if name not in applications]
    needed = sum(file.stat().st_size + _CLUSTER for file in changed.values()) + 2 * _CLUSTER
    needed += len(plan)
    with ExitStack() as stack:
        replaced = [*stale, *(name for name in old if name in changed)]
        if changed and replaced and (free := boot.free_bytes()) < needed:
            if keep_old:
                raise NoRoomForBoth(needed, free)
            # Once the old ones have gone, there is no stopping.
            stack.enter_context(_uninterrupted())
            for name in replaced:
                boot.remove(name)
            stale = []
        stack.callback(_clear_incoming, boot)
        for name, file in changed.items():
            boot.write(_incoming(name), file.read_bytes())
        boot.write(_incoming(PLAN), plan.encode())
        if changed:
            boot.make_folder(APPLICATIONS)
        with _uninterrupted():
            boot.move({_incoming(name): name.rpartition("/")[0] for name in (*changed, PLAN)})
            # Notepad's name for the old plan. The agent refuses a card with both.
            for name in (*filter(boot.has, [f"{PLAN}.txt"]), *stale):
                boot.remove(name)


def put_plan(boot: BootFiles, plan: str) -> None:
    """For a card that holds the plan's applications already."""
    with _uninterrupted():
        boot.write(PLAN, plan.encode())
        if boot.has(f"{PLAN}.txt"):
            boot.remove(f"{PLAN}.txt")


def _incoming(name: str) -> str:
    return f"{_INCOMING}/{name.rpartition('/')[2]}"


def _clear_incoming(boot: BootFiles) -> None:
    with suppress(InputError, OSError):  # The next `put` tries again.
        boot.remove_folder(_INCOMING)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C and `kill` are ignored, also by the programs that are started meanwhile."""
    names = ("SIGINT", "SIGTERM", "SIGHUP")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def first_mismatch(boot: BootFiles, plan: str, applications: Applications | None) -> str | None:
    for name, file in (applications or {}).items():
        if boot.read(name) != file.read_bytes():
            return name
    return None if boot.read(PLAN) == plan.encode() else PLAN


def applications_on(boot: BootFiles) -> list[str]:
    """Archives and manifests, also one that has lost the other. Any other file is the user's."""
    names = boot.names(APPLICATIONS) if boot.has(APPLICATIONS) else []
    stems = [name.removesuffix(".json") for name in names if name.endswith(".json")]
    ours = [stem for stem in stems if f"{stem}.tar.gz" in names or _is_manifest(boot, stem)]
    if len(names) > 2 * len(ours):
        ours += _planned(boot)
    # In this order, since a manifest that is left alone can be told by what it says.
    files = (stem + suffix for stem in dict.fromkeys(ours) for suffix in (".tar.gz", ".json"))
    of_stack = (
        name for name in sorted(names) if stacks.is_ours(f"{card.APPLICATIONS_FOLDER}/{name}")
    )
    return [f"{APPLICATIONS}/{name}" for name in (*files, *of_stack) if name in names]


def _is_manifest(boot: BootFiles, stem: str) -> bool:
    content = boot.read(f"{APPLICATIONS}/{stem}.json")
    return b'"sha256"' in content and b'"unpacked_bytes"' in content


def _planned(boot: BootFiles) -> list[str]:
    """The applications of the plan that is on the card."""
    with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch, suppress(InputError, OSError):
        Path(scratch, card.PLAN_FILE).write_bytes(boot.read(PLAN))
        return with_archives(planning.load_from_card(Path(scratch)))
    return []
