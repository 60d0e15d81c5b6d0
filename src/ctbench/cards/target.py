"""What is about to be overwritten, and every reason not to."""

import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ctbench.cards import collection, image, layout
from ctbench.cards.fat import BootPartition
from ctbench.formats import card
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs, space
from ctbench.hostutil.text import listed

# One device as `lsblk --json` describes it.
BlockDevice = dict[str, Any]

_COLUMNS = "PATH,TYPE,SIZE,RM,HOTPLUG,RO,TRAN,MODEL,LABEL,MOUNTPOINTS"
_SYSTEM_MOUNTS = {"/", "/boot", "/boot/efi", "/boot/firmware", "/efi", "/home", "/usr", "/var"}
_SEARCHED = 260 * image.MIB  # Of the disk, and of each partition: a FAT fills from its start.
_FIND_THE_CARD = "Find the card with lsblk: it is the disk that appears when you plug it in."


@dataclass(frozen=True)
class FlashTarget:
    """`size` is None for a file that is new or empty, which grows to fit."""

    path: Path
    size: int | None
    description: str


def examine(path: Path) -> FlashTarget:
    """Refuses anything but a file, or a whole removable disk that nothing is using."""
    if not path.is_block_device():
        return _examine_file(path)
    done = programs.run("lsblk", "--json", "--tree", "--bytes", "-o", _COLUMNS, path.resolve())
    disks = [] if done.returncode else json.loads(done.stdout)["blockdevices"]
    if not disks:
        raise InputError("There is no card in this device.", _FIND_THE_CARD, path)
    target = examine_disk(path, disks[0])
    if not os.access(path, os.R_OK | os.W_OK):
        remedy = 'Run it as root: sudo "$(command -v ctbench)" ...'
        raise InputError("You may not write to this device.", remedy, path)
    return target


def examine_disk(path: Path, disk: BlockDevice) -> FlashTarget:
    family = list(_family(disk))
    mounts = {point: part["path"] for part in family for point in part["mountpoints"] if point}
    # A built-in card reader, and many a USB one, does not call itself removable.
    pluggable = disk["rm"] or disk["hotplug"] or disk["tran"] == "usb" or "mmcblk" in disk["path"]
    if system := sorted(mounts.keys() & {*_SYSTEM_MOUNTS, "[SWAP]"}):
        cause, remedy = f"This is a system disk: it holds {', '.join(system)}.", _FIND_THE_CARD
    elif disk["type"] not in ("disk", "loop"):
        cause, remedy = (
            "This is a partition, and not a whole disk.",
            "Give the whole card: /dev/sdb, not /dev/sdb1.",
        )
    elif not pluggable and disk["type"] != "loop":
        cause, remedy = "This is a fixed disk, so it counts as a system disk.", _FIND_THE_CARD
    elif mounts:
        cause = f"It is mounted at {', '.join(mounts)}."
        remedy = f"Unmount it first: umount {shlex.join(sorted(set(mounts.values())))}"
    elif holders := [part["path"] for part in family[1:] if part["type"] != "part"]:
        cause, remedy = f"It is in use by {', '.join(holders)}.", _FIND_THE_CARD
    elif not disk["size"]:
        cause, remedy = "There is no card in this device.", _FIND_THE_CARD
    elif disk["ro"]:
        cause, remedy = (
            "It is write-protected.",
            "Slide the lock switch on the card or its adapter.",
        )
    else:
        labels = [repr(part["label"]) for part in family if part["label"]]
        facts = [(disk["model"] or "").strip(), space.gb(disk["size"]), *labels]
        return FlashTarget(path, disk["size"], ", ".join(filter(None, facts)))
    raise InputError(cause, remedy, path)


def require_room(target: FlashTarget, image_size: int) -> None:
    if target.size is not None and target.size < image_size:
        sizes = f"it holds {space.gb(target.size)}, and the image is {space.gb(image_size)}"
        remedy = "Name a new file." if target.path.is_file() else "Use a larger card."
        raise InputError(f"It is too small: {sizes}.", remedy, target.path)


def require_collected(target: FlashTarget) -> None:
    programs.require("mdir")
    if not target.size:
        return
    try:
        is_ours, damage = BootPartition(target.path).has(card.FOLDER), ""
    except InputError as error:
        is_ours, damage = False, error.cause
    if not is_ours:
        _require_foreign(target.path, damage)
        return
    collect = f"ctbench collect {shlex.quote(str(target.path))} -o results"
    remedy = f"Save them with `{collect}`, or discard them with --discard-results."
    try:
        runs = collection.uncollected(target.path)
    except InputError as error:
        cause = f"It may hold results, but they cannot be checked. {error.cause}"
        raise InputError(cause, remedy, target.path) from error
    if runs:
        cause = f"It holds results that have not been collected: {listed(runs, 3)}."
        raise InputError(cause, remedy, target.path)


def _require_foreign(disk: Path, damage: str) -> None:
    """A card without our folder is blank, or another system's, or ours and damaged."""
    remedy = (
        "Save what can be found with `ctbench collect`; if that fails, copy the card to an image, "
        "repair that (fsck.vfat, testdisk) and collect from it. "
        "Afterwards, or to discard them, add --discard-results."
    )
    try:
        starts = [extent.start for extent in image.partitions(disk)]
        declares_fat = image.declares_fat(disk)
    except InputError:  # A GPT that cannot be read.
        starts, declares_fat = [], False
    if damage and declares_fat:
        cause = f"It may hold results, but its boot partition cannot be read. {damage}"
        raise InputError(cause, remedy, disk)
    # One readable FAT and no root is a card that its owner has formatted.
    if (damage or len(starts) > 1) and any(
        image.holds_bytes(disk, layout.RUN_START, _SEARCHED, start) for start in (0, *starts)
    ):
        raise InputError("It holds results, in files that cannot be listed.", remedy, disk)


def _examine_file(path: Path) -> FlashTarget:
    if path.is_dir():
        cause, remedy = "This is a folder.", f"Give the card's device. {_FIND_THE_CARD}"
    elif not path.is_file() and (path.exists() or path.resolve().parent.is_relative_to("/dev")):
        cause, remedy = "There is no such disk.", _FIND_THE_CARD
    elif image.is_compressed(path):
        cause, remedy = "An image file is written uncompressed.", "End its name in .img or .wic."
    elif loops := _loop_devices(path):
        cause = f"It is attached to {loops[0]}, and may be mounted."
        remedy = f"Unmount it, then detach it: losetup -d {loops[0]}"
    else:
        size = path.stat().st_size if path.exists() else 0
        return FlashTarget(path, size or None, f"a file of {space.gb(size)}")
    raise InputError(cause, remedy, path)


def _loop_devices(file: Path) -> list[str]:
    backings = Path("/sys/block").glob("loop*/loop/backing_file")
    wanted = os.fsencode(file.resolve()) + b"\n"
    return [f"/dev/{path.parts[3]}" for path in backings if path.read_bytes() == wanted]


def _family(device: BlockDevice) -> Iterator[BlockDevice]:
    yield device
    for child in device.get("children", []):
        yield from _family(child)
