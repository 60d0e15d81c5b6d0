"""Packs an unpacked root into an archive whose bytes depend only on the image."""

import gzip
import hashlib
import math
import stat
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from ctbench.applications.layers import CAPABILITIES, Headers

_BLOCK = 4096


def pack(root: Path, headers: Headers, archive: Path, with_capabilities: bool = False) -> int:
    """Returns the bytes that the root takes on a file system.

    Only GNU tar can restore the files' capabilities.
    """
    form = tarfile.PAX_FORMAT if with_capabilities else tarfile.GNU_FORMAT
    with reproducible_tar(archive, form) as tar:
        for path in make_readable(root):
            name = PurePosixPath(path.relative_to(root))
            header = headers.get(name)
            if header and header.isdev():
                continue
            member = tar.gettarinfo(path, f"./{name}" if name.parts else ".")
            _restore(member, header)
            if with_capabilities and header and CAPABILITIES in header.pax_headers:
                member.pax_headers = {CAPABILITIES: header.pax_headers[CAPABILITIES]}
            if member.isreg():
                with path.open("rb") as content:
                    tar.addfile(member, content)
            else:
                tar.addfile(member)
        return bytes_on_disk(tar.getmembers())


def bytes_on_disk(members: Iterable[tarfile.TarInfo]) -> int:
    # Hard links share a header.
    return _BLOCK * sum(math.ceil(one.size / _BLOCK) + one.isdir() for one in set(members))


@contextmanager
def reproducible_tar(archive: Path, form: int = tarfile.GNU_FORMAT) -> Iterator[tarfile.TarFile]:
    """Gzipped, with neither its own name nor the time in it."""
    with (
        archive.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w", format=form) as tar,
    ):
        yield tar


def tar_member(
    name: str, mode: int = 0o644, kind: bytes = tarfile.REGTYPE, size: int = 0
) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.mode, member.type, member.size = mode, kind, size
    return member


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def make_readable(path: Path) -> list[Path]:
    """Lists by name. An image may hold what not even its owner may read, such as /etc/shadow."""
    mode = path.lstat().st_mode
    if not stat.S_ISLNK(mode):
        path.chmod(0o700)
    children = sorted(path.iterdir()) if stat.S_ISDIR(mode) else []
    return [path, *(below for child in children for below in make_readable(child))]


def _restore(member: tarfile.TarInfo, header: tarfile.TarInfo | None) -> None:
    member.uname = member.gname = ""
    if header:
        # Times are the image's too: Python's bytecode is valid only with them.
        member.uid, member.gid = header.uid, header.gid
        member.mode, member.mtime = header.mode, int(header.mtime)
    else:  # A folder that the layers only imply.
        member.uid, member.gid, member.mode, member.mtime = 0, 0, 0o755, 0
