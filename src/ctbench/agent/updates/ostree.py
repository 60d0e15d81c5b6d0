"""Flatpak's pull from an OSTree repository: file by file, or as one static delta."""

import shutil
from functools import cached_property
from pathlib import Path

from ctbench.agent.engines.flatpak import Flatpak, ids, make_repository
from ctbench.agent.updates import server
from ctbench.agent.updates.method import UpdateMethod
from ctbench.agent.updates.releases import LEVEL, Release
from ctbench.formats.engines import UpdateKind

_REMOTE = "ctbench-updates"
_REPOSITORY = server.SERVED / "ostree"
_COMMITS = server.WORK / "commits"
_QUIETLY = ("--system", "--noninteractive")


class Ostree(UpdateMethod):
    keeps_times = False

    def __init__(self, engine: Flatpak, kind: UpdateKind) -> None:
        super().__init__(engine.commands, kind)
        self._engine = engine

    def vacate(self) -> bool:
        if ours := [name for name in self._installed() if name.startswith("org.ctbench.")]:
            self.run("flatpak", "uninstall", *_QUIETLY, *ours)
        return bool(ours)

    def publish(self, release: Release, base: Release | None = None) -> None:
        if not _REPOSITORY.exists():
            make_repository(_REPOSITORY, LEVEL)
        for image in release.images:
            if not _commit(release, image).exists():
                with release.bundled(image) as (archive, layers):
                    self._engine.export(archive, image, layers, _REPOSITORY)
                _commit(release, image).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self._head(image), _commit(release, image))
            if self.kind == "delta" and base and image in base.images:
                first, last = _id(base, image), _id(release, image)
                # Its usual option would also make a delta from nothing, which no update uses.
                ends = {"from": first, "to": last, "ref": self._reference(image)}
                options = (f"--generate-static-delta-{key}={value}" for key, value in ends.items())
                self.run("flatpak", "build-update-repo", *options, _REPOSITORY)

    def offer(self, release: Release) -> None:
        for image in release.images:
            shutil.copy(_commit(release, image), self._head(image))
        self.run("flatpak", "build-update-repo", "--no-update-appstream", _REPOSITORY)
        url = f"http://{server.HOST}/{_REPOSITORY.name}"
        self.run(
            "flatpak", "remote-add", "--system", "--no-gpg-verify", "--if-not-exists", _REMOTE, url
        )

    def fetch(self, release: Release) -> None:
        """It deploys too; a running instance keeps the files that it has."""
        wanted = [name for image in release.images for name in reversed(ids(image))]
        self.run("flatpak", "install", "--or-update", *self._options, _REMOTE, *wanted)

    def go_back(self, old: Release, new: Release) -> None:
        self.offer(old)
        self._deploy(old)
        self.forget(new, old)

    def roll_back(self, old: Release, new: Release) -> None:
        self._deploy(old, "--no-pull")
        for image in old.images:  # It may also do nothing, and report no fault.
            if self.run("flatpak", "info", "--show-commit", ids(image)[1]) != _id(old, image):
                super().roll_back(old, new)

    def _deploy(self, release: Release, *options: str) -> None:
        for image in release.images:  # Only by its name will it take an older commit.
            commit = f"--commit={_id(release, image)}"
            self.run("flatpak", "update", *self._options, *options, commit, ids(image)[1])

    def forget(self, release: Release, kept: Release | None = None) -> None:
        images = release.images.keys() - (kept.images if kept else ())
        if names := {name for image in images for name in ids(image)} & self._installed():
            self.run("flatpak", "uninstall", *_QUIETLY, *sorted(names))
        if not kept:
            self.run("flatpak", "remote-delete", "--system", "--force", _REMOTE)

    @property
    def _options(self) -> list[str]:
        return [*_QUIETLY, "--no-static-deltas"] if self.kind == "plain" else [*_QUIETLY]

    def _installed(self) -> set[str]:
        return set(self.run("flatpak", "list", "--system", "--columns=application").split())

    @cached_property
    def _architecture(self) -> str:
        return self.run("flatpak", "--default-arch")

    def _reference(self, image: str) -> str:
        return f"runtime/{ids(image)[1]}/{self._architecture}/master"

    def _head(self, image: str) -> Path:
        return _REPOSITORY / "refs/heads" / self._reference(image)


def _id(release: Release, image: str) -> str:
    return _commit(release, image).read_text().strip()


def _commit(release: Release, image: str) -> Path:
    return _COMMITS / release.name / image
