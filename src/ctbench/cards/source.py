"""Finds the results in whatever the user names: a folder, a mounted card, a device or an image."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ctbench.cards import fat, recovery
from ctbench.formats import card
from ctbench.formats.errors import InputError
from ctbench.formats.results import RESULTS_FOLDER
from ctbench.hostutil import programs

_CARD_FILES = (card.PLAN_FILE, f"{card.PLAN_FILE}.txt", card.STATUS_FILE, card.PLAN_ERROR_FILE)


@contextmanager
def results_folder(path: Path) -> Iterator[Path]:
    """Yields a folder that holds `<engine>/<run>/`; there are none on a card that never ran.

    What comes from a device or an image is a copy that lasts as long as the context.
    """
    with card_folder(path) as folder:
        yield results_in(folder, path)


def results_in(folder: Path | None, path: Path) -> Path:
    """Where the runs of `path` lie, given its `card_folder`.

    A plan does not make a folder a card's: people keep theirs beside the results they collected.
    """
    if folder and (folder / RESULTS_FOLDER).is_dir():
        return folder / RESULTS_FOLDER
    return folder if folder and not path.is_dir() else path


@contextmanager
def card_folder(path: Path) -> Iterator[Path | None]:
    """Yields the folder with a card's plan, status and results; None for any other folder."""
    if path.is_dir():
        yield next(filter(_is_card_folder, (path / card.FOLDER, path)), None)
        return
    path.stat()  # Names a missing path as just that.
    if sys.platform != "linux" and not programs.locate("mcopy"):
        raise InputError(
            "Reading an image or a device needs mtools, which is not installed.",
            "Give the mounted card instead, such as E:\\ or /Volumes/BOOT. On macOS, "
            "`brew install mtools`; on Windows, 7-Zip extracts the ctbench folder from an image.",
            path,
        )
    with fat.readable(path) as boot, tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
        folder = Path(scratch, card.FOLDER)
        folder.mkdir()
        if boot.has(card.FOLDER):
            # Only these: the applications beside them are large, and no reader needs them.
            wanted = {name.lower(): name for name in (*_CARD_FILES, RESULTS_FOLDER)}
            for name in boot.names(card.FOLDER):
                if name.lower() in wanted:
                    boot.copy_out(f"{card.FOLDER}/{name}", folder / wanted[name.lower()])
        recovery.add_lost_runs(boot, folder)
        yield folder


def _is_card_folder(folder: Path) -> bool:
    return (folder / RESULTS_FOLDER).is_dir() or any(
        (folder / name).is_file() for name in _CARD_FILES
    )
