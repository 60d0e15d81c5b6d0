"""Opens the files that an update wrote into a store just before a power cut."""

import hashlib
import os
import re
import stat
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ctbench.agent.updates import releases
from ctbench.agent.updates.releases import Layer
from ctbench.formats.cuts import BrokenFile, FileState, StoreFiles

_EXAMPLES = 3
_BLOB = re.compile(r".*/(blobs|content)/sha256/[0-9a-f]{64}")
# What Docker, balenaEngine and Podman note of layers and images. None is ever empty.
_RECORDS = {
    *("cache-id", "diff", "link", "lower", "parent", "size", "tar-split.json.gz"),
    *("images.json", "layers.json", "repositories.json"),
}
# An engine covers these with files of its own.
_ENGINES_OWN = {"etc/hostname", "etc/hosts", "etc/mtab", "etc/resolv.conf"}


def inventory(stores: Iterable[Path]) -> list[str]:
    """A mark of each file that is there, which survives its renaming."""
    return [_mark(status) for _, status in _files(stores)]


def examine(
    stores: Iterable[Path], earlier: Collection[str], layers: Collection[Layer]
) -> StoreFiles:
    """Of the files that the `earlier` inventory lacks. The `layers` say what they should hold."""
    checksums: dict[str, set[int]] = {}
    for layer in layers:
        for name, (checksum, _) in layer.files().items():
            checksums.setdefault(name, set()).add(checksum)
    checked, empty_records = 0, set()
    wrong: list[tuple[str, Path]] = []
    for file, status in _files(stores):
        if _mark(status) in earlier:
            continue
        if name := _name_in_release(file, checksums):
            with file.open("rb") as content:
                is_whole = releases.checksum(content) in checksums[name]
        elif _BLOB.fullmatch(str(file)):
            with file.open("rb") as content:
                is_whole = hashlib.file_digest(content, "sha256").hexdigest() == file.name
        else:
            if file.name in _RECORDS and not status.st_size:
                empty_records.add(file.name)
            continue
        checked += 1
        if not is_whole:
            wrong.append((name, file))
    sizes = {name: size for layer in layers if wrong for name, size in layer.sizes().items()}
    broken = [_described(name, file, sizes.get(name)) for name, file in sorted(wrong)]
    largest = sorted(broken, key=lambda one: one.get("expected_size", 0), reverse=True)
    return StoreFiles(
        checked=checked,
        broken=dict(Counter(one["state"] for one in broken)),
        examples=largest[:_EXAMPLES],
        empty_records=sorted(empty_records),
    )


def _files(stores: Iterable[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    """Without the containers' mounted roots, which only show the same files again."""
    for store in stores:
        for folder, below, names in os.walk(store):
            below[:] = (name for name in below if not os.path.ismount(Path(folder, name)))
            for file in (Path(folder, name) for name in names):
                try:
                    status = file.lstat()
                except FileNotFoundError:  # A running engine has just removed it.
                    continue
                if stat.S_ISREG(status.st_mode):
                    yield file, status


def _mark(status: os.stat_result) -> str:
    return f"{status.st_ino}/{status.st_size}/{status.st_mtime_ns}"


def _name_in_release(file: Path, names: Collection[str]) -> str:
    """The longest that its path ends in. Flatpak keeps /usr in a folder named `files`."""
    parts = ["usr" if part == "files" else part for part in file.parts]
    tails = ("/".join(one[start:]) for start in range(1, len(parts)) for one in (file.parts, parts))
    name = next((tail for tail in tails if tail in names), "")
    return "" if name in _ENGINES_OWN or name in _RECORDS else name


def _described(name: str, file: Path, expected_size: int | None) -> BrokenFile:
    size = file.stat().st_size
    with file.open("rb") as content:
        has_data = any(piece.strip(b"\0") for piece in releases.pieces(content))
    state: FileState = "short" if size < (expected_size or 0) else "garbled"
    if not has_data:
        state = "zeros" if size else "empty"
    found = BrokenFile(name=f"/{name}" if name else f"sha256:{file.name}", state=state, size=size)
    if expected_size is not None:
        found["expected_size"] = expected_size
    return found
