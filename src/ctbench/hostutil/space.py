"""Disk space: checked before long work, and named when it runs out."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctbench.formats.errors import InputError


def require(folder: Path, needed: int, remedy: str) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise InputError(f"{gb(needed)} are needed here, and {gb(free)} are free.", remedy, folder)


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """A failed read or write names no file, and would reach the user as a traceback."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(file)
        raise


def write_whole(file: Path, content: bytes) -> None:
    """The old file stays until the new one is whole and on the disk."""
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name[:50]}.partial")
    try:
        with partial.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if file.exists():
            with suppress(OSError):  # FAT has no modes.
                shutil.copymode(file, partial)
        partial.replace(file)
    except OSError as error:
        error.filename = str(file)
        raise
    finally:
        partial.unlink(missing_ok=True)


def gb(size: int) -> str:
    """A size in the decimal units that are printed on cards."""
    if 0 < size < 1e6:
        return f"{size / 1e3:.0f} kB"
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
