"""Card images, plain or compressed with xz, and where their partitions lie."""

import errno
import itertools
import lzma
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ctbench.cards import gpt
from ctbench.formats.errors import InputError
from ctbench.hostutil import space

SECTOR = 512
MIB = 1 << 20

SUFFIXES = (".wic", ".img", ".wic.xz", ".img.xz")
_EXTENDED = (0x05, 0x0F, 0x85)
_FAT_KINDS = (0x01, 0x04, 0x06, 0x0B, 0x0C, 0x0E)
_GPT_KIND = 0xEE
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
    """In bytes, and in the order of their numbers; none if there is no table."""
    return list(_partitions(path))


def _partitions(path: Path) -> Iterator[Extent]:
    """One by one: to reach the logical ones, all of a compressed image is unpacked."""
    if has_gpt(path):
        yield from (Extent(one.start, one.end) for one in _gpt_partitions(path))
        return
    primary, extended = _table(_first_sector(path))
    yield from primary
    if extended:
        yield from _logical(path, extended[0].start)


def has_gpt(path: Path) -> bool:
    return _GPT_KIND in _kinds(_first_sector(path))


def _kinds(sector: bytes) -> bytes:
    return sector[450:510:16] if sector[510:] == b"\x55\xaa" and not _is_fat(sector) else b""


def _gpt_partitions(path: Path) -> list[gpt.Partition]:
    if not is_compressed(path) and (found := gpt.partitions(path)):
        return found
    with opened(path) as stream:  # Compressed, or cut short.
        found = gpt.partitions_in_head(stream.read(MIB))
    if not found:
        remedy = "Copy it again, or repair a copy of it with testdisk or gdisk."
        raise InputError("Its GPT partition table is damaged or empty.", remedy, path)
    return found


def _entries(sector: bytes) -> list[tuple[int, int, int]]:
    """Kind, first sector and length. Not by sfdisk, which macOS and Windows do not have."""
    entries = struct.iter_unpack("<4xB3xII", sector[446:510]) if _kinds(sector) else ()
    return [(kind, first, count) for kind, first, count in entries if count]


def _table(sector: bytes, at: int = 0) -> tuple[list[Extent], list[Extent]]:
    """The partitions that hold data, counted from `at`, and the entries that lead to more."""
    data: list[Extent] = []
    links: list[Extent] = []
    for kind, first, count in _entries(sector):
        start = first * SECTOR + (0 if kind in _EXTENDED else at)
        (links if kind in _EXTENDED else data).append(Extent(start, start + count * SECTOR))
    return data, links


def _logical(path: Path, extended: int) -> Iterator[Extent]:
    at, seen = extended, set()
    with opened(path) as stream:
        while at not in seen:  # The chain of a damaged card may run in a circle.
            seen.add(at)
            data, links = _table(read_at(stream, at, SECTOR), at)
            yield from data
            if links:
                at = extended + links[0].start


def fat_extents(path: Path) -> Iterator[Extent]:
    """The partitions that hold a FAT, or all of `path` if it is such a partition."""
    if _is_fat(sector := _first_sector(path)):
        sector_size, short_count, long_count = struct.unpack_from("<H6xH11xI", sector, 11)
        yield Extent(0, sector_size * (short_count or long_count))
    with opened(path) as stream:
        for extent in _partitions(path):
            if _is_fat(read_at(stream, extent.start, SECTOR)):
                yield extent


def boot_extent(path: Path) -> Extent:
    """The first FAT, or else where it should be, so that mtools can say what is wrong there."""
    if extent := next(fat_extents(path), None) or next(iter(declared_fats(path)), None):
        return extent
    if partitions(path):
        remedy = "Give a ctbench card or its image. If it is one, repair a copy with testdisk."
        raise InputError("It has no FAT partition that can be read.", remedy, path)
    raise InputError(
        "This is not a card or a card image: it has no partition table.",
        "Give a .wic, .wic.xz or .img file, or a card's device.",
        path,
    )


def declared_fats(path: Path) -> list[Extent]:
    """The partitions that the table calls FAT, whatever they hold now."""
    if has_gpt(path):
        return [Extent(one.start, one.end) for one in _gpt_partitions(path) if one.is_for_firmware]
    return [
        Extent(first * SECTOR, (first + count) * SECTOR)
        for kind, first, count in _entries(_first_sector(path))
        if kind in _FAT_KINDS
    ]


def declares_fat(path: Path) -> bool:
    return _is_fat(_first_sector(path)) or bool(declared_fats(path))


def holds_bytes(path: Path, wanted: bytes, limit: int, start: int = 0) -> bool:
    """Whether a sector among `limit` bytes from `start` begins so, as each file on a FAT does."""
    with path.open("rb") as stream:
        blocks = (read_at(stream, place, MIB) for place in range(start, start + limit, MIB))
        for block in itertools.takewhile(bool, blocks):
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


def read_at(stream: BinaryIO | lzma.LZMAFile, start: int, size: int) -> bytes:
    """Nothing beyond the end, where a table may point. A device refuses to go there."""
    try:
        stream.seek(start)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        return b""
    return stream.read(size)


def _first_sector(path: Path) -> bytes:
    with opened(path) as stream:
        return stream.read(SECTOR).ljust(SECTOR, b"\0")


def _has_boot_mark(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(SECTOR)[510:] == b"\x55\xaa"


def _is_fat(sector: bytes) -> bool:
    return b"FAT" in (sector[54:57], sector[82:85])
