"""The boot partition of whatever the user names: a mounted card, a device or an image."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ctbench.cards import fat, image, target
from ctbench.formats import card
from ctbench.formats.errors import InputError
from ctbench.hostutil import space

_RENAME = "import os, sys; list(map(os.replace, sys.argv[1::2], sys.argv[2::2]))"


class MountedPartition:
    """A boot partition that is mounted, handled as `fat.BootPartition` handles its own."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def names(self, folder: str = "") -> list[str]:
        return [path.name for path in (self.folder / folder).iterdir()]

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def size(self, name: str) -> int:
        return (self.folder / name).stat().st_size

    def free_bytes(self) -> int:
        return shutil.disk_usage(self.folder).free

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def write(self, name: str, content: bytes) -> None:
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        with space.blaming(file), file.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())  # The card is often pulled straight after this.

    def remove(self, name: str) -> None:
        (self.folder / name).unlink()

    def remove_folder(self, name: str) -> None:
        shutil.rmtree(self.folder / name)

    def move(self, files: Mapping[str, str]) -> None:
        """Each in place of another of its name, in the folder given; to the end, even if killed."""
        pairs = ((name, Path(folder, Path(name).name)) for name, folder in files.items())
        paths = [self.folder.absolute() / path for pair in pairs for path in pair]
        command = [sys.executable, "-I", "-S", "-c", _RENAME, *map(str, paths)]
        done = subprocess.run(command, capture_output=True, text=True, start_new_session=True)
        if done.returncode:
            cause = f"Cannot rename the new files: {''.join(done.stderr.splitlines()[-1:])}"
            raise InputError(cause, "Close what has them open, and run this again.", self.folder)

    def make_folder(self, name: str) -> None:
        (self.folder / name).mkdir(parents=True, exist_ok=True)


BootFiles = fat.BootPartition | MountedPartition


@contextmanager
def readable(path: Path) -> Iterator[BootFiles]:
    if path.is_dir():
        yield _mounted(path)
        return
    with fat.readable(path) as boot:
        yield boot


def writable(path: Path) -> BootFiles:
    """Refuses what is no ctbench card, and a device or an image that something else is using."""
    boot: BootFiles
    if path.is_dir():
        boot = _mounted(path)
    elif image.is_compressed(path):
        remedy = "Write it with the plan instead: ctbench flash IMAGE card.img --plan PLAN"
        raise InputError("A compressed image cannot be changed.", remedy, path)
    else:
        target.examine(path)
        boot = fat.BootPartition(path)
    if not boot.has(card.FOLDER):
        raise InputError(
            f"This is not a ctbench card: it has no folder {card.FOLDER}.",
            "Give the card's BOOT partition, its device or its image, after flashing it.",
            path,
        )
    return boot


def _mounted(folder: Path) -> MountedPartition:
    """People name the card's ctbench folder as often as the card."""
    inside = folder.resolve().name == card.FOLDER and not (folder / card.FOLDER).is_dir()
    return MountedPartition(folder.resolve().parent if inside else folder)
