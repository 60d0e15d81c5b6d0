"""Takes the image for one architecture out of an archive, or a folder that is an OCI layout."""

import json
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import zstandard

from ctbench.applications import images
from ctbench.applications.faults import SAVE, reading
from ctbench.applications.faults import damaged as damaged
from ctbench.applications.faults import failure as failure
from ctbench.applications.images import Image
from ctbench.applications.listing import Entry, Listing
from ctbench.formats.errors import InputError

LAYOUT = "layout"
IMAGE = f"{LAYOUT}:image"

_PLAIN = "given.tar"
_ZSTD = b"\x28\xb5\x2f\xfd"


def is_layout(path: Path) -> bool:
    return (path / "oci-layout").is_file()


def take(archive: Path, architecture: str, layout: Path, name: str, wanted: str = "") -> Image:
    """Adds the image to `layout`, which is made if need be, under `name`.

    `wanted` is its name in the archive, which matters where that holds several.
    """
    with _listed(archive, layout.parent) as (listing, scratch):
        refusals = []
        for entry in listing.entries_for(architecture, wanted):
            try:
                return images.copy(_stage(listing, entry, scratch), archive, layout, name)
            except InputError as refusal:
                refusals.append(refusal)
        raise refusals[0]


def names_in(archive: Path, scratch: Path) -> set[str]:
    with _listed(archive, scratch) as (listing, _):
        return listing.names()


@contextmanager
def _listed(archive: Path, parent: Path) -> Iterator[tuple[Listing, Path]]:
    """With the folder that holds its plain copy."""
    with tempfile.TemporaryDirectory(dir=parent) as folder, reading(archive):
        scratch = Path(folder)
        _uncompress(archive, scratch / _PLAIN)
        if not tarfile.is_tarfile(scratch / _PLAIN):
            remedy = f"{SAVE} PowerShell's > spoils an archive."
            raise InputError("This is not a tar archive, or it is cut short.", remedy, archive)
        with tarfile.open(scratch / _PLAIN) as tar:
            yield Listing(tar, archive), scratch


def to_layout(archive: Path, architecture: str, scratch: Path) -> tuple[dict[str, Any], list[Path]]:
    """Makes `IMAGE` in `scratch`. Returns its configuration, and its layers from the lowest."""
    image = take(archive, architecture, scratch / LAYOUT, IMAGE.partition(":")[2])
    return image.config, image.layers


def _uncompress(archive: Path, plain: Path) -> None:
    """It is read out of order, and skopeo trips over some gzip files."""
    if is_layout(archive):
        with tarfile.open(plain, "w", dereference=True) as tar:
            tar.add(archive, ".")
        return
    with archive.open("rb") as given, plain.open("wb") as copy:
        if given.peek().startswith(_ZSTD):
            zstandard.ZstdDecompressor().copy_stream(given, copy)
        elif tarfile.is_tarfile(archive):
            with tarfile.open(archive) as tar:
                stream = cast(BinaryIO, tar.fileobj)
                stream.seek(0)
                shutil.copyfileobj(stream, copy)


def _stage(listing: Listing, entry: Entry, scratch: Path) -> str:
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
