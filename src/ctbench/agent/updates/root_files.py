"""Reads the files of a running container's root, without what it has written over them."""

import os
import re
import stat
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctbench.agent.updates.releases import Files, checksum

_OVERLAY_ROOT = re.compile(r"^\S+ \S+ \S+ / / .* - overlay \S+ (\S+)$", re.MULTILINE)


class Overlay(NamedTuple):
    upper: Path  # What the container has written since it started.
    lowers: list[Path]  # Its image, from the highest layer.


def overlay_of(process: Path) -> Overlay | None:
    """None if the process in this folder of /proc has another root, or its layers are not found."""
    with suppress(OSError):
        for options in _OVERLAY_ROOT.findall((process / "mountinfo").read_text(errors="replace")):
            uppers = re.findall(r"\bupperdir=([^,]+)", options)
            lowers = ":".join(re.findall(r"\blowerdir\+?=([^,]+)", options)).split(":")
            folders = [*map(Path, [*uppers, *lowers])]
            if uppers and all(folder.is_absolute() and folder.is_dir() for folder in folders):
                return Overlay(folders[0], folders[1:])
    return None


def read(process: Path, names: Collection[str]) -> Files:
    """On an overlay, a file that the container has changed or removed is read from its image."""
    overlay, found = overlay_of(process), {}
    for name in names:
        seen = _regular(process / "root" / name)
        # Asked after reading, since the container may write at any moment.
        if overlay and _is_covered(overlay.upper, name, is_absent=not seen):
            copies = (layer / name for layer in overlay.lowers)
            seen = next((_regular(copy) for copy in copies if os.path.lexists(copy)), None)
        if seen:
            found[name] = seen
    return found


def _is_covered(upper: Path, name: str, is_absent: bool) -> bool:
    """A file that went with its folder leaves no mark of its own in the upper layer."""
    return os.path.lexists(upper / (Path(name).parts[0] if is_absent else name))


def _regular(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        if stat.S_ISREG(file.lstat().st_mode):
            with file.open("rb") as content:
                # The time comes last, so that a write during the reading shows in it.
                return checksum(content), int(os.fstat(content.fileno()).st_mtime)
    return None
