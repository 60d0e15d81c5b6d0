"""The room on the file systems that hold the engine's store and ctbench's own files."""

import os
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.engines import Engine

_FULL_BYTES = 1 << 20


def disks(engine: Engine) -> list[Path]:
    """A folder on each. The engine is not asked, since it may be the one that has failed."""
    folders = (folder for folder in (paths.STATE, *engine.stores) if folder.exists())
    return [*{folder.stat().st_dev: folder for folder in folders}.values()]


def full_disk(engine: Engine) -> str:
    """Words for one that is full, if any is. What is reserved for root counts as taken."""
    for folder in disks(engine):
        status = os.statvfs(folder)
        if status.f_bavail * status.f_frsize < _FULL_BYTES:
            return f"the disk that holds {folder} is full"
        if status.f_files and not status.f_favail:
            return f"the disk that holds {folder} has no inodes left"
    return ""
