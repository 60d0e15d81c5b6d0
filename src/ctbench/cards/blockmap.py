"""The parts of an image that hold data, each with its checksum, for verifying a written card."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from xml.etree import ElementTree

from ctbench.cards import image
from ctbench.cards.image import Extent
from ctbench.formats.errors import InputError

_CHUNK = 4 * image.MIB
_CLEARSIGNED = re.compile(rb"-----BEGIN PGP SIGNED MESSAGE-----.*?(<bmap\b.*</bmap>)", re.S)


@dataclass(frozen=True)
class BlockMap:
    """`file` is the image's .bmap; without a useful one, the whole image is a single part."""

    file: Path | None
    image_size: int
    algorithm: str
    parts: dict[Extent, str]

    @property
    def data_size(self) -> int:
        return sum(part.end - part.start for part in self.parts)

    def first_mismatch(self, card: BinaryIO, advance: Callable[[int], None]) -> Extent | None:
        for part, expected in self.parts.items():
            digest = hashlib.new(self.algorithm)
            card.seek(part.start)
            while chunk := card.read(min(_CHUNK, part.end - card.tell())):
                digest.update(chunk)
                advance(len(chunk))
            if digest.hexdigest() != expected:
                return part
        return None


def of(source: Path) -> BlockMap:
    if (file := beside(source)) and (found := _read(file)):
        return found
    with image.opened(source) as stream:
        digest = hashlib.sha256()
        while chunk := stream.read(_CHUNK):
            digest.update(chunk)
        size = stream.tell()
    return BlockMap(None, size, "sha256", {Extent(0, size): digest.hexdigest()})


def beside(source: Path) -> Path | None:
    """Where bmaptool looks: a.wic.xz.bmap, a.wic.bmap, a.bmap."""
    if (file := source.with_name(f"{source.name}.bmap")).is_file():
        return file
    return beside(source.with_suffix("")) if source.suffix else None


def _read(file: Path) -> BlockMap | None:
    """None where bmaptool would not check the image against it: it might be another build's.

    Judging the map itself, by its own checksum or signature, is left to bmaptool.
    """
    content = file.read_bytes()
    signed = _CLEARSIGNED.match(content)
    remedy = "Copy it again from the build. Or delete it: the whole image is then written."
    try:
        root = ElementTree.fromstring(signed[1] if signed else content)
        version = tuple(map(int, root.attrib["version"].split(".")))
        size, block = (int(root.findtext(tag, "")) for tag in ("ImageSize", "BlockSize"))
        parts = {}
        for element in root.iterfind("BlockMap/Range"):
            first, _, last = (element.text or "").partition("-")
            extent = Extent(int(first) * block, min(size, (int(last or first) + 1) * block))
            parts[extent] = element.get("sha1" if version == (1, 3) else "chksum", "")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError("This is not a block map, or it is cut short.", remedy, file) from error
    algorithm = "sha1" if version == (1, 3) else root.findtext("ChecksumType", "").strip().lower()
    if version < (1, 3) or algorithm not in hashlib.algorithms_available:
        return None
    return BlockMap(file, size, algorithm, parts) if parts and all(parts.values()) else None
