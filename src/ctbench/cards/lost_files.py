"""Files that a damaged FAT still stores but no longer lists.

mtools reads only what the folders list, and shows a folder whose cluster was zeroed as empty. The
allocation table still chains such a file's clusters, which tells it from one that was deleted.
"""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ctbench.cards import image

_ENTRY = struct.Struct("<11sB8xH4xH4x")  # Name, attributes, and the halves of the first cluster.
_DELETED, _LABEL, _FOLDER = 0xE5, 0x08, 0x10
# Windows' chkdsk and fsck.vfat list what they find under names of their own.
_SALVAGED = (b"CHK", b"REC")
_MOST_OF_FAT12 = 4084


def starting_with(disk: Path, extent: image.Extent, start: bytes) -> list[bytes]:
    """The contents of each, up to the end of its last cluster: its length is lost with its name."""
    with disk.open("rb") as stream:
        try:
            volume = _Volume(stream, extent)
        except (struct.error, ZeroDivisionError):  # No FAT at all, which mtools reports.
            return []
        lost = sorted(volume.first_clusters() - volume.listed())
        return [volume.read(first) for first in lost if volume.cluster(first).startswith(start)]


class _Volume:
    def __init__(self, stream: BinaryIO, extent: image.Extent) -> None:
        self._stream = stream
        boot = image.read_at(stream, extent.start, image.SECTOR)
        sector, sectors_each, reserved, tables, root_entries, few, short_table = struct.unpack_from(
            "<HBHBHHxH", boot, 11
        )
        many, long_table, root_cluster = struct.unpack_from("<II4xI", boot, 32)
        table_at, table_size = (
            extent.start + reserved * sector,
            (short_table or long_table) * sector,
        )
        root_at, root_size = table_at + tables * table_size, root_entries * _ENTRY.size
        self._data_at = root_at + -(-root_size // sector) * sector
        self._cluster_size = sectors_each * sector
        end = min(extent.start + (few or many) * sector, extent.end)
        count = max((end - self._data_at) // self._cluster_size, 0)
        bits = 32 if not short_table else 16 if count > _MOST_OF_FAT12 else 12
        table = image.read_at(stream, table_at, min(table_size, 4 * (count + 2)))
        links = list(_links(table, bits))[: count + 2]
        # For each cluster in use, the next of its file. The first two entries are no clusters.
        self._next = {number: link for number, link in enumerate(links) if link and number > 1}
        is_chained = bits == 32
        self._root = (
            self.read(root_cluster) if is_chained else image.read_at(stream, root_at, root_size)
        )

    def first_clusters(self) -> set[int]:
        return self._next.keys() - self._next.values()

    def listed(self) -> set[int]:
        """The first cluster of each file and folder that can be reached from the root."""
        found: set[int] = set()
        listings = [self._root]
        while listings:
            for name, attributes, high, low in _ENTRY.iter_unpack(listings.pop()):
                if not name[0]:
                    break
                first = high << 16 | low
                is_entry = name[0] != _DELETED and not attributes & _LABEL  # Nor a long name.
                if is_entry and first not in found and not name.endswith(_SALVAGED):
                    found.add(first)
                    if attributes & _FOLDER:
                        listings.append(self.read(first))
        return found

    def cluster(self, number: int) -> bytes:
        at = self._data_at + (number - 2) * self._cluster_size
        return image.read_at(self._stream, at, self._cluster_size).ljust(self._cluster_size, b"\0")

    def read(self, first: int) -> bytes:
        chain: dict[int, None] = {}
        number = first
        while number in self._next and number not in chain:  # A damaged chain may be a circle.
            chain[number] = None
            number = self._next[number]
        return b"".join(map(self.cluster, chain))


def _links(table: bytes, bits: int) -> Iterator[int]:
    for number in range(len(table) * 8 // bits):
        at, shift = divmod(number * bits, 8)
        word = int.from_bytes(table[at : at + 4], "little") >> shift
        yield word & ((1 << min(bits, 28)) - 1)  # FAT32 uses 28 of its bits.
