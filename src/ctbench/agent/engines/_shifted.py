"""For containers whose root is nobody on the host: what they are given must be theirs."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ctbench.agent.commands import Commands
from ctbench.agent.engines import _accounts
from ctbench.agent.services.containers import Container

FIRST_ID = 1_000_000
ID_COUNT = 65_536


def prepare_host(commands: Commands) -> bool:
    """Whether root had yet to be given the range."""
    _accounts.ensure(commands, FIRST_ID, FIRST_ID)
    lacking = [
        ranges
        for ranges in (Path("/etc/subuid"), Path("/etc/subgid"))
        if not ranges.exists() or f"root:{FIRST_ID}:" not in ranges.read_text()
    ]
    for ranges in lacking:
        with ranges.open("a") as file:
            file.write(f"root:{FIRST_ID}:{ID_COUNT}\n")
    return bool(lacking)


def shift_tree(folder: Path) -> None:
    _shift([folder, *folder.rglob("*")], FIRST_ID)


def hand_over(container: Container) -> None:
    for folder in container.folders:
        shift_tree(folder.on_host)
    _shift((Path(device).resolve() for device, _ in container.service.devices), FIRST_ID)


def take_back(container: Container) -> None:
    with suppress(FileNotFoundError):
        _shift((Path(device).resolve() for device, _ in container.service.devices), 0)


def _shift(entries: Iterable[Path], first: int) -> None:
    for entry in entries:
        old = entry.lstat()
        user, group = (first + one % FIRST_ID for one in (old.st_uid, old.st_gid))
        os.lchown(entry, user, group)
