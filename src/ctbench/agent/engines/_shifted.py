"""For containers whose root is nobody on the host: what they are given must be theirs."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ctbench.agent.commands import Commands
from ctbench.agent.engines import _accounts
from ctbench.agent.services.containers import Container
from ctbench.formats.engines.native.lxc import FIRST_ID, ID_COUNT
from ctbench.formats.engines.native.placement import Placement

_CAPABILITIES = "security.capability"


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
    """Never what it mounts of the device's own, such as /sys."""
    for mount in container.service.mounts:
        shift_tree(Path(mount.source))
    _shift(_closed_nodes(container), FIRST_ID)


def ready_for_boot(container: Placement) -> Container:
    """Its units hand over the rest. They are for this device alone, so they may know its files."""
    for mount in container.service.mounts:
        shift_tree(Path(mount.source))
    return Container(*container)


def take_back(container: Container) -> None:
    with suppress(FileNotFoundError):
        _shift(_closed_nodes(container), 0)


def _closed_nodes(container: Container) -> list[Path]:
    return [node for node, _ in container.nodes if node.stat().st_mode & 0o006 != 0o006]


def _shift(entries: Iterable[Path], first: int) -> None:
    for entry in entries:
        old = entry.lstat()
        user, group = (first + one % FIRST_ID for one in (old.st_uid, old.st_gid))
        if (user, group) == (old.st_uid, old.st_gid):
            continue
        # A change of owner clears a program's set-user-ID bit and its capabilities.
        is_program = stat.S_ISREG(old.st_mode) and old.st_mode & 0o111
        is_capable = is_program and _CAPABILITIES in os.listxattr(entry)
        capabilities = os.getxattr(entry, _CAPABILITIES) if is_capable else b""
        os.lchown(entry, user, group)
        if is_program:
            entry.chmod(old.st_mode)
        if capabilities:
            os.setxattr(entry, _CAPABILITIES, capabilities)
