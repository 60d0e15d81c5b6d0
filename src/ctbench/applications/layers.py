"""Reads the headers of an image's layers, for what unpacking without root does not keep or tell.

umoci then cannot set owners, makes devices into empty files, and moves a path that leaves the
root back inside it without a word.
"""

import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ctbench.formats.errors import InputError

# By the path below the root at which each member ends up.
Headers = dict[PurePosixPath, tarfile.TarInfo]

_WHITEOUT = ".wh."
_OPAQUE = ".wh..wh..opq"
_CAPABILITIES = "SCHILY.xattr.security.capability"
_MOST_LINKS = 40  # As in Linux.


class _Escape(Exception):
    pass


def headers(layers: list[Path], archive: Path) -> Headers:
    """The last header of each path, deleted ones too. Refuses a path that leaves the root."""
    found: Headers = {}
    links: dict[PurePosixPath, str] = {}
    for layer in layers:
        own: set[PurePosixPath] = set()
        with tarfile.open(layer) as tar:
            for member in _members(tar):
                try:
                    path = _place(member.name, links)
                    original = _place(member.linkname, links) if member.islnk() else None
                except _Escape:
                    raise InputError(
                        f"The image's {member.name!r} leads out of the application's root.",
                        "Build the image again, and do not trust where this one came from.",
                        archive,
                    ) from None
                if path.name.startswith(_WHITEOUT):
                    hidden = "" if path.name == _OPAQUE else path.name.removeprefix(_WHITEOUT)
                    gone = path.parent / hidden
                    links = {
                        link: target
                        for link, target in links.items()
                        if link in own or not link.is_relative_to(gone)
                    }
                    continue
                header = found[path] = found.get(original, member) if original else member
                own.add(path)
                links.pop(path, None)
                if header.issym():
                    links[path] = header.linkname
    return found


def with_capabilities(found: Headers, root: Path) -> list[str]:
    """The files that have some and are still there. BusyBox's tar could not restore them."""
    marked = (path for path, header in found.items() if _CAPABILITIES in header.pax_headers)
    return sorted(f"/{path}" for path in marked if (root / path).is_file())


def _members(tar: tarfile.TarFile) -> Iterator[tarfile.TarInfo]:
    # `umoci insert` leaves a layer's last file unpadded. Unpacking refuses one that is really cut.
    with suppress(tarfile.ReadError):
        yield from tar


def _place(name: str, links: dict[PurePosixPath, str]) -> PurePosixPath:
    """Follows the links among a name's parents as the application would: / is its own root."""
    steps = list(PurePosixPath(name).parts)
    path, followed = PurePosixPath(), 0
    while steps:
        step = steps.pop(0)
        if step.startswith("/"):
            path = PurePosixPath()
        elif step == "..":
            if not path.parts:
                raise _Escape
            path = path.parent
        elif steps and path / step in links:
            steps[:0] = PurePosixPath(links[path / step]).parts
            if (followed := followed + 1) > _MOST_LINKS:
                raise _Escape
        else:
            path /= step
    return path
