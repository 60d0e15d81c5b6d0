"""Gives a stack's volumes, files and secrets their names and their places on a product."""

import copy
import io
import posixpath
import re
import tarfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ctbench.applications.compose.build import BuiltStack
from ctbench.applications.compose.mounts import (
    UNSAFE_IN_PATH,
    EmptyFolder,
    InlineFile,
    ProjectPath,
    Source,
    Volume,
)
from ctbench.applications.compose.volume_archive import owner_of
from ctbench.applications.packing import reproducible_tar
from ctbench.applications.ship.secrets import Secrets
from ctbench.formats.apps import stacks
from ctbench.formats.apps.services import Mount, Service
from ctbench.formats.engines.native.deployment import StackPaths

_ROOT = (0, 0)
_DECLARED = "the compose file names it under secrets"


class LeftOut(NamedTuple):
    """A secret, which the user puts on each device."""

    name: str
    file: Path  # On the device.
    reason: str
    is_variable: bool = False


class _Place(NamedTuple):
    """A top entry of the stack's archive of files."""

    path: Path  # On the device.
    secrets: dict[PurePosixPath, Path]  # By their paths below it, their files on the device.


class Contents:
    def __init__(self, built: BuiltStack, layout: StackPaths, secrets: Secrets, data: Path) -> None:
        """Writes into `data`, which becomes the layout's folder of that name."""
        self._built, self._layout, self._secrets, self._data = built, layout, secrets, data
        self._places: dict[str, _Place] = {}
        self._taken: set[Path] = set()
        self.left_out: list[LeftOut] = []
        self.files: set[Path] = set()  # The mounts' sources that are no folders.
        self.device_folders: dict[str, tuple[int, int]] = {}  # The owners of those to be made.
        self.copied_once: list[str] = []  # The project's paths that a service may write to.
        with tarfile.open(built.files[stacks.FILES]) as self._tar:
            self._members = {PurePosixPath(one.name): one for one in self._tar}
            self.services = [self._placed(service) for service in built.stack.services]

    def _placed(self, service: Service) -> Service:
        self._secrets.require_none_in_commands(service)
        sources = {one.target: one.source for one in self._built.mounts[service.name]}
        mounts, host_mounts = list[Mount](), list(service.host_mounts)
        for mount in service.mounts:
            source = sources[mount.target]
            if not isinstance(source, EmptyFolder):
                mounts += self._mounts(service, mount, source)
                continue
            # It stood for a path of the device's, which other programs may share.
            host_mounts.append(mount._replace(source=str(source.path)))
            if self._members[PurePosixPath(mount.source)].isdir():
                self._add_device_folder(str(source.path), service, mount)
        in_memory = (one for one in service.tmpfs_volumes if one[0] in self._places)
        return service._replace(
            environment=tuple(self._variable(service, one) for one in service.environment),
            mounts=tuple(mounts),
            host_mounts=tuple(host_mounts),
            tmpfs_volumes=tuple((str(self._places[top].path), how) for top, how in in_memory),
        )

    def _add_device_folder(self, path: str, service: Service, mount: Mount) -> None:
        """Root can write to it in any case, so it goes to the first other user who would."""
        if self.device_folders.setdefault(path, _ROOT) == _ROOT and not mount.read_only:
            self.device_folders[path] = owner_of(service)

    def _variable(self, service: Service, variable: str) -> str:
        """A secret's name alone."""
        name, _, value = variable.partition("=")
        if not (reason := self._secrets.of_variable(service, name, value)):
            return variable
        self.left_out.append(LeftOut(name, self._layout.variables_of(service), reason, True))
        return name

    def _mounts(self, service: Service, mount: Mount, source: Source) -> Iterable[Mount]:
        """The mount itself, and one over it for each secret in it."""
        inside = PurePosixPath(mount.source)
        top, below = inside.parts[0], PurePosixPath(*inside.parts[1:])
        if top not in self._places:
            self._places[top] = self._add(top, below, service, mount, source)
        place = self._places[top]
        if below not in place.secrets:
            yield mount._replace(source=str(place.path / below))
            if inside in self._members and not self._members[inside].isdir():
                self.files.add(place.path / below)
        for path, file in place.secrets.items():
            if path.is_relative_to(below):
                target = str(PurePosixPath(mount.target, path.relative_to(below)))
                if UNSAFE_IN_PATH.search(target):
                    raise self._built.project.error(
                        f"{target!r} is a secret, and not every engine can be told its name.",
                        "Rename it, with no space, quote, comma, colon or %.",
                    )
                yield Mount(str(file), target, mount.read_only)

    def _add(
        self, top: str, below: PurePosixPath, service: Service, mount: Mount, source: Source
    ) -> _Place:
        members = {
            path.relative_to(top): member
            for path, member in self._members.items()
            if path.parts[:1] == (top,)
        }
        if isinstance(source, Volume):
            return _Place(self._add_volume(source.name, members, {}), {})
        folder = self._built.project.folder
        if isinstance(source, ProjectPath):
            origin = source.path.parents[len(below.parts) - 1] if below.parts else source.path
        else:
            origin = folder / posixpath.basename(mount.target)
        secrets = {}
        for path, member in members.items():
            if isinstance(source, InlineFile) and source.is_secret:
                reason = _DECLARED
            else:
                reason = (
                    self._secrets.of_file(origin / path, self._read(member))
                    if member.isreg()
                    else ""
                )
            if reason:
                secrets[path] = self._free(self._layout.secrets, (origin / path).name)
                self.files.add(secrets[path])
                name = str((origin / path).relative_to(folder))
                self.left_out.append(LeftOut(name, secrets[path], reason))
        if PurePosixPath() in secrets:
            return _Place(secrets[PurePosixPath()], secrets)
        name = "project" if origin == folder else origin.name
        if self._is_written(top) or not any(member.isreg() for member in members.values()):
            self.copied_once.append(str(origin.relative_to(folder)))
            return _Place(self._add_volume(name, members, secrets), secrets)
        return _Place(self._add_files(name, members, secrets), secrets)

    def _is_written(self, top: str) -> bool:
        every = (mount for service in self._built.stack.services for mount in service.mounts)
        return any(not one.read_only for one in every if one.source.partition("/")[0] == top)

    def _add_volume(
        self,
        name: str,
        members: dict[PurePosixPath, tarfile.TarInfo],
        secrets: Iterable[PurePosixPath],
    ) -> Path:
        """An archive, because a package cannot hold files of owners that the device lacks."""
        path = self._free(self._layout.state / "volumes", name)
        archive = self._data / "volumes" / f"{path.name}.tar.gz"
        archive.parent.mkdir(parents=True, exist_ok=True)
        with reproducible_tar(archive) as tar:
            for below, original in members.items():
                content = b"" if below in secrets else self._read(original)
                member = copy.copy(original)
                member.name, member.size = str(path.name / below), len(content)
                tar.addfile(member, io.BytesIO(content))
        return path

    def _add_files(
        self,
        name: str,
        members: dict[PurePosixPath, tarfile.TarInfo],
        secrets: Iterable[PurePosixPath],
    ) -> Path:
        """A secret leaves an empty file, on which it is mounted."""
        path = self._free(self._layout.data / "project", name)
        for below, member in members.items():
            file = self._data / path.relative_to(self._layout.data) / below
            file.parent.mkdir(parents=True, exist_ok=True)
            if member.isdir():
                file.mkdir(exist_ok=True)
            elif member.issym():
                file.symlink_to(member.linkname)
            else:
                file.write_bytes(b"" if below in secrets else self._read(member))
                file.chmod(0o755 if member.mode & 0o100 else 0o644)
        return path

    def _read(self, member: tarfile.TarInfo) -> bytes:
        file = self._tar.extractfile(member) if member.isreg() else None
        return file.read() if file else b""

    def _free(self, folder: Path, wanted: str) -> Path:
        """A name that every engine can be told, and that nothing else has."""
        plain = re.sub(r"[^\w.-]+", "-", wanted, flags=re.ASCII).strip(".-")[:60] or "data"
        variables = {self._layout.variables_of(one) for one in self._built.stack.services}
        path, number = folder / plain, 1
        while path in self._taken or path in variables:
            number += 1
            path = folder / f"{number}-{plain}"
        self._taken.add(path)
        return path
