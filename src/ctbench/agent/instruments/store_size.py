"""The flash that folders take, and the part of an engine's store that is ctbench's payload."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from ctbench.agent.engines import Engine


@contextmanager
def noting_payload(engine: Engine) -> Iterator[None]:
    """Around the payload's intake. One that replaces an earlier payload adds next to nothing."""
    before = allocated_mib(engine.store_folders())
    yield
    added = allocated_mib(engine.store_folders()) - before
    largest = max(added, payload_mib(engine))
    _payload_note(engine).parent.mkdir(parents=True, exist_ok=True)
    _payload_note(engine).write_text(str(largest))


def payload_mib(engine: Engine) -> float:
    with suppress(OSError, ValueError):  # A power cut may have left it empty.
        return float(_payload_note(engine).read_text())
    return 0


def _payload_note(engine: Engine) -> Path:
    return engine.notes / "payload-mib.txt"


def files_of_packages(names: Iterable[str], lists: Path = Path("/var/lib/dpkg/info")) -> list[Path]:
    """Where these Debian packages' files really lie. Their folders may hold others' files too."""
    wanted = set(names)
    own = (file for file in lists.glob("*.list") if file.stem.partition(":")[0] in wanted)
    listed = (os.path.split(line) for file in own for line in file.read_text().splitlines())
    real = cache(os.path.realpath)
    found = (Path(real(folder), name) for folder, name in listed)
    return [path for path in found if not path.is_dir()]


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
