"""A container's own root over an unpacked image, so that each start finds the image as it was."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Commands
from ctbench.agent.services.containers import Container


def root(container: Container) -> Path:
    return paths.STATE / "roots" / container.name / "root"


def mount(commands: Commands, container: Container, image: Path) -> None:
    remove(commands, container)  # What a power cut left.
    merged = root(container)
    upper, work = merged.with_name("upper"), merged.with_name("work")
    for folder in (merged, upper, work):
        folder.mkdir(parents=True)
    options = f"lowerdir={image},upperdir={upper},workdir={work}"
    commands.run("mount", "-t", "overlay", "-o", options, "overlay", merged)
    _give(merged, image)
    for place, source in container.mount_points:
        is_file = source and not source.is_dir()
        _make(merged, place, image, Path.touch if is_file else Path.mkdir)


def _make(merged: Path, place: str, image: Path, make: Callable[[Path], None]) -> None:
    path = merged
    for step in Path(place).parts[1:]:
        if path.is_symlink() or not path.is_dir():  # It could lead to the device's own files.
            return
        path /= step
        is_last = path == merged / place[1:]
        if is_last and make == Path.touch and path.is_symlink():
            path.unlink()  # Such as resolv.conf. LXC mounts on no link.
        if not os.path.lexists(path):
            (make if is_last else Path.mkdir)(path)
            _give(path, image)


def _give(path: Path, image: Path) -> None:
    """To the image's root, who is not the device's in a user namespace."""
    owner = image.stat()
    os.chown(path, owner.st_uid, owner.st_gid)


def remove(commands: Commands, container: Container) -> None:
    merged = root(container)
    if merged.is_mount():
        commands.run("umount", merged)
    shutil.rmtree(merged.parent, ignore_errors=True)
