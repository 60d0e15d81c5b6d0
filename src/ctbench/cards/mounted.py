"""Files on a boot partition that is mounted, handled as `fat.BootPartition` handles them."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from ctbench.cards import space


class MountedPartition:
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
        """Each in place of another of its name, in the folder given."""
        for name, folder in files.items():
            (self.folder / name).replace(self.folder / folder / Path(name).name)

    def make_folder(self, name: str) -> None:
        (self.folder / name).mkdir(parents=True, exist_ok=True)
