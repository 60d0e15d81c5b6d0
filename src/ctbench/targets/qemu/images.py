"""Turns a built image into a guest: a copy of the card, and the machine that suits its kernel."""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ctbench.cards import contents, fat, image
from ctbench.cards.source import card_folder
from ctbench.formats import boards, planning
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan
from ctbench.hostutil import programs
from ctbench.targets.qemu import efi
from ctbench.targets.qemu.guest import Guest
from ctbench.targets.qemu.machine import EMULATED_ARM, Machine, drive, has_board, virtual_board

_PROGRAM = EMULATED_ARM.program
_PI = Machine(_PROGRAM, ("-M", "raspi4b"), "ttyAMA0")
_PI_CORES = 4

_VIRT_KERNEL, _PI_KERNEL = boards.ARM_64.kernels[0], boards.PI_4.kernels[0]
_PI_ARGUMENTS = (
    # QEMU's model resets the board as soon as the watchdog is armed.
    "systemd.watchdog_sec=off",
    # For a device tree in which Bluetooth has another name than the one below.
    "module_blacklist=hci_uart",
    # QEMU lacks HDMI's interrupt, I2C and clock controllers, and the USB's fast interrupt.
    "initcall_blacklist=brcmstb_l2_driver_init,brcmstb_i2c_driver_init,clk_dvp_driver_init",
    "dwc_otg.fiq_fsm_enable=0",
)
# For fdtput. Not every kernel's device tree has all of these, so an edit may fail.
_PI_TREE_EDITS = (
    # No firmware applies the overlay that takes Bluetooth off the console's UART.
    ("--remove", "/soc/serial@7e201000/bluetooth"),
    ("--type=s", "/aliases", "serial0", "/soc/serial@7e201000"),
    ("--type=s", "/aliases", "serial1", "/soc/serial@7e215040"),
    # QEMU puts the card where the board has Wi-Fi, and lacks the pin that powers that.
    ("--delete", "/soc/mmc@7e300000", "mmc-pwrseq"),
)


@dataclass(frozen=True)
class Size:
    cpus: int = 2
    memory_mib: int = 1024
    counted: bool = False  # With one CPU, whatever `cpus` says.


def names(images: list[Path]) -> list[str]:
    """What to call each guest: its engine where that tells them apart, else its file's name."""
    stems = [re.sub(r"(\.rootfs)?\.(wic|img)(\.xz)?$", "", path.name) for path in images]
    machines = "qemuarm64|raspberrypi|genericarm64|genericx86"
    engines = [re.sub(rf"^ctbench-image-(.+)-({machines}).*", r"\1", stem) for stem in stems]
    for candidates in (engines, stems):
        if len(set(candidates)) == len(images):
            return candidates
    raise InputError(
        "Two of the images have the same name.", "Give each image once, or rename one."
    )


def check(source: Path) -> str:
    """Refuses an image that cannot be booted here, before any time goes into copying.

    Returns its architecture.
    """
    with fat.readable(source) as boot:
        board, kernel = boards.of_card(boot.names()) or (None, "")
    if board == boards.PI_4:
        if not has_board(_PROGRAM, "raspi4b"):
            raise InputError(
                "This is a Raspberry Pi image, and this QEMU has no raspi4b machine.",
                "Build kas/qemuarm64-all.yml instead, or install QEMU 9 or later. On Debian 12: "
                "sudo apt-get install -t bookworm-backports qemu-system-arm",
                source,
            )
        programs.require("fdtput")
        return board.architecture
    remedy = "Give an image for qemuarm64, the 64-bit Raspberry Pi 4, or a board with UEFI."
    if board and board.device_tree:
        raise InputError(f"ctbench cannot emulate the {board.name}.", remedy, source)
    if for_efi := efi.board_of(source):
        efi.firmware(for_efi)
        return for_efi.architecture
    if kernel.lower() != _VIRT_KERNEL.lower():
        kernels = f"{_VIRT_KERNEL} or {_PI_KERNEL}"
        cause = f"The card has no EFI loader, and no 64-bit kernel ({kernels})."
        raise InputError(cause, remedy, source)
    return boards.ARM_64.architecture


def is_for_pi(source: Path) -> bool:
    with fat.readable(source) as boot:
        return boot.has(_PI_KERNEL)


def cores(size: Size, sources: Sequence[Path]) -> int:
    """Those of this computer that one guest can keep busy."""
    return 1 if size.counted else _PI_CORES if any(map(is_for_pi, sources)) else size.cpus


def own_plan(source: Path) -> Plan:
    with card_folder(source) as folder:
        try:
            return planning.load_from_card(folder or source)
        except InputError as error:
            cause = f"The image's own plan cannot be used: {error.cause}"
            raise InputError(cause, "Give a plan with --plan, such as smoke.", source) from error


def copy(source: Path, disk: Path) -> None:
    """Makes the guest's card, unless it is there already, from this very image."""
    status = source.stat()
    origin, stamp = disk.with_suffix(".origin"), f"{status.st_size} {status.st_mtime_ns}\n"
    if disk.exists():
        if origin.exists() and origin.read_text() == stamp:
            return
        raise InputError(
            f"This was not made from {source} as it is now.",
            "Collect its results and delete it, or name another folder with --keep.",
            disk,
        )
    partial = disk.with_suffix(".partial")
    image.unpack(source, partial)
    origin.write_text(stamp)
    partial.rename(disk)


def guest(
    name: str,
    disk: Path,
    log: Path,
    size: Size,
    plan: Plan | None = None,
    applications: contents.Applications | None = None,
) -> Guest:
    """Puts `plan` on the card, and takes out beside it the files that firmware would load."""
    made = Guest(name, disk, _command(disk, size), log, size.counted)
    if plan:
        made.put(plan.text, applications)
    return made


def _command(disk: Path, size: Size) -> list[str]:
    boot = fat.BootPartition(disk)
    kernel = disk.with_suffix(".kernel")
    if not boot.has(_PI_KERNEL):
        if for_efi := efi.board_of(disk):
            return efi.command(for_efi, disk, size.cpus, size.memory_mib)
        boot.copy_out(_VIRT_KERNEL, kernel)
        board = virtual_board(disk, size.cpus, size.memory_mib)
        arguments = ["root=/dev/vda2", "rootwait", "panic=5", "quiet"]
        return EMULATED_ARM.command(kernel, arguments, *board)

    device_tree = disk.with_suffix(".dtb")
    boot.copy_out(_PI_KERNEL, kernel)
    boot.copy_out(boards.PI_4.device_tree, device_tree)
    for action, *place in _PI_TREE_EDITS:
        programs.run("fdtput", action, device_tree.absolute(), *place)
    own = boot.read("cmdline.txt").decode(errors="replace").split()
    arguments = [word for word in own if not word.startswith(("root=", "console="))]
    with disk.open("r+b") as file:
        # QEMU wires the card to another controller than the board does, so its number differs.
        (signature,) = struct.unpack_from("<I", file.read(image.SECTOR), 440)
        arguments += [f"root=PARTUUID={signature:08x}-02", "panic=5", *_PI_ARGUMENTS]
        # It also takes only cards whose size is a power of two.
        file.truncate(1 << (disk.stat().st_size - 1).bit_length())
    return _PI.command(kernel, arguments, "-dtb", str(device_tree), *drive(disk, "sd"))
