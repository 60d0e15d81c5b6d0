"""Finds an image by its name: in an archive, in Docker's or Podman's store, or in its registry."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from ctbench.applications import archive, images, platforms
from ctbench.applications.compose import registry
from ctbench.applications.compose.parse import ServiceSpec
from ctbench.applications.compose.project import Project
from ctbench.applications.compose.registry import ImageAbsent
from ctbench.applications.images import Image
from ctbench.applications.listing import full_name
from ctbench.applications.platforms import Platform
from ctbench.formats.errors import InputError
from ctbench.hostutil import invoking_user

FOLDER = "images"

_ARCHIVE = re.compile(r".*\.(tar(\.(gz|bz2|xz|zst))?|tgz)", re.IGNORECASE)
_STORES = ("docker", "podman")


class ImageSources:
    def __init__(self, project: Project, scratch: Path, say: Callable[[str], None]) -> None:
        self._project, self._say = project, say
        self._scratch, self._layout = scratch, scratch / archive.LAYOUT
        self._names = (f"image{number}" for number in count())
        self._unread: list[str] = []

    def find(self, spec: ServiceSpec, architecture: str, file: Path | None = None) -> Image:
        """For a processor of this architecture. `file` is an archive that the plan names for it."""
        wanted = self._platforms(spec, architecture)
        if file:
            return self._from_archive(file, spec.images[0], wanted)
        for name in spec.images:
            if files := [file for file, own in self.archives.items() if full_name(name) in own]:
                return self._from_any(files, name, wanted)
        reasons = ["no archive beside the compose file has it", *self._unread]
        sources = [partial(self._from_store, *one) for one in self._in_stores(spec)]
        if spec.may_pull:
            sources.append(partial(self._from_registry, spec.images[0]))
        for source in sources:
            try:
                return source(wanted)
            except ImageAbsent as absent:
                reasons.append(str(absent))
        names, user = " or ".join(spec.images), spec.service.names[0]
        cause = f"There is no image {names} for {wanted[0]}, which {user} needs"
        remedy = f"Check its name and `skopeo login`, or save it into {FOLDER}/ with `docker save`."
        if spec.build_command:
            command = spec.build_command.format(platform=wanted[0])
            remedy = f"ctbench builds nothing. First run: {command}"
        raise self._project.error(f"{cause}: {'; '.join(dict.fromkeys(reasons))}.", remedy)

    def available(self, spec: ServiceSpec, file: Path | None) -> set[Platform]:
        """The platforms for which `find` would get it. Nothing is downloaded."""
        if spec.platform:
            return {platforms.parse(spec.platform)}
        if file:
            return set().union(*archive.contents(file, self._scratch).values())
        for name in map(full_name, spec.images):
            if held := [own[name] for own in self.archives.values() if name in own]:
                return set().union(*held)
        found: set[Platform] = set()
        for program, name in self._in_stores(spec):
            ask = ("image", "inspect", "--format={{.Architecture}}", "--", name)
            found |= {*map(platforms.parse, invoking_user.run(program, *ask).stdout.split())}
        with suppress(ImageAbsent):
            found |= registry.manifests(spec.images[0]).keys() if spec.may_pull else set()
        return found

    @cached_property
    def archives(self) -> dict[Path, dict[str, set[Platform]]]:
        """Those of the project, with the images that each holds."""
        found = {}
        for file in self._candidates():
            try:
                found[file] = archive.contents(file, self._scratch)
            except InputError as error:
                self._unread.append(f"{file.name} is passed over ({error.cause.rstrip('.')})")
                self._say(f"Warning: {self._unread[-1]}.")
        return found

    def _platforms(self, spec: ServiceSpec, architecture: str) -> list[Platform]:
        runnable = platforms.runnable_on(architecture)
        if not spec.platform:
            return runnable
        named = platforms.parse(spec.platform)
        if Platform(named.architecture) not in runnable:
            raise self._project.error(
                f"{spec.service.names[0]} has platform: {spec.platform}, "
                f"which a processor for {architecture} cannot run.",
                "Change that key, or choose another processor with --architecture.",
            )
        return [named]

    def _in_stores(self, spec: ServiceSpec) -> list[tuple[str, str]]:
        """Each program that may hold it, with a name that it may have there."""
        installed = filter(invoking_user.locate, _STORES)
        return [(program, name) for program in installed for name in spec.images]

    def _candidates(self) -> Iterator[Path]:
        for folder in filter(Path.is_dir, (self._project.folder / FOLDER, self._project.folder)):
            for path in sorted(folder.iterdir()):
                with suppress(PermissionError):  # Such as a database's own folder.
                    is_archive = path.is_file() and _ARCHIVE.fullmatch(path.name)
                    if is_archive or archive.is_layout(path):
                        yield path

    def _from_archive(self, file: Path, name: str, wanted: list[Platform]) -> Image:
        self._say(f"{name}: taking it from {file}")
        return replace(archive.take(file, wanted, self._layout, next(self._names), name), tag=name)

    def _from_any(self, files: list[Path], name: str, wanted: list[Platform]) -> Image:
        """They may be for different platforms."""
        held = {file: self.archives[file][full_name(name)] for file in files}
        offered = set().union(*held.values())
        if platform := next((one for one in wanted if any(map(one.accepts, offered))), None):
            best = min(filter(platform.accepts, offered), key=platform.rank)
            files = [file for file in files if best in held[file]]
        taken = (self._from_archive(file, name, wanted) for file in files)
        found = {image.digest: image for image in taken}
        if len(found) > 1:
            both = " and ".join(image.origin.name for image in found.values())
            raise self._project.error(f"{both} hold different images called {name}.", "Keep one.")
        return found.popitem()[1]

    def _from_store(self, program: str, name: str, wanted: list[Platform]) -> Image:
        with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
            invoking_user.hand_over(Path(scratch))
            saved = Path(scratch, "saved.tar")
            done = invoking_user.run(program, "save", "--output", saved, "--", name)
            if done.returncode:
                raise ImageAbsent(f"{program} says: {registry.complaint(done.stderr)}")
            self._say(f"{name}: taking it from {program}'s store")
            try:
                return replace(
                    archive.take(saved, wanted, self._layout, next(self._names)), tag=name
                )
            except InputError as error:
                raise ImageAbsent(f"of {program}'s: {error.cause.rstrip('.')}") from None

    def _from_registry(self, name: str, wanted: list[Platform]) -> Image:
        self._say(f"{name}: fetching it for {wanted[0]}")
        pulled = registry.pull(name, wanted)
        try:
            image = images.copy(f"dir:{pulled}", Path(name), self._layout, next(self._names))
        except InputError:
            shutil.rmtree(pulled, ignore_errors=True)  # Or a damaged copy would stay for good.
            raise
        return replace(image, tag=name)
