"""The flash that the system and the engine's store take."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.engines import Engine
from ctbench.formats.applications import is_named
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
    if is_named(bench.plan) and (payload := _payload_mib(bench.engine)):
        values |= own.PAYLOAD.of(payload)
    return {"values": values, "raw": {"stores": [str(path) for path in stores]}}


@contextmanager
def noting_payload(engine: Engine) -> Iterator[None]:
    """Around the payload's intake. One that replaces an earlier payload adds next to nothing."""
    before = allocated_mib(engine.store_folders())
    yield
    added = allocated_mib(engine.store_folders()) - before
    largest = max(added, _payload_mib(engine))
    _payload_note(engine).parent.mkdir(parents=True, exist_ok=True)
    _payload_note(engine).write_text(str(largest))


def _payload_mib(engine: Engine) -> float:
    with suppress(OSError, ValueError):  # A power cut may have left it empty.
        return float(_payload_note(engine).read_text())
    return 0


def _payload_note(engine: Engine) -> Path:
    return paths.STATE / engine.name / "payload-mib.txt"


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
