"""Finds an image by its name: in an archive, in Docker's or Podman's store, or in its registry."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from ctbench.applications import archive, archive_errors, images
from ctbench.applications.compose.parse import ServiceSpec
from ctbench.applications.compose.project import Project
from ctbench.applications.images import Image
from ctbench.applications.listing import full_name
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs

FOLDER = "images"

_ARCHIVE = re.compile(r".*\.(tar(\.(gz|bz2|xz|zst))?|tgz)", re.IGNORECASE)
_STORES = ("docker", "podman")
# Docker asks for no certificate there either.
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1])(:\d+)?/")


class _Absent(Exception):
    """Says why a source does not have it."""


class ImageSources:
    def __init__(
        self, project: Project, architecture: str, scratch: Path, say: Callable[[str], None]
    ) -> None:
        self._project, self._architecture, self._say = project, architecture, say
        self._scratch, self._layout = scratch, scratch / archive.LAYOUT
        self._names = (f"image{number}" for number in count())
        self._unread: list[str] = []

    def from_archive(self, file: Path, name: str) -> Image:
        self._say(f"{name}: taking it from {file}")
        return archive.take(file, self._architecture, self._layout, next(self._names), name)

    def find(self, spec: ServiceSpec) -> Image:
        name = spec.image
        if files := [file for file, own in self._archives.items() if full_name(name) in own]:
            return self._from_any(files, name)
        reasons = ["no archive beside the compose file has it", *self._unread]
        sources: list[Callable[[str], Image]] = [
            partial(self._from_store, one) for one in _STORES if programs.locate(one)
        ]
        if spec.may_pull:
            sources.append(self._from_registry)
        for source in sources:
            try:
                return source(name)
            except _Absent as absent:
                reasons.append(str(absent))
        platform = f"linux/{self._architecture}"
        cause = f"There is no image {name} for {platform}, which {spec.service.names[0]} needs"
        remedy = f"Check its name and `skopeo login`, or save it into {FOLDER}/ with `docker save`."
        if spec.is_built:
            build = f"DOCKER_DEFAULT_PLATFORM={platform} docker compose build"
            remedy = f"ctbench builds nothing. First run: {build}"
        raise self._project.error(f"{cause}: {'; '.join(reasons)}.", remedy)

    @cached_property
    def _archives(self) -> dict[Path, set[str]]:
        found = {}
        for file in self._candidates():
            try:
                found[file] = archive.names_in(file, self._scratch)
            except InputError as error:
                self._unread.append(f"{file.name} is passed over ({error.cause.rstrip('.')})")
                self._say(f"Warning: {self._unread[-1]}.")
        return found

    def _candidates(self) -> Iterator[Path]:
        for folder in filter(Path.is_dir, (self._project.folder / FOLDER, self._project.folder)):
            for path in sorted(folder.iterdir()):
                with suppress(PermissionError):  # Such as a database's own folder.
                    is_archive = path.is_file() and _ARCHIVE.fullmatch(path.name)
                    if is_archive or archive.is_layout(path):
                        yield path

    def _from_any(self, files: list[Path], name: str) -> Image:
        """They may be for different architectures."""
        found, refusals = {}, []
        for file in files:
            try:
                image = self.from_archive(file, name)
                found[image.digest] = image
            except InputError as refusal:
                refusals.append(refusal)
        if len(found) > 1:
            both = " and ".join(image.origin.name for image in found.values())
            raise self._project.error(f"{both} hold different images called {name}.", "Keep one.")
        if not found:
            raise refusals[0]
        return found.popitem()[1]

    def _from_store(self, program: str, name: str) -> Image:
        saved = self._scratch / "saved.tar"
        try:
            done = programs.run(program, "save", "--output", saved, "--", name)
            if done.returncode:
                raise _Absent(f"{program} says: {_last_message(done.stderr)}")
            self._say(f"{name}: taking it from {program}'s store")
            return archive.take(saved, self._architecture, self._layout, next(self._names))
        except InputError as error:
            raise _Absent(f"of {program}'s: {error.cause.rstrip('.')}") from None
        finally:
            saved.unlink(missing_ok=True)

    def _from_registry(self, name: str) -> Image:
        self._say(f"{name}: fetching it for {self._architecture}")
        platform = ["--override-os=linux", f"--override-arch={self._architecture}"]
        if self._architecture == "arm":
            platform.append("--override-variant=v7")
        plain = ["--src-tls-verify=false"] if _LOOPBACK.match(name) else []
        # skopeo takes a tag or a digest, and the digest decides.
        source = f"docker://{re.sub(r':[^:/@]+@', '@', name)}"
        pulled = self._scratch / "pulled"
        try:
            copy = ("copy", "--quiet", *plain, source, f"dir:{pulled.name}")
            done = programs.run("skopeo", *platform, *copy, cwd=self._scratch)
            if done.returncode:
                raise _Absent(f"skopeo says: {_last_message(done.stderr)}")
            image = images.copy(f"dir:{pulled.name}", Path(name), self._layout, next(self._names))
        finally:
            shutil.rmtree(pulled, ignore_errors=True)
        if (found := image.config.get("architecture")) != self._architecture:
            raise _Absent(f"its registry has it for {found} alone")
        return image


def _last_message(complaint: str) -> str:
    return archive_errors.last_message(complaint).rstrip(".")[-300:]
