"""GPT partition tables, through sfdisk."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from ctbench.formats.errors import InputError
from ctbench.hostutil import programs

_EFI_SYSTEM = "C12A7328-F81F-11D2-BA4B-00A0C93EC93B"
_LARGER_THAN_ANY_CARD = 1 << 41


class Partition(NamedTuple):
    start: int
    end: int
    is_for_firmware: bool


def partitions(disk: Path) -> list[Partition]:
    """None where neither copy of the table can be read."""
    done = programs.run("sfdisk", "--json", disk.absolute())
    # Its remarks on a table that was made for a smaller disk may come first.
    listing = done.stdout[done.stdout.find("{") :]
    table = {} if done.returncode else json.loads(listing)["partitiontable"]
    if table.get("label") != "gpt":
        return []
    sector = table["sectorsize"]
    return [
        Partition(
            one["start"] * sector, (one["start"] + one["size"]) * sector, one["type"] == _EFI_SYSTEM
        )
        for one in table.get("partitions", [])
    ]


def partitions_in_head(head: bytes) -> list[Partition]:
    """From a disk's first bytes. sfdisk takes a table only on a disk that has room for it."""
    with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
        with Path(scratch, "disk").open("wb") as sparse:
            sparse.write(head)
            sparse.truncate(_LARGER_THAN_ANY_CARD)
        return partitions(Path(scratch, "disk"))


def move_backup_to_end(disk: Path) -> None:
    """An image is smaller than its card, at whose end firmware looks for the table's copy."""
    options = ("--no-reread", "--no-tell-kernel", "--relocate", "gpt-bak-std")
    done = programs.run("sfdisk", *options, disk.absolute())
    if done.returncode:
        cause = f"Cannot finish its partition table: {' '.join(done.stderr.split())}"
        raise InputError(cause, "Flash it again.", disk)
