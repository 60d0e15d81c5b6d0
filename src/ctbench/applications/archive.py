"""Takes the image for one architecture out of an archive, or a folder that is an OCI layout."""

import bz2
import gzip
import io
import json
import lzma
import re
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

import zstandard

from ctbench.applications import images
from ctbench.applications.archive_errors import SAVE, reading
from ctbench.applications.images import Image
from ctbench.applications.listing import ArchiveListing, ListedImage
from ctbench.applications.platforms import Platform
from ctbench.formats.errors import InputError

LAYOUT = "layout"

_PLAIN = "given.tar"
# By what a compressed file begins with.
_OPENERS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh.1AY&SY": bz2.open,
    rb"\xfd7zXZ|\x5d\0\0": lzma.open,
    rb"\x28\xb5\x2f\xfd": zstandard.open,
}


def is_layout(path: Path) -> bool:
    return (path / "oci-layout").is_file()


def take(
    archive: Path, platforms: Sequence[Platform], layout: Path, name: str, wanted: str = ""
) -> Image:
    """Adds the image to `layout`, which is made if need be, under `name`.

    It is for the first of the `platforms` that the archive has.
    `wanted` is its name in the archive, which matters where that holds several.
    """
    with _listed(archive, layout.parent) as (listing, scratch):
        refusals = []
        for entry in listing.entries_for(platforms, wanted):
            try:
                return images.copy(_stage(listing, entry, scratch), archive, layout, name)
            except InputError as refusal:
                refusals.append(refusal)
        raise refusals[0]


def contents(archive: Path, scratch: Path) -> dict[str, set[Platform]]:
    """The platforms of each image, by its name."""
    with _listed(archive, scratch) as (listing, _):
        return listing.platforms_by_name()


@contextmanager
def _listed(archive: Path, parent: Path) -> Iterator[tuple[ArchiveListing, Path]]:
    """With the folder that holds its plain copy."""
    with tempfile.TemporaryDirectory(dir=parent) as folder, reading(archive):
        scratch = Path(folder)
        _uncompress(archive, scratch / _PLAIN)
        with tarfile.open(scratch / _PLAIN) as tar:
            yield ArchiveListing(tar, archive), scratch


def _uncompress(archive: Path, plain: Path) -> None:
    """It is read out of order, and skopeo trips over some gzip files."""
    if is_layout(archive):
        with tarfile.open(plain, "w", dereference=True) as tar:
            tar.add(archive, ".")
        return
    with _decompressed(archive) as stream, plain.open("wb") as copy:
        # Judged before the rest is unpacked, which may be a thousand times the file's size.
        head = stream.read(tarfile.BLOCKSIZE)
        try:
            tarfile.TarInfo.frombuf(head, "utf-8", "surrogateescape")
        except tarfile.HeaderError:
            remedy = f"{SAVE} PowerShell's > spoils an archive."
            cause = "This is not a tar archive, or it is empty or cut short."
            raise InputError(cause, remedy, archive) from None
        if not isinstance(stream, io.BufferedReader):
            copy.write(head)
            shutil.copyfileobj(stream, copy)
            return
    plain.unlink()
    plain.symlink_to(archive.absolute())


def _decompressed(archive: Path) -> IO[bytes]:
    with archive.open("rb") as file:
        start = file.read(10)
    opener = next((how for magic, how in _OPENERS.items() if re.match(magic, start, re.S)), open)
    return cast(IO[bytes], opener(archive, "rb"))


def _stage(listing: ArchiveListing, entry: ListedImage, scratch: Path) -> str:
    """Returns skopeo's name for the image, from the parent of `scratch`."""
    if isinstance(entry.place, int):
        return f"docker-archive:{scratch.name}/{_PLAIN}:@{entry.place}"
    # A layout that lists only this image.
    for name, content in listing.blobs():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        with (scratch / name).open("wb") as copy:
            shutil.copyfileobj(content, copy)
    place = {"mediaType": "application/vnd.oci.image.manifest.v1+json", **entry.place}
    (scratch / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [place]}))
    return f"oci:{scratch.name}"
