"""The partitions of the card that the selector was started from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ctbench.agent.commands import Commands, Word
from ctbench.agent.failures import StepFailed
from ctbench.formats.card import CONSOLE_PREFIX

BOOT = Path("/boot")
NEXT_ROOT = Path("/mnt")

_ROOTS = Path("/etc/ctbench/roots")
_BOOT_NUMBER = Path("/etc/ctbench/boot-partition")


class Disk:
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        own = Path("/").stat().st_dev
        card = Path(f"/sys/dev/block/{os.major(own)}:{os.minor(own)}").resolve().parent
        numbers = card.glob("*/partition")
        partitions = {int(n.read_text()): Path("/dev", n.parent.name) for n in numbers}
        # By number, so that a root whose label is destroyed still fails under its own name.
        rows = map(str.split, _ROOTS.read_text().splitlines())
        self._roots = {engine: partitions[int(number)] for engine, number in rows}
        self.engines = list(self._roots)
        self._boot = partitions[int(_BOOT_NUMBER.read_text())]

    def mount_root(self, engine: str, options: str = "ro") -> None:
        self._commands.run("mount", "-t", "ext4", "-o", options, self._roots[engine], NEXT_ROOT)

    def mend_root(self, engine: str) -> None:
        self._mend("e2fsck", "-y", self._roots[engine], patience=5)

    @contextmanager
    def root(self, engine: str, options: str = "ro") -> Iterator[Path]:
        self.mount_root(engine, options)
        try:
            yield NEXT_ROOT
        finally:
            self._commands.run("umount", NEXT_ROOT)

    @contextmanager
    def boot_partition(self) -> Iterator[None]:
        """Where it cannot be written, `mount` makes it read-only."""
        self._mend("fsck.vfat", "-a", self._boot)
        self._commands.run("mount", "-t", "vfat", "-o", "noatime", self._boot, BOOT)
        try:
            yield
        finally:
            self._commands.run("umount", BOOT)

    @contextmanager
    def own_root_writable(self) -> Iterator[None]:
        self._commands.run("mount", "-o", "remount,rw,noatime", "/")
        try:
            yield
        finally:
            self._commands.run("mount", "-o", "remount,ro", "/")

    def _mend(self, *command: Word, patience: float = 1) -> None:
        """These fail also when they have mended something. The mount that follows decides."""
        try:
            self._commands.run(*command, patience=patience)
        except StepFailed as error:
            if error.kind != "command":
                raise
            print(f"{CONSOLE_PREFIX}{' '.join(error.detail.split())}", flush=True)
