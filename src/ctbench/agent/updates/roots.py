"""For engines that have no way to update: a whole compressed root, or rsync.

The steps are those of a careful script: fetch beside the old root, sync, and rename.
"""

import os
import shutil
import sys
import tarfile
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ctbench.agent.commands import Commands
from ctbench.agent.engines._daemonless import Daemonless
from ctbench.agent.failures import StepFailed
from ctbench.agent.updates import server
from ctbench.agent.updates.method import UpdateMethod
from ctbench.agent.updates.releases import LEVEL, Release
from ctbench.formats.engines import UpdateKind
from ctbench.formats.suites.update import RSYNC, RSYNC_MODULE

if TYPE_CHECKING:
    from ctbench.agent.engines.incus import Incus

_ROOTS = server.SERVED / "roots"
# What rsync updates where the store has no plain copy: other owners, or archives.
_MIRRORS = server.WORK / "mirrors"
_DOWNLOAD = "import sys, urllib.request as r; r.install_opener(r.build_opener(r.ProxyHandler({})));"
_DOWNLOAD += "r.urlretrieve(*sys.argv[1:])"


class _Roots(UpdateMethod):
    def __init__(self, commands: Commands, kind: UpdateKind) -> None:
        super().__init__(commands, kind)
        self.program = "rsync" if kind == "delta" else ""

    def publish(self, release: Release, base: Release | None = None) -> None:
        for image in release.images:
            root = _ROOTS / release.name / image
            if not root.exists():
                release.unpack(self.commands, image, root)
            if self.kind == "plain":
                with tarfile.open(
                    f"{root}.tar.gz", "w:gz", compresslevel=LEVEL, format=tarfile.GNU_FORMAT
                ) as tar:
                    tar.add(root, ".", filter=_by_number)

    def fetch(self, release: Release) -> None:
        for image in release.images:
            place = (_ROOTS / release.name / image).relative_to(server.SERVED)
            if self.kind == "plain":
                archive = server.WORK / "download.tar.gz"
                url = f"http://{server.HOST}/{place}.tar.gz"
                with _temporary(archive):
                    self.run(sys.executable, "-c", _DOWNLOAD, url, archive)
                    self._take_in(archive, image)
            else:
                self._fetch_delta(place, image)
        os.sync()

    def forget(self, release: Release, kept: Release | None = None) -> None:
        for image in release.images.keys() - (kept.images if kept else ()):
            shutil.rmtree(_MIRRORS / image, ignore_errors=True)
            self._remove(image)

    def withdraw(self, release: Release) -> None:
        shutil.rmtree(_ROOTS / release.name)

    @abstractmethod
    def _take_in(self, archive: Path, image: str) -> None: ...

    @abstractmethod
    def _remove(self, image: str) -> None: ...

    def _fetch_delta(self, place: Path, image: str) -> None:
        archive = server.WORK / "mirror.tar"
        _MIRRORS.mkdir(exist_ok=True)
        self._rsync(place, _MIRRORS / image)
        with _temporary(archive):
            self.run("tar", "-cf", archive, "-C", _MIRRORS / image, ".")
            self._take_in(archive, image)

    def _rsync(self, place: Path, folder: Path, *options: str) -> None:
        source = "rsync://{}:{}/{}/{}/".format(*RSYNC, RSYNC_MODULE, place)
        # By checksum: in a reproducible build, a changed file can keep its size and its time.
        self.run("rsync", "-aHzc", "--numeric-ids", "--delete", *options, source, folder)


class IncusImages(_Roots):
    """An instance is made from an alias, which one request moves to another image."""

    def __init__(self, engine: "Incus", kind: UpdateKind) -> None:
        super().__init__(engine.commands, kind)
        self._engine = engine
        self._last: dict[str, str] = {}  # Each image's fingerprint before the last switch.

    def switch(self, release: Release) -> None:
        self._last = self._engine.fingerprints()
        for image in release.images:
            self._engine.unname(f"{image}.next")
            self._engine.name_image(image, self._last[f"{image}.next"], image in self._last)

    def tidy(self, release: Release) -> None:
        self._engine.remove_unnamed()

    def roll_back(self, old: Release, new: Release) -> None:
        for image in new.images.keys() & old.images.keys():
            self._engine.name_image(image, self._last[image], is_taken=True)

    def forget(self, release: Release, kept: Release | None = None) -> None:
        super().forget(release, kept)
        self._engine.remove_unnamed()

    def _take_in(self, archive: Path, image: str) -> None:
        self._engine.take_in(archive, f"{image}.next")

    def _remove(self, image: str) -> None:
        self._engine.unname(image)


class RootFolders(_Roots):
    def __init__(self, engine: Daemonless, kind: UpdateKind, needs_mirror: bool = False) -> None:
        super().__init__(engine.commands, kind)
        self._engine, self._needs_mirror = engine, needs_mirror

    def switch(self, release: Release) -> None:
        for root in map(self._engine.root, release.images):
            shutil.rmtree(_beside(root, "last"), ignore_errors=True)
            if root.exists():
                root.rename(_beside(root, "last"))
            _beside(root, "next").rename(root)

    def tidy(self, release: Release) -> None:
        for root in map(self._engine.root, release.images):
            self.run("rm", "-rf", _beside(root, "last"))

    def roll_back(self, old: Release, new: Release) -> None:
        for root in map(self._engine.root, new.images.keys() & old.images.keys()):
            root.rename(_beside(root, "next"))
            _beside(root, "last").rename(root)

    def forget(self, release: Release, kept: Release | None = None) -> None:
        super().forget(release, kept)
        for image in release.images:  # What a rollback has set aside.
            self._remove(f"{image}.next")

    def _take_in(self, archive: Path, image: str) -> None:
        try:
            self._engine.take_in(archive, f"{image}.next")
        except (StepFailed, OSError):  # Half a root is of no use to the next try.
            self._remove(f"{image}.next")
            raise

    def _remove(self, image: str) -> None:
        shutil.rmtree(self._engine.root(image), ignore_errors=True)

    def _fetch_delta(self, place: Path, image: str) -> None:
        if self._needs_mirror:
            super()._fetch_delta(place, image)
            return
        root = self._engine.root(image)
        root.parent.mkdir(parents=True, exist_ok=True)
        unchanged = [f"--link-dest={root}"] if root.exists() else []
        self._rsync(place, _beside(root, "next"), *unchanged)


@contextmanager
def _temporary(file: Path) -> Iterator[None]:
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def _beside(root: Path, which: str) -> Path:
    return root.with_name(f"{root.name}.{which}")


def _by_number(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """The device's names for users are not the image's."""
    member.uname = member.gname = ""
    return member
