"""Makes an image file with a card's layout: an empty FAT partition, then room for a root."""

from pathlib import Path

from ctbench.cards import image
from ctbench.cards.fat import BootPartition
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs


def create(disk: Path, boot_mib: int, root_mib: int) -> BootPartition:
    with disk.open("wb") as file:
        file.truncate((1 + boot_mib + root_mib) * image.MIB)
    table = f"label: dos\nstart=1MiB, size={boot_mib}MiB, type=c, bootable\ntype=83\n"
    done = programs.run("sfdisk", "--quiet", "--no-tell-kernel", disk.absolute(), stdin=table)
    if done.returncode:
        raise InputError(f"Cannot partition it: {done.stderr}", "Check the free space.", disk)
    boot = BootPartition(disk)
    boot.format("BOOT")
    return boot
