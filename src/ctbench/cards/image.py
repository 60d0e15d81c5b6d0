"""Card images, plain or compressed with xz, and where their boot partition lies."""

import lzma
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ctbench.cards import space
from ctbench.formats.errors import InputError

SECTOR = 512
MIB = 1 << 20

SUFFIXES = (".wic", ".img", ".wic.xz", ".img.xz")
_EXTENDED = (0x05, 0x0F, 0x85)
_FAT_KINDS = (0x01, 0x04, 0x06, 0x0B, 0x0C, 0x0E)
_BLOCK = 64 << 10
_ZEROS = bytes(_BLOCK)


class Extent(NamedTuple):
    start: int
    end: int


def is_device(path: Path) -> bool:
    # macOS has a raw character device for each disk.
    return path.is_block_device() or (path.is_char_device() and path.name.startswith("rdisk"))


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".xz"


def is_image(path: Path) -> bool:
    """Whether `path` is a card's device or an image file, as opposed to a folder or a table."""
    if is_device(path):
        return True
    return path.is_file() and (path.name.lower().endswith(SUFFIXES) or _has_boot_mark(path))


def partitions(path: Path) -> list[Extent]:
    """The primary partitions and then the logical ones, in bytes; none if there is no table."""
    primary, extended = _table(_first_sector(path))
    return primary + (list(_logical(path, extended[0].start)) if extended else [])


def _table(sector: bytes, at: int = 0) -> tuple[list[Extent], list[Extent]]:
    """The partitions that hold data, counted from `at`, and the entries that lead to more."""
    data: list[Extent] = []
    links: list[Extent] = []
    if sector[510:] == b"\x55\xaa" and not _is_fat(sector):
        for kind, first, count in struct.iter_unpack("<4xB3xII", sector[446:510]):
            if count:
                start = first * SECTOR + (0 if kind in _EXTENDED else at)
                (links if kind in _EXTENDED else data).append(Extent(start, start + count * SECTOR))
    return data, links


def _logical(path: Path, extended: int) -> Iterator[Extent]:
    at, seen = extended, set()
    with opened(path) as stream:
        while at not in seen:  # The chain of a damaged card may run in a circle.
            seen.add(at)
            stream.seek(at)
            data, links = _table(stream.read(SECTOR), at)
            yield from data
            if links:
                at = extended + links[0].start


def boot_extent(path: Path) -> Extent:
    """Where the FAT lies: in partition 1, or from the start if `path` is that partition."""
    sector = _first_sector(path)
    # Not `partitions`: to reach the logical ones, all of a compressed image is unpacked.
    if primary := _table(sector)[0]:
        return primary[0]
    if not _is_fat(sector):
        raise InputError(
            "This is not a card or a card image: it has no partition table.",
            "Give a .wic, .wic.xz or .img file, or a card's device.",
            path,
        )
    sector_size, short_count, long_count = struct.unpack_from("<H6xH11xI", sector, 11)
    return Extent(0, sector_size * (short_count or long_count))


def declares_fat(path: Path) -> bool:
    """Whether the table says that partition 1 is FAT, whatever that holds now."""
    sector = _first_sector(path)
    return _is_fat(sector) or (sector[510:] == b"\x55\xaa" and sector[450] in _FAT_KINDS)


def holds_bytes(path: Path, wanted: bytes, limit: int) -> bool:
    """Whether a sector among the first `limit` bytes begins so, as each file on a FAT does."""
    with path.open("rb") as stream:
        while stream.tell() < limit and (block := stream.read(MIB)):
            if any(block.startswith(wanted, at) for at in range(0, len(block), SECTOR)):
                return True
    return False


def unpack(image: Path, target: Path, limit: int | None = None) -> None:
    """Copies an image, or at least its first `limit` bytes, to a plain sparse file."""
    with space.blaming(target), target.open("wb") as copy:
        copy_sparsely(image, copy, limit)
        copy.truncate()


def copy_sparsely(image: Path, blank: BinaryIO, limit: int | None = None) -> None:
    """Writes an image at the position of `blank`, passing over blocks of zeros."""
    with opened(image) as source:
        while (limit is None or source.tell() < limit) and (block := source.read(_BLOCK)):
            if block == _ZEROS:
                blank.seek(_BLOCK, os.SEEK_CUR)
            else:
                blank.write(block)


@contextmanager
def opened(image: Path) -> Iterator[BinaryIO | lzma.LZMAFile]:
    """The image's bytes as they would lie on a card."""
    with lzma.open(image) if is_compressed(image) else image.open("rb") as stream:
        try:
            yield stream
        except (lzma.LZMAError, EOFError) as error:
            raise InputError(
                f"The image is damaged or cut short: {error}.", "Copy or build it again.", image
            ) from error


def _first_sector(path: Path) -> bytes:
    with opened(path) as stream:
        return stream.read(SECTOR).ljust(SECTOR, b"\0")


def _has_boot_mark(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(SECTOR)[510:] == b"\x55\xaa"


def _is_fat(sector: bytes) -> bool:
    return b"FAT" in (sector[54:57], sector[82:85])
