"""The flash that the system and the engine's store take."""

import os
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.formats.results import Reading
from ctbench.formats.suites import storage as own

# What the run itself writes, and what changes from boot to boot.
_NOT_SYSTEM = (paths.STATE, *map(Path, ("/boot", "/tmp", "/var/cache", "/var/log", "/var/tmp")))


def measure(bench: Bench) -> Reading:
    stores = bench.engine.store_folders()
    store = allocated_mib(stores)
    values = own.STORE.of(store)
    if os.environ.get("CTBENCH_SHARED_ROOT"):
        reason = "this root file system holds more than one engine"
        values |= own.SYSTEM.lacking(reason) | own.TOTAL.lacking(reason)
    else:
        system = allocated_mib([Path("/")], without=[*stores, *_NOT_SYSTEM])
        values |= own.SYSTEM.of(system) | own.TOTAL.of(system + store)
    return {"values": values, "raw": {"stores": [str(path) for path in stores]}}


def allocated_mib(folders: Iterable[Path], without: Collection[Path] = ()) -> float:
    """Like `du -x`: blocks in use, a hard link once, and nothing that is mounted inside."""
    skipped, linked, blocks = set(map(str, without)), set(), 0
    pending = [(str(folder), folder.stat().st_dev) for folder in folders]
    while pending:
        path, device = pending.pop()
        with suppress(FileNotFoundError):
            entry = os.lstat(path)
            if path in skipped or entry.st_dev != device or (device, entry.st_ino) in linked:
                continue
            blocks += entry.st_blocks
            if stat.S_ISDIR(entry.st_mode):
                pending += [(child.path, device) for child in os.scandir(path)]
            elif entry.st_nlink > 1:
                linked.add((device, entry.st_ino))
    return blocks / 2048
