"""A container's own root over an unpacked image, so that each start finds the image as it was."""

import shutil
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
    # Docker makes these where an image lacks them, and nspawn takes no root without /usr.
    for name in ("dev", "etc", "proc", "run", "sys", "usr"):
        if not (merged / name).is_symlink():
            (merged / name).mkdir(exist_ok=True)
    # The host has followed every link in it.
    (merged / container.service.working_folder.lstrip("/")).mkdir(parents=True, exist_ok=True)


def remove(commands: Commands, container: Container) -> None:
    merged = root(container)
    if merged.is_mount():
        commands.run("umount", merged)
    shutil.rmtree(merged.parent, ignore_errors=True)
