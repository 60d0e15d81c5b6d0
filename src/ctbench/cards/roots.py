"""The ext4 roots of a card, from their superblocks: no mount, and a compressed image will do."""

import struct
from pathlib import Path
from typing import NamedTuple

from ctbench.cards import image

_SUPERBLOCK = 1024
_MAGIC = b"\x53\xef"


class RootPartition(NamedTuple):
    label: str
    free_bytes: int


def of_engines(disk: Path) -> list[RootPartition]:
    """Those after a shootout card's selector. Among a board's own partitions, the roomiest."""
    roots = []
    extents = image.partitions(disk)
    with image.opened(disk) as stream:
        for extent in extents:
            block = image.read_at(stream, extent.start + _SUPERBLOCK, _SUPERBLOCK)
            if len(block) == _SUPERBLOCK and block[56:58] == _MAGIC:
                free_blocks, doublings = struct.unpack_from("<I8xI", block, 12)
                label = block[120:136].rstrip(b"\0").decode(errors="replace")
                roots.append(RootPartition(label, free_blocks * (1024 << min(doublings, 6))))
    labels = [root.label for root in roots]
    if "selector" in labels:
        return roots[labels.index("selector") + 1 :]
    return sorted(roots, key=lambda root: root.free_bytes)[-1:]
