"""Takes a disk's free space for a while. Nothing is written, so it wears no flash."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def unusable_bytes(folder: Path) -> int:
    """What the file system calls free, but gives to nobody. It is full for a moment."""
    # With no name, a file is gone once the agent ends or the power fails.
    with tempfile.TemporaryFile(dir=folder) as file:
        step, block = _free_bytes(folder), os.statvfs(folder).f_frsize
        while step >= block:
            try:
                os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, step)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EFBIG):
                    raise
                step //= 2
        left = _free_bytes(folder)
    os.sync()
    return left


@contextmanager
def leaving(folder: Path, free_bytes: int) -> Iterator[None]:
    os.sync()
    with tempfile.TemporaryFile(dir=folder) as file:
        if (surplus := _free_bytes(folder) - free_bytes) > 0:
            try:
                os.posix_fallocate(file.fileno(), 0, surplus)
            except OSError as error:  # Where next to nothing was to be left.
                if error.errno != errno.ENOSPC:
                    raise
        yield
    os.sync()


def _free_bytes(folder: Path) -> int:
    status = os.statvfs(folder)
    return status.f_bfree * status.f_frsize
