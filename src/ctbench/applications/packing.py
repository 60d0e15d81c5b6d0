"""Packs an unpacked root into an archive whose bytes depend only on the image."""

import gzip
import math
import stat
import tarfile
from pathlib import Path, PurePosixPath

from ctbench.applications.layers import Headers

_BLOCK = 4096


def pack(root: Path, headers: Headers, archive: Path) -> int:
    """Returns the bytes that the root takes on a file system."""
    blocks = 0
    with (
        archive.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed,
        tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as tar,
    ):
        for path in open_up(root):
            name = PurePosixPath(path.relative_to(root))
            header = headers.get(name)
            if header and header.isdev():
                continue
            member = tar.gettarinfo(path, f"./{name}" if name.parts else ".")
            _restore(member, header)
            blocks += math.ceil(member.size / _BLOCK) + member.isdir()
            if member.isreg():
                with path.open("rb") as content:
                    tar.addfile(member, content)
            else:
                tar.addfile(member)
    return blocks * _BLOCK


def open_up(path: Path) -> list[Path]:
    """Lists by name. An image may hold what not even its owner may read, such as /etc/shadow."""
    mode = path.lstat().st_mode
    if not stat.S_ISLNK(mode):
        path.chmod(0o700)
    children = sorted(path.iterdir()) if stat.S_ISDIR(mode) else []
    return [path, *(below for child in children for below in open_up(child))]


def _restore(member: tarfile.TarInfo, header: tarfile.TarInfo | None) -> None:
    member.uname = member.gname = ""
    if header:
        # Times are the image's too: Python's bytecode is valid only with them.
        member.uid, member.gid = header.uid, header.gid
        member.mode, member.mtime = header.mode, int(header.mtime)
    else:  # A folder that the layers only imply.
        member.uid, member.gid, member.mode, member.mtime = 0, 0, 0o755, 0
