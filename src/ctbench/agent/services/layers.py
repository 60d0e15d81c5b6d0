"""Unpacks layers into one root: python -m ctbench.agent.services.layers ARCHIVE ROOT LAYER...

A process of its own, since it moves into that root so that no link can lead out of it. BusyBox's
tar knows neither whiteouts nor extended attributes.
"""

import errno
import gzip
import os
import shutil
import sys
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

_WHITEOUT = ".wh."
_OPAQUE = ".wh..wh..opq"
_ATTRIBUTE = "SCHILY.xattr."
# They speak of the computer that built the image.
_FOREIGN_ATTRIBUTES = ("security.selinux", "trusted.")


def main(archive: str, root: str, *layers: str) -> None:
    with tarfile.open(archive, "r:") as outer:
        os.chroot(root)
        os.chdir("/")
        os.umask(0o022)
        for layer in layers:
            _apply(cast(IO[bytes], outer.extractfile(layer)))


def _apply(layer: IO[bytes]) -> None:
    own: set[Path] = set()
    for tar, member in _members(layer):
        given = Path(os.path.normpath(f"/{member.name.lstrip('/')}"))
        path = given.parent.resolve() / given.name
        if path.name == _OPAQUE:
            own.add(path.parent)
            _hide(path.parent, own)
        elif path.name.startswith(_WHITEOUT):
            _hide(path.with_name(path.name.removeprefix(_WHITEOUT)), own)
        elif not member.isdev():  # Each engine brings its own /dev.
            _put(tar, member, path)
            own.update((path, *path.parents))


def _members(layer: IO[bytes]) -> Iterator[tuple[tarfile.TarFile, tarfile.TarInfo]]:
    # A layer may be empty or lack its last padding. That it is whole was checked by its digest.
    with suppress(tarfile.ReadError), tarfile.TarFile(fileobj=gzip.GzipFile(fileobj=layer)) as tar:
        yield from ((tar, member) for member in tar)


def _hide(path: Path, own: set[Path]) -> None:
    """A whiteout hides the lower layers, and not what its own layer has brought."""
    if path not in own:
        _remove(path)
    elif _is_folder(path):
        for child in list(path.iterdir()):
            _hide(child, own)


def _put(tar: tarfile.TarFile, member: tarfile.TarInfo, path: Path) -> None:
    if not (member.isdir() and _is_folder(path)):
        _remove(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if member.islnk():
        os.link(Path("/", member.linkname), path, follow_symlinks=False)
        return
    if member.issym():
        path.symlink_to(member.linkname)
    elif member.isdir():
        path.mkdir(exist_ok=True)
    else:
        with path.open("wb") as file:
            shutil.copyfileobj(cast(IO[bytes], tar.extractfile(member)), file)
    # In this order: a change of owner clears the set-user-ID bit and the capabilities.
    os.lchown(path, member.uid, member.gid)
    if not member.issym():
        path.chmod(member.mode)
        _set_attributes(member, path)
    os.utime(path, (member.mtime, member.mtime), follow_symlinks=False)


def _set_attributes(member: tarfile.TarInfo, path: Path) -> None:
    for key, value in member.pax_headers.items():
        name = key.removeprefix(_ATTRIBUTE)
        if name != key and not name.startswith(_FOREIGN_ATTRIBUTES):
            try:
                os.setxattr(path, name, value.encode(errors="surrogateescape"))
            except OSError as error:
                # Such as com.apple.provenance, which Docker passes over too.
                if error.errno != errno.ENOTSUP or name.startswith("security."):
                    raise


def _remove(path: Path) -> None:
    if _is_folder(path):
        shutil.rmtree(path)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
