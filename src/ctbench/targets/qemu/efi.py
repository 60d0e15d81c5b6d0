"""Boots a card through its own EFI loader, under UEFI firmware."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ctbench.cards import fat
from ctbench.formats import boards
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs
from ctbench.targets.qemu.machine import EMULATED_ARM, Machine, virtual_board

_GRUB_MENU, _ENTRIES = "EFI/BOOT/grub.cfg", "loader/entries"
_ARGUMENTS_LINE = re.compile(rb"^[ \t]*(?:options|linux(?:efi)?[ \t]+\S+)[ \t].*?(?=\r?$)", re.M)


class EfiPlatform(NamedTuple):
    machine: Machine
    # As QEMU's descriptions of firmware name them.
    architecture: str
    family: str
    package: str


PLATFORMS = {
    boards.ARM_64: EfiPlatform(EMULATED_ARM, "aarch64", "virt-*", "qemu-efi-aarch64"),
    boards.X86_64: EfiPlatform(
        Machine("qemu-system-x86_64", ("-M", "q35", "-accel", "tcg", "-cpu", "max"), "ttyS0"),
        "x86_64",
        "pc-q35-*",
        "ovmf",
    ),
}
_LOADERS = {board.efi_loader: board for board in PLATFORMS}


def board_of(disk: Path) -> boards.Board | None:
    """The one whose loader the image has."""
    with fat.holding(disk, *_LOADERS) as system:
        return next((one for name, one in _LOADERS.items() if system and system.has(name)), None)


def firmware(board: boards.Board) -> list[str]:
    """QEMU's options for it. What the firmware notes in its variables is not kept."""
    platform = PLATFORMS[board]
    for description in _descriptions(platform.machine.program):
        facts = json.loads(description.read_text())
        files = [facts["mapping"].get(part) for part in ("executable", "nvram-template")]
        suits = any(
            one["architecture"] == platform.architecture and platform.family in one["machines"]
            for one in facts["targets"]
        )
        plain = "uefi" in facts["interface-types"] and "secure-boot" not in facts["features"]
        if suits and plain and all(files):
            code, variables = (
                f"if=pflash,format={one['format']},file={one['filename'].replace(',', ',,')}"
                for one in files
            )
            # With no wait for a key that opens the firmware's menu.
            prompt = ("-boot", "menu=on,splash-time=0")
            return ["-drive", f"{code},readonly=on", "-drive", f"{variables},snapshot=on", *prompt]
    raise InputError(
        f"This is an EFI image, and QEMU has no UEFI firmware for {platform.architecture}.",
        f"On Debian or Ubuntu: sudo apt-get install {platform.package}",
    )


def command(board: boards.Board, disk: Path, cpus: int, memory_mib: int) -> list[str]:
    """`disk` is changed: a board's loader need not name the console on which the agent is heard."""
    machine = PLATFORMS[board].machine
    with fat.holding(disk, board.efi_loader) as system:
        if system:
            _add_arguments(system, ["panic=5", *machine.kernel_arguments])
    return machine.from_firmware(*firmware(board), *virtual_board(disk, cpus, memory_mib))


def _add_arguments(system: fat.BootPartition, arguments: list[str]) -> None:
    """To each entry of GRUB's or systemd-boot's menu, once."""
    added = " ".join(["", *arguments]).encode()
    entries = system.names(_ENTRIES) if system.has(_ENTRIES) else []
    for name in (*filter(system.has, [_GRUB_MENU]), *(f"{_ENTRIES}/{one}" for one in entries)):
        menu = system.read(name)
        if added not in menu:
            system.write(name, _ARGUMENTS_LINE.sub(lambda line: line[0] + added, menu))


def _descriptions(program: str) -> Iterator[Path]:
    """Those beside this QEMU, then the system's; each in the order of their priority."""
    beside = Path(programs.require(program)).resolve().parents[1]
    for folder in (beside, Path("/usr")):
        yield from sorted(folder.glob("share/qemu/firmware/*.json"))
