"""What a service has mounted: volumes, files of the project, host paths, secrets and tmpfs."""

import posixpath
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ctbench.applications.compose import balena, host_paths
from ctbench.applications.compose.host_paths import PathKind
from ctbench.applications.compose.keys import take
from ctbench.applications.compose.project import Project
from ctbench.applications.listing import Document
from ctbench.formats.apps.services import Mount

# No engine's options can hold these in a path.
UNSAFE_IN_PATH = re.compile(r"""[\s:,"'\\%\x00-\x1f]""")


class Volume(NamedTuple):
    name: str
    is_filled: bool = True  # From the image.
    tmpfs: str | None = None  # Its mount options, if it is a tmpfs.
    subpath: str = ""


class ProjectPath(NamedTuple):
    path: Path
    is_secret: bool = False


class EmptyFolder(NamedTuple):
    """It stands for a path of the device."""

    path: PurePosixPath
    is_tmpfs: bool


class InlineFile(NamedTuple):
    text: str
    is_secret: bool
    mode: int
    owner: tuple[int, int]


class DevicePath(NamedTuple):
    path: str


class EngineSocket(NamedTuple):
    pass


Source = Volume | ProjectPath | EmptyFolder | InlineFile | DevicePath | EngineSocket


class MountSpec(NamedTuple):
    source: Source
    target: str
    read_only: bool = False


class MountParser:
    """Takes a service's keys about mounts. What cannot be kept is added to `lost`."""

    def __init__(self, project: Project, name: str, keys: Document, lost: list[str]) -> None:
        self._project, self._name, self._lost = project, name, lost
        self.mounts: list[MountSpec] = []
        self._tmpfs = dict(line.partition(":")[::2] for line in take(keys, "tmpfs", []))
        for feature in balena.features(keys):
            self._add_feature(feature)
        for one in keys.get("volumes", ()):
            with project.obstacles.collecting():
                self._add_volume(one)
        for kind, folder in (("secrets", "/run/secrets"), ("configs", "/")):
            for one in keys.get(kind, ()):
                with project.obstacles.collecting():
                    self.mounts.append(self._secret_or_config(one, kind, folder))

    def tmpfs(self) -> tuple[tuple[str, str], ...]:
        """Each place, with its options."""
        return tuple((self._plain(place), open_to_all(how)) for place, how in self._tmpfs.items())

    def _plain(self, path: str) -> str:
        return plain_path(self._project, self._name, path)

    def _add_feature(self, feature: str) -> None:
        if feature == balena.SOCKET_FEATURE:
            self.mounts.append(MountSpec(EngineSocket(), balena.SOCKET))
        elif feature in balena.FEATURE_MOUNTS:
            self.mounts += map(_of_device, balena.FEATURE_MOUNTS[feature])
        else:
            self._lost.append(f"runs without balena's {feature}: ctbench does not yet provide it")

    def _add_volume(self, keys: Document) -> None:
        kind, source = take(keys, "type"), take(keys, "source", "")
        target, read_only = self._plain(take(keys, "target", "")), take(keys, "read_only", False)
        if kind == "bind":
            take(keys, "bind.create_host_path")
            self.mounts.append(self._bind(source, target, read_only))
        elif kind == "volume":
            self.mounts.append(self._volume(source, keys, target, read_only))
        elif kind == "tmpfs":
            size, mode = take(keys, "tmpfs.size"), take(keys, "tmpfs.mode")
            options = (size and f"size={size}", mode and f"mode={mode:o}", read_only and "ro")
            self._tmpfs[target] = ",".join(filter(None, options))
        else:
            cause = f"{self._name} has a mount of the type {kind}, which ctbench does not yet make."
            raise self._project.error(cause, "Use a volume, a bind mount or a tmpfs.")

    def _bind(self, source: str, target: str, read_only: bool) -> MountSpec:
        local, path = self._project.folder / source, host_paths.normalized(source)
        kind = host_paths.kind_of(path)
        is_data = kind in (PathKind.TMPFS, PathKind.FLASH)
        # The project itself may lie in /etc, or in /dev.
        is_like_project = kind == host_paths.kind_of(self._project.folder.as_posix())
        if self._project.holds(local) and (is_data or is_like_project):
            return MountSpec(ProjectPath(local.resolve()), target, read_only)
        if is_data:
            # Of a project below /tmp, ../data is no path that the device has in memory.
            parent = self._project.folder.parent
            is_nearby = len(parent.parts) > 2 and local.is_relative_to(parent)
            is_tmpfs = kind == PathKind.TMPFS and not is_nearby
            return MountSpec(EmptyFolder(PurePosixPath(path), is_tmpfs), target, read_only)
        if kind == PathKind.ENGINE_SOCKET:
            return MountSpec(EngineSocket(), target)
        return _of_device(Mount(path, target, read_only or kind == PathKind.DEVICE_READ_ONLY))

    def _volume(self, name: str, keys: Document, target: str, read_only: bool) -> MountSpec:
        declared = self._project.model.get("volumes", {}).get(name) or {}
        options = declared.get("driver_opts") or {}
        is_local = declared.get("driver", "local") == "local"
        subpath = posixpath.normpath(f"/{take(keys, 'volume.subpath', '')}").lstrip("/")
        volume = Volume(name or f"{self._name}:{target}", not take(keys, "volume.nocopy"))
        volume = volume._replace(subpath=subpath)
        if is_local and options.get("type") == "tmpfs":
            return MountSpec(volume._replace(tmpfs=options.get("o", "")), target, read_only)
        if is_local and "bind" in options.get("o", "") and options.get("device"):
            bound = self._bind(posixpath.join(options["device"], subpath), target, read_only)
            # Unlike a bind mount, an empty volume is filled from the image.
            if not isinstance(bound.source, EmptyFolder):
                return bound
        elif declared.get("external"):
            self._lost.append(f"gets a new volume {name}, not the external one")
        elif options or not is_local:
            self._lost.append(f"gets a plain folder for the volume {name}, without its driver")
        return MountSpec(volume, target, read_only)

    def _secret_or_config(self, keys: Document, kind: str, folder: str) -> MountSpec:
        project, source = self._project, take(keys, "source")
        declared, is_secret = project.model[kind][source], kind == "secrets"
        target = self._plain(posixpath.join(folder, take(keys, "target") or source))
        # Compose heeds these three only where it writes the file itself.
        owner = int(take(keys, "uid", 0)), int(take(keys, "gid", 0))
        mode = take(keys, "mode", 0o444)
        if file := declared.get("file"):
            path = project.folder / file
            if not project.holds(path):
                cause = f"{file}, for {source} in {kind}, lies outside the project and is not read."
                raise project.error(cause, "Put a copy beside the compose file, and name that.")
            if not path.exists():
                raise project.error(
                    f"There is no file {file}, for {source} in {kind}.", "Create it."
                )
            project.also_read.append(path)
            return MountSpec(ProjectPath(path.resolve(), is_secret), target, read_only=True)
        text, variable = declared.get("content"), declared.get("environment")
        if variable and (text := project.variable(variable)) is None:
            cause = f"The variable {variable} is not set, which {source} in {kind} is to hold."
            raise project.error(cause, "Set it in .env, or export it.")
        if text is None:
            cause = f"{source} in {kind} is external, and so has no content."
            raise project.error(cause, "Give it a file beside the compose file.")
        mode = int(mode, 8) if isinstance(mode, str) else mode
        return MountSpec(InlineFile(text, is_secret, mode, owner), target, read_only=True)


def plain_path(project: Project, name: str, path: str) -> str:
    plain = posixpath.normpath(f"/{path.lstrip('/')}")
    if plain == "/" or UNSAFE_IN_PATH.search(plain):
        cause = f"{name} mounts something at {path!r}, which not every engine can be told."
        project.refuse(cause, "Use a path below /, with no space, quote, comma, colon or %.")
    return plain


def open_to_all(options: str) -> str:
    """As Docker's tmpfs is; systemd's would be root's alone."""
    return options if "mode=" in options else f"{options},mode=1777".lstrip(",")


def _of_device(mount: Mount) -> MountSpec:
    return MountSpec(DevicePath(mount.source), mount.target, mount.read_only)
