"""Files on a card's FAT partition, through mtools: no mount, no root and no vfat driver."""

import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from ctbench.cards import image, lost_files
from ctbench.formats import card
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs


class BootPartition:
    """The boot partition of a device or a plain image file. Names are as in `ctbench/x.txt`.

    Unless `extent` names one, it is the FAT that has ctbench's folder, or else the first.
    """

    def __init__(
        self, disk: Path, shown_as: Path | None = None, extent: image.Extent | None = None
    ) -> None:
        self._disk = disk.absolute()
        self._extent = extent or _boot_extent(disk)
        self._shown_as = shown_as or disk
        # mtools reads what is beyond the end as empty folders, and says nothing.
        if disk.is_file() and (size := disk.stat().st_size) < self._extent.end:
            raise InputError(
                f"The image is cut short: it ends after {size:,} bytes, "
                f"and its boot partition after {self._extent.end:,}.",
                "Copy it again, or read the card itself.",
                self._shown_as,
            )

    def format(self, label: str) -> None:
        sectors = (self._extent.end - self._extent.start) // image.SECTOR
        self._mtools("mformat", "-T", str(sectors), "-h", "64", "-s", "32", "-v", label, "::")

    def names(self, folder: str = "") -> list[str]:
        """What a folder holds."""
        listing = self._mtools("mdir", "-a", "-b", f"::/{folder}")
        return [PurePosixPath(line).name for line in listing.splitlines()]

    def has(self, name: str) -> bool:
        folder = ""
        for part in name.split("/"):
            if part.lower() not in map(str.lower, self.names(folder)):
                return False
            folder += f"{part}/"
        return True

    def size(self, name: str) -> int:
        return self._total(name, "bytes")

    def free_bytes(self) -> int:
        return self._total("", "bytes free")

    def copy_out(self, name: str, target: Path) -> None:
        """Copies a file or a whole folder to the new path `target`."""
        self._mtools("mcopy", "-s", "-n", f"::/{name}", str(target.absolute()))

    def read(self, name: str) -> bytes:
        with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
            self.copy_out(name, Path(scratch, "file"))
            return Path(scratch, "file").read_bytes()

    def lost_files(self, start: bytes) -> list[bytes]:
        """The contents of the files that begin so, and that no folder lists any longer."""
        return lost_files.starting_with(self._disk, self._extent, start)

    def write(self, name: str, content: bytes) -> None:
        """Makes or replaces a file, and the folders that lead to it."""
        self.make_folder(str(PurePosixPath(name).parent))
        with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
            Path(scratch, "file").write_bytes(content)
            self._mtools("mcopy", "-o", str(Path(scratch, "file")), f"::/{name}")

    def remove(self, name: str) -> None:
        self._mtools("mdel", f"::/{name}")

    def remove_folder(self, name: str) -> None:
        self._mtools("mdeltree", f"::/{name}")

    def move(self, files: Mapping[str, str]) -> None:
        """Each in place of another of its name, in the folder given; to the end, even if killed."""
        mmove = programs.require("mmove")
        steps = (
            shlex.join([mmove, "-i", self._drive, "-o", f"::/{name}", f"::/{folder}/"])
            for name, folder in files.items()
        )
        script = ("sh", "-c", " && ".join(steps))
        self._run(*(("setsid", "--wait", *script) if sys.platform == "linux" else script))

    def make_folder(self, name: str) -> None:
        """With those that lead to it."""
        for folder in reversed(PurePosixPath(name, "_").parents[:-1]):
            if not self.has(str(folder)):
                self._mtools("mmd", f"::/{folder}")

    @property
    def _drive(self) -> str:
        return f"card@@{self._extent.start}"

    def _total(self, name: str, unit: str) -> int:
        """From the end of a listing, where a space parts the thousands."""
        totals = re.findall(rf"(\d[\d ]*) {unit}$", self._mtools("mdir", "-a", f"::/{name}"), re.M)
        return int(totals[-1].replace(" ", ""))

    def _mtools(self, name: str, *arguments: str) -> str:
        return self._run(name, "-i", self._drive, *arguments)

    def _run(self, name: str, *arguments: str) -> str:
        # mtools passes the image's name through a shell, so it gets a link with a harmless one.
        with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
            Path(scratch, "card").symlink_to(self._disk)
            done = programs.run(name, *arguments, cwd=Path(scratch))
        if done.returncode:
            raise InputError(
                f"Cannot use the boot partition: {' '.join(done.stderr.split())}",
                "Check that this is a ctbench card with space left. If it lost power, "
                "boot it once more: it repairs itself.",
                self._shown_as,
            )
        return done.stdout


@contextmanager
def readable(disk: Path) -> Iterator[BootPartition]:
    """The boot partition of any image. Of a compressed one, only that much is unpacked."""
    with holding(disk, card.FOLDER) as boot:
        if boot:
            yield boot
            return
    with _opened(disk, image.boot_extent(disk)) as boot:
        yield boot


@contextmanager
def holding(disk: Path, *names: str) -> Iterator[BootPartition | None]:
    """The first FAT of any image that has one of these files or folders."""
    for extent in image.fat_extents(disk):
        with _opened(disk, extent) as boot:
            if any(_is_seen(boot, name) for name in names):
                yield boot
                return
    yield None


def _is_seen(boot: BootPartition, name: str) -> bool:
    try:
        return boot.has(name)
    except InputError:  # One damaged FAT must not hide the next.
        return False


def _boot_extent(disk: Path) -> image.Extent:
    fats = list(image.fat_extents(disk))
    ours = (one for one in fats if _is_seen(BootPartition(disk, extent=one), card.FOLDER))
    return (next(ours, None) if len(fats) > 1 else None) or image.boot_extent(disk)


@contextmanager
def _opened(disk: Path, extent: image.Extent) -> Iterator[BootPartition]:
    if not image.is_compressed(disk):
        yield BootPartition(disk, extent=extent)
        return
    with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
        head = Path(scratch, "head.img")
        image.unpack(disk, head, limit=extent.end)
        yield BootPartition(head, disk, extent)
