"""Lists the images in an archive, and chooses the one for a card.

skopeo reads the image itself, but can neither list an archive nor choose among unnamed images.
"""

import hashlib
import json
import re
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from ctbench.applications import platforms
from ctbench.applications.archive_errors import SAVE, damaged
from ctbench.applications.platforms import Platform
from ctbench.formats.errors import InputError

Document = dict[str, Any]

_INDEX, _DOCKERS_LIST = "index.json", "manifest.json"
_NAMING = ("io.containerd.image.name", "org.opencontainers.image.ref.name")
_BLOB = re.compile(r"blobs/(sha256|sha512)/([0-9a-f]+)")
_LISTS_OR_IMAGES = re.compile(r"|.*\.(image\.(index|manifest)|distribution\.manifest)\..*")
_FILE_SYSTEMS = re.compile(r"|.*\.image\.(layer|rootfs)\..*")


class ListedImage(NamedTuple):
    """One description of an image. `docker save` gives two, and either may be the wrong one."""

    config: Document
    place: Document | int  # An OCI descriptor, or the position in a docker-archive.
    layers: list[str]
    names: tuple[str, ...] = ()  # As `full_name` gives them.

    @property
    def platform(self) -> Platform:
        variant = _part(self.place, "platform").get("variant") or self.config.get("variant")
        return platforms.of(str(self.config["architecture"]), str(variant or ""))

    def suits(self, wanted: Platform) -> bool:
        return self.config["os"] == "linux" and wanted.accepts(self.platform)

    def describe(self) -> str:
        return str(self.platform).replace("linux", str(self.config["os"]))


class ArchiveListing:
    def __init__(self, tar: tarfile.TarFile, archive: Path) -> None:
        self._tar, self._archive = tar, archive
        files = {PurePosixPath(one.name): one for one in tar if not one.isdir()}
        # A layout is often packed with the folder that it lies in.
        tops = [path.parent for path in files if path.name == "oci-layout" and len(path.parts) < 3]
        self._top = tops[0] if len(tops) == 1 else PurePosixPath()
        self._files = {
            str(path.relative_to(self._top)): one
            for path, one in files.items()
            if path.is_relative_to(self._top)
        }

    def platforms_by_name(self) -> dict[str, set[Platform]]:
        """Those for which the layers are there too. Images with no name are under the empty one."""
        found: dict[str, set[Platform]] = {}
        for entry in self._entries():
            whole = {entry.platform} if self._is_whole(entry) else set()
            found |= {name: found.get(name, set()) | whole for name in entry.names or [""]}
        return found

    def entries_for(self, wanted: Sequence[Platform], name: str = "") -> list[ListedImage]:
        """Each description of the one image that suits best, for which all the layers are there.

        Where some have the `name`, the others are passed over.
        """
        entries = self._entries()
        named = [entry.config for entry in entries if full_name(name) in entry.names]
        entries = [entry for entry in entries if entry.config in named or not named]
        present = [*filter(self._is_whole, entries)]
        platform = next((p for p in wanted if any(one.suits(p) for one in present)), wanted[0])
        fitting = [entry for entry in entries if entry.suits(platform)]
        architecture = platform.architecture
        fetch = f"skopeo copy --override-arch {architecture} docker://IMAGE oci-archive:FILE"
        if not fitting:
            found = ", ".join(sorted({entry.describe() for entry in entries}))
            raise InputError(
                f"The image is for {found}, and the card is {platform}.",
                f"Build it with --platform {platform}, or fetch it with: {fetch}\n"
                "For `plan` and `demo`, --architecture chooses the card's.",
                self._archive,
            )
        whole = [*filter(self._is_whole, fitting)]
        if not whole:
            raise InputError(
                f"The archive describes an image for linux/{architecture}, but lacks layers of it.",
                f"Pull it for that platform before saving it, or fetch it with: {fetch}",
                self._archive,
            )
        images = [one for one in whole if one is next(e for e in whole if e.config == one.config)]
        best = min(images, key=lambda image: platform.rank(image.platform))
        if sum(image.platform == best.platform for image in images) > 1:
            cause = f"The archive holds several images for linux/{architecture}."
            raise InputError(cause, "Save each image to a file of its own.", self._archive)
        return [entry for entry in whole if entry.config == best.config]

    def blobs(self) -> Iterator[tuple[str, IO[bytes]]]:
        return ((name, self._open(name)) for name in self._files if _BLOB.fullmatch(name))

    def _is_whole(self, entry: ListedImage) -> bool:
        return self._files.keys() >= set(entry.layers)

    def _entries(self) -> list[ListedImage]:
        lists = {name: self._load(name) for name in (_INDEX, _DOCKERS_LIST) if name in self._files}
        entries = list(self._below(lists.get(_INDEX)))
        if not self._top.parts:
            for number, one in enumerate(_list(lists.get(_DOCKERS_LIST))):
                if isinstance(one, dict):
                    layers = [str(PurePosixPath(str(name))) for name in _list(one.get("Layers"))]
                    config = self._load(str(PurePosixPath(str(one.get("Config")))))
                    tags = tuple(full_name(str(tag)) for tag in _list(one.get("RepoTags")))
                    entries.append(ListedImage(config, number, layers, tags))
        if images := [entry for entry in entries if _is_runnable(entry.config)]:
            return images
        for name, document in lists.items():
            if document is None or (name == _INDEX and not isinstance(document, dict)):
                raise damaged(self._archive, f"its {name} is not a list of images.")
        if _INDEX in lists or entries:
            cause = "The archive holds no container image, or only the name of one."
            raise InputError(cause, SAVE, self._archive)
        cause = "This is neither an OCI archive nor a docker-archive, or it is cut short."
        raise InputError(cause, f"{SAVE} `docker export` makes neither.", self._archive)

    def _below(self, index: object, above: tuple[str, ...] = ()) -> Iterator[ListedImage]:
        """Passes over signatures, charts and the like, and platforms that were not pulled."""
        for descriptor in _descriptors(index, "manifests"):
            if _LISTS_OR_IMAGES.fullmatch(str(descriptor.get("mediaType", ""))):
                document = self._load(blob(descriptor))
                notes = _part(descriptor, "annotations")
                names = (*above, *(full_name(str(notes[key])) for key in _NAMING if key in notes))
                yield from self._below(document, names)
                layers = _descriptors(document, "layers")
                if all(_FILE_SYSTEMS.fullmatch(str(one.get("mediaType", ""))) for one in layers):
                    config = self._load(blob(_part(document, "config")))
                    yield ListedImage(config, descriptor, [*map(blob, layers)], names)

    def _load(self, name: str) -> Any:
        """None for what is absent, or is not JSON."""
        if name not in self._files:
            return None
        content = self._open(name).read()
        named = _BLOB.fullmatch(name)
        if named and hashlib.new(named[1], content).hexdigest() != named[2]:
            raise damaged(self._archive, f"{name} does not match its checksum.")
        try:
            return json.loads(content)
        except (ValueError, RecursionError):
            return None

    def _open(self, name: str) -> IO[bytes]:
        try:
            file = self._tar.extractfile(self._files[name])
        except (KeyError, RecursionError):  # A link that leads nowhere.
            file = None
        if not file:
            raise damaged(self._archive, f"{name} is missing.")
        return file


def full_name(name: str) -> str:
    """One spelling for all that mean the same image, with a tag and without Docker Hub's name."""
    short = re.sub(r"^((index\.)?docker\.io/|localhost/)?(library/)?", "", name)
    return short if ":" in short.rpartition("/")[2] else f"{short}:latest"


def blob(descriptor: Document) -> str:
    """Its path in a layout."""
    return f"blobs/{str(descriptor.get('digest')).replace(':', '/')}"


def _is_runnable(config: object) -> bool:
    """An attestation has an image's form, and the platform unknown/unknown."""
    return isinstance(config, dict) and all(
        config.get(key) not in (None, "", "unknown") for key in ("os", "architecture", "rootfs")
    )


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _descriptors(document: object, key: str) -> list[Document]:
    listed = _list(document.get(key)) if isinstance(document, dict) else []
    return [one for one in listed if isinstance(one, dict)]


def _part(document: object, key: str) -> Document:
    part = document.get(key) if isinstance(document, dict) else None
    return part if isinstance(part, dict) else {}
