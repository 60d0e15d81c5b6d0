"""Those folders of a stack that lie in memory, and that several services may share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ctbench.agent.commands import Commands


@contextmanager
def mounted(commands: Commands, folder: Path, options: str) -> Iterator[None]:
    """The tmpfs starts with what the folder holds."""
    seed = folder.with_suffix(".seed")
    if not seed.exists():
        folder.rename(seed)
        folder.mkdir()
    commands.run("mount", "-t", "tmpfs", "-o", options, "tmpfs", folder)
    try:
        asked = folder.stat()
        commands.run("cp", "-a", f"{seed}/.", folder)
        os.chown(folder, asked.st_uid, asked.st_gid)
        folder.chmod(asked.st_mode)
        yield
    finally:
        unmount(commands, folder)


def unmount(commands: Commands, folder: Path) -> None:
    if folder.is_mount():
        commands.run("umount", "-l", folder)
