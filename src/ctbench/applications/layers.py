"""Reads the headers of an image's layers, for what unpacking without root does not keep or tell.

umoci then cannot set owners, makes devices into empty files, and moves a path that leaves the
root back inside it without a word.
"""

import tarfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ctbench.formats.errors import InputError

# By the path below the root at which each member ends up.
Headers = dict[PurePosixPath, tarfile.TarInfo]

_WHITEOUT = ".wh."
_OPAQUE = ".wh..wh..opq"
CAPABILITIES = "SCHILY.xattr.security.capability"
_MOST_LINKS = 40  # As in Linux.


class _Escape(Exception):
    pass


@dataclass
class _Node:
    header: tarfile.TarInfo | None = None  # None: a folder that the layers only imply.
    children: dict[str, "_Node"] = field(default_factory=dict)

    def find(self, path: PurePosixPath) -> "_Node":
        """An empty one where there is none."""
        node = self
        for step in path.parts:
            node = node.children.get(step) or _Node()
        return node

    def put(self, path: PurePosixPath, header: tarfile.TarInfo) -> None:
        node = self
        for step in path.parts:
            node = node.children.setdefault(step, _Node())
        node.header = header
        if not header.isdir():
            node.children.clear()

    def hide(self, path: PurePosixPath, kept: set[PurePosixPath]) -> None:
        """A whiteout hides the lower layers, and not what its own layer has brought."""
        if path not in kept:
            self.header = None
        for name, child in self.children.items():
            child.hide(path / name, kept)

    def below(self, path: PurePosixPath) -> Iterator[tuple[PurePosixPath, tarfile.TarInfo]]:
        if self.header:
            yield path, self.header
        for name, child in self.children.items():
            yield from child.below(path / name)


def headers(layers: list[Path], archive: Path) -> Headers:
    """The header of each path that the layers leave. Refuses a path that leaves the root."""
    root = _Node()

    def place(name: str) -> PurePosixPath:
        return _place(name, lambda path: root.find(path).header)

    for layer in layers:
        own: set[PurePosixPath] = set()
        for member in _members(layer):
            try:
                path = place(member.name)
                original = root.find(place(member.linkname)).header if member.islnk() else None
            except _Escape:
                raise InputError(
                    f"The image's {member.name!r} leads out of the application's root.",
                    "Build the image again, and do not trust where this one came from.",
                    archive,
                ) from None
            if path.name == _OPAQUE:
                root.find(path.parent).hide(path.parent, own | {path.parent})
            elif path.name.startswith(_WHITEOUT):
                gone = path.parent / path.name.removeprefix(_WHITEOUT)
                root.find(gone).hide(gone, own)
            else:
                root.put(path, original or member)
                own.add(path)
    return dict(root.below(PurePosixPath()))


def followed(name: str, found: Headers) -> PurePosixPath | None:
    """Where opening `name` leads, if anywhere."""
    try:
        return _place(f"{name}/-", found.get).parent  # As a parent, its last link is followed too.
    except _Escape:
        return None


def with_capabilities(found: Headers, root: Path) -> list[str]:
    """The files that have some and are still there. BusyBox's tar could not restore them."""
    marked = (path for path, header in found.items() if CAPABILITIES in header.pax_headers)
    return sorted(f"/{path}" for path in marked if (root / path).is_file())


def _members(layer: Path) -> Iterator[tarfile.TarInfo]:
    # A layer may be empty, and `umoci insert` leaves its last file unpadded. Unpacking refuses
    # one that is really cut.
    with suppress(tarfile.ReadError), tarfile.open(layer) as tar:
        yield from tar


def _place(
    name: str, header_of: Callable[[PurePosixPath], tarfile.TarInfo | None]
) -> PurePosixPath:
    """Follows the links among a name's parents as the application would: / is its own root."""
    steps = list(PurePosixPath(name).parts)
    path, links = PurePosixPath(), 0
    while steps:
        step = steps.pop(0)
        if step.startswith("/"):
            path = PurePosixPath()
        elif step == "..":
            if not path.parts:
                raise _Escape
            path = path.parent
        elif steps and (header := header_of(path / step)) and header.issym():
            steps[:0] = PurePosixPath(header.linkname).parts
            if (links := links + 1) > _MOST_LINKS:
                raise _Escape
        else:
            path /= step
    return path
