"""For engines that have no way to update: a whole compressed root, or rsync.

The steps are those of a careful script: fetch beside the old root, sync, and rename.
"""

import os
import shutil
import sys
import tarfile
from pathlib import Path

from ctbench.agent.engines._daemonless import Daemonless
from ctbench.agent.updates import server
from ctbench.agent.updates.method import Means
from ctbench.agent.updates.releases import LEVEL, Release
from ctbench.formats.suites.update import RSYNC, RSYNC_MODULE

_ROOTS = server.SERVED / "roots"
# What rsync updates where the store has no plain copy: other owners, or archives.
_MIRRORS = server.WORK / "mirrors"
_NEEDING_A_MIRROR = ("incus", "lxc-unprivileged")
_DOWNLOAD = "import sys, urllib.request as r; r.install_opener(r.build_opener(r.ProxyHandler({})));"
_DOWNLOAD += "r.urlretrieve(*sys.argv[1:])"


class Roots(Means):
    @property
    def program(self) -> str:
        return "rsync" if self.way == "delta" else ""

    def publish(self, release: Release, base: Release | None = None) -> None:
        for image in release.images:
            root = _ROOTS / release.name / image
            if not root.exists():
                release.unpack(self.commands, image, root)
            if self.way == "plain":
                with tarfile.open(
                    f"{root}.tar.gz", "w:gz", compresslevel=LEVEL, format=tarfile.GNU_FORMAT
                ) as tar:
                    tar.add(root, ".", filter=_by_number)

    def fetch(self, release: Release) -> None:
        for image in release.images:
            place = (_ROOTS / release.name / image).relative_to(server.SERVED)
            if self.way == "plain":
                archive = server.WORK / "download.tar.gz"
                url = f"http://{server.HOST}/{place}.tar.gz"
                self.run(sys.executable, "-c", _DOWNLOAD, url, archive)
                self._take_in(archive, image)
            elif self.engine.name in _NEEDING_A_MIRROR:
                _MIRRORS.mkdir(exist_ok=True)
                self._rsync(place, _MIRRORS / image)
                self.run("tar", "-cf", server.WORK / "mirror.tar", "-C", _MIRRORS / image, ".")
                self._take_in(server.WORK / "mirror.tar", image)
            elif root := self._root(image):
                root.parent.mkdir(parents=True, exist_ok=True)
                self._rsync(place, _beside(root, "next"), *[f"--link-dest={root}"] * root.exists())
        os.sync()

    def switch(self, release: Release) -> None:
        for root in filter(None, map(self._root, release.images)):
            shutil.rmtree(_beside(root, "last"), ignore_errors=True)
            if root.exists():
                root.rename(_beside(root, "last"))
            _beside(root, "next").rename(root)

    def tidy(self, release: Release) -> None:
        for root in filter(None, map(self._root, release.images)):
            self.run("rm", "-rf", _beside(root, "last"))

    def forget(self, release: Release, kept: Release | None = None) -> None:
        for image in release.images.keys() - (kept.images if kept else ()):
            shutil.rmtree(_MIRRORS / image, ignore_errors=True)
            if root := self._root(image):
                shutil.rmtree(root, ignore_errors=True)
            else:
                self.run("incus", "image", "delete", f"ctbench-{image}")

    def withdraw(self, release: Release) -> None:
        shutil.rmtree(_ROOTS / release.name)

    def _root(self, image: str) -> Path | None:
        return self.engine.root(image) if isinstance(self.engine, Daemonless) else None

    def _take_in(self, archive: Path, image: str) -> None:
        root = self._root(image)
        self.engine.take_in(archive, _beside(root, "next").name if root else image)
        archive.unlink()

    def _rsync(self, place: Path, folder: Path, *options: str) -> None:
        source = "rsync://{}:{}/{}/{}/".format(*RSYNC, RSYNC_MODULE, place)
        self.run("rsync", "-aHz", "--numeric-ids", "--delete", *options, source, folder)


def _beside(root: Path, which: str) -> Path:
    return root.with_name(f"{root.name}.{which}")


def _by_number(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """The device's names for users are not the image's."""
    member.uname = member.gname = ""
    return member


MEANS = Roots
