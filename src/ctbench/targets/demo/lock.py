"""Keeps two demos from working in one cache folder at the same time."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ctbench.hostutil.progress import ProgressLog


@contextmanager
def held(folder: Path, progress_log: ProgressLog) -> Iterator[None]:
    with folder.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress_log.say(f"waiting for another ctbench, which is using {folder}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
