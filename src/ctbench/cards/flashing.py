"""Writes an image with bmaptool, reads it back, and adds the plan and its applications."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ctbench.cards import blockmap, contents, gpt, image
from ctbench.cards.blockmap import BlockMap
from ctbench.cards.fat import BootPartition
from ctbench.cards.target import FlashTarget
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs, space
from ctbench.hostutil.progress import byte_bar

_STDERR = 2
_BAD_CARD = "Flash it again. If that fails too, the card is worn or fake, or the reader is faulty."


class _Additions(NamedTuple):
    plan: str
    applications: contents.Applications | None


def flash(
    source: Path,
    blocks: BlockMap,
    target: FlashTarget,
    plan: str | None,
    applications: contents.Applications | None = None,
) -> None:
    added = None if plan is None else _Additions(plan, applications)
    with space.blaming(target.path):
        if target.path.is_block_device():
            _flash_device(source, blocks, target.path, added)
        else:
            _flash_file(source, blocks, target, added)


def _flash_device(source: Path, blocks: BlockMap, device: Path, added: _Additions | None) -> None:
    # A desktop mounts new partitions at once, which changes them. The lock holds udev back while
    # bmaptool has the device, and the exclusive open keeps mounts away after that.
    with device.open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _write(source, blocks, device)
        with os.fdopen(os.open(device, os.O_RDWR | os.O_EXCL), "r+b", buffering=0) as held:
            fcntl.flock(lock, fcntl.LOCK_UN)  # mtools takes it too.
            _finish(blocks, device, held, added)


def _flash_file(
    source: Path, blocks: BlockMap, target: FlashTarget, added: _Additions | None
) -> None:
    """The old file stays until the new one is whole."""
    file = target.path.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    space.require(file.parent, blocks.data_size, "Free some space, or write the file elsewhere.")
    partial = file.with_name(f".{file.name}.partial")
    try:
        _write(source, blocks, partial)
        with partial.open("r+b", buffering=0) as held:
            held.truncate(target.size or blocks.image_size)
            _finish(blocks, partial, held, added)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def _write(source: Path, blocks: BlockMap, destination: Path) -> None:
    if not blocks.file and (unused := blockmap.beside(source)):
        print(
            f"{unused} has no reliable checksums, so the whole image is written.", file=sys.stderr
        )
    block_map = ["--bmap", str(blocks.file.absolute())] if blocks.file else ["--nobmap"]
    command = [programs.require("bmaptool"), "copy", *block_map]
    # bmaptool shows its progress only if both of its outputs are a terminal.
    done = subprocess.run([*command, source.absolute(), destination.absolute()], stdout=_STDERR)
    if done.returncode:
        raise InputError(
            "bmaptool could not write this image; its reason is above.",
            "After a checksum mismatch, copy the image and its .bmap again from the same build. "
            "A card that was partly written must be flashed again.",
            source,
        )


def _finish(blocks: BlockMap, path: Path, held: BinaryIO, added: _Additions | None) -> None:
    _forget_cache(held)
    with byte_bar("verifying", blocks.data_size) as advance:
        mismatch = blocks.first_mismatch(held, advance)
    if mismatch:
        cause = f"Bytes {mismatch.start} to {mismatch.end} were not read back as they were written."
        raise InputError(cause, _BAD_CARD, path)
    if image.has_gpt(path):
        gpt.move_backup_to_end(path)
    if added is None:
        return
    boot = BootPartition(path)
    contents.put(boot, *added)
    _forget_cache(held)
    if name := contents.first_mismatch(boot, *added):
        raise InputError(f"{name} was not read back as it was written.", _BAD_CARD, path)


def _forget_cache(held: BinaryIO) -> None:
    """Makes the next read come from the card, not from the kernel's memory of what it wrote."""
    os.fsync(held.fileno())
    os.posix_fadvise(held.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
