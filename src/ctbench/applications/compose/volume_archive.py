"""Packs what volumes and bind mounts hold at each start, in the same bytes for any user."""

import copy
import io
import os
import re
import stat
import tarfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path, PurePath, PurePosixPath
from typing import TypeVar

from ctbench.applications.compose.mounts import (
    UNSAFE_IN_PATH,
    DevicePath,
    EmptyFolder,
    EngineSocket,
    InlineFile,
    MountSpec,
    ProjectPath,
    Source,
    Volume,
    open_to_all,
)
from ctbench.applications.compose.project import Project
from ctbench.applications.compose.project_files import ProjectFiles
from ctbench.applications.packing import tar_member
from ctbench.applications.rootfs import RootFilesystem
from ctbench.formats.apps.services import Mount, Service

_P = TypeVar("_P", bound=PurePath)

_LONGEST_SECRET = 1 << 16
_FILE_NAME = re.compile(r".+\.(cfg|conf|crt|db|env|ini|js|json|key|log|pem|toml|txt|xml|ya?ml)")


class VolumeArchive:
    def __init__(
        self, project: Project, sources: list[Source], own: Collection[Path], tar: tarfile.TarFile
    ) -> None:
        """`sources` are all that any service mounts. `own` are ctbench's archives and plan."""
        self._project, self._tar = project, tar
        self._bound = {one.path for one in sources if isinstance(one, ProjectPath)}
        self._empty = {one for one in sources if isinstance(one, EmptyFolder)}
        self._project_files = ProjectFiles(project, self._bound, own)
        self._places: dict[object, str] = {}
        self._tmpfs: dict[str, str] = {}  # By the place, its mount options.
        self._filled: set[str] = set()
        self._made: set[PurePosixPath] = set()
        self._absent: list[Path] = []
        self.secrets: list[str] = []

    def mounted(self, service: Service, specs: list[MountSpec], root: RootFilesystem) -> Service:
        """Call it in the order of starting: the first service fills a volume, and owns a file."""
        mounts, host_mounts, sockets = [], [], []
        for source, target, read_only in specs:
            if isinstance(source, DevicePath):
                host_mounts.append(Mount(source.path, target, read_only))
            elif isinstance(source, EngineSocket):
                sockets.append(target)
            else:
                mounts.append(Mount(self._add(source, target, service, root), target, read_only))
        places = {mount.source.partition("/")[0] for mount in mounts}
        return service._replace(
            mounts=tuple(mounts),
            host_mounts=tuple(host_mounts),
            engine_sockets=tuple(sockets),
            tmpfs_volumes=tuple(one for one in self._tmpfs.items() if one[0] in places),
        )

    def notes(self) -> Iterator[str]:
        if self._absent:
            yield f"These are not in the project, and start empty: {self._listed(self._absent)}."
        if left_out := self._project_files.left_out:
            yield f"These are not copied with the folder that holds them: {self._listed(left_out)}."
        for is_tmpfs, place in ((False, "on flash"), (True, "in memory")):
            if paths := sorted(str(one.path) for one in self._empty if one.is_tmpfs == is_tmpfs):
                yield (
                    f"In a measurement, each of these starts as an empty folder {place}, and "
                    f"nothing is read from this computer: {', '.join(paths)}."
                )

    def _listed(self, paths: list[Path]) -> str:
        return ", ".join(str(path.relative_to(self._project.folder)) for path in paths)

    def _add(
        self,
        source: Volume | ProjectPath | EmptyFolder | InlineFile,
        target: str,
        service: Service,
        root: RootFilesystem,
    ) -> str:
        """Returns its path in the archive."""
        if isinstance(source, Volume):
            return self._add_volume(source, target, root)
        if isinstance(source, InlineFile):
            place = self._place((service.name, target))
            self._add_file(tar_member(place, source.mode), source.text.encode(), source.owner)
            self.secrets += [source.text] if source.is_secret else []
            return place
        if isinstance(source, EmptyFolder):
            alike = (one.path for one in self._empty if one.is_tmpfs == source.is_tmpfs)
            top = _outermost(source.path, alike)
            place = self._place(source._replace(path=top))
            if source.is_tmpfs:
                self._tmpfs[place] = open_to_all("")
                place += "/top"  # It may turn out to be a file, which a tmpfs cannot be.
            inside = PurePosixPath(place, source.path.relative_to(top))
            self._add_empty(inside, source.path, target, service, root)
        else:
            top_folder = _outermost(source.path, self._bound)
            if top_folder not in self._places:
                self._add_tree(top_folder, self._place(top_folder), service)
            below = source.path.relative_to(top_folder).parts
            inside = PurePosixPath(self._place(top_folder), *below)
            if not source.path.exists():
                self._absent.append(source.path)
                self._add_empty(inside, source.path, target, service, root)
            elif source.is_secret and source.path.is_file():
                with source.path.open(encoding="utf-8", errors="replace") as file:
                    self.secrets.append(file.read(_LONGEST_SECRET))
        if UNSAFE_IN_PATH.search(str(inside)):
            self._project.refuse(
                f"{source.path} lies in another mount, and not every engine can be told its name.",
                "Rename it, with no space, quote, comma, colon or %.",
            )
        return str(inside)

    def _place(self, key: object) -> str:
        # Numbers, since users' names may hold what no engine can be told.
        return self._places.setdefault(key, str(len(self._places)))

    def _add_file(self, member: tarfile.TarInfo, content: bytes, owner: tuple[int, int]) -> None:
        member.size, (member.uid, member.gid) = len(content), owner
        self._tar.addfile(member, io.BytesIO(content))

    def _add_empty(
        self,
        inside: PurePosixPath,
        source: PurePath,
        target: str,
        service: Service,
        root: RootFilesystem,
    ) -> None:
        """Anyone may write to it: on a real device its owner has seen to the rights."""
        if inside in self._made:
            return
        self._made.add(inside)
        in_image = root.headers.get(PurePosixPath(target[1:]))
        is_file = in_image.isreg() if in_image else _FILE_NAME.fullmatch(source.name)
        others = (*self._bound, *(one.path for one in self._empty))
        if is_file and not any(source in other.parents for other in others):
            # No folder can be mounted on a file. The image's own is the likeliest to work.
            self._add_file(tar_member(str(inside), 0o644), root.read(target), owner_of(service))
        else:
            self._add_file(tar_member(str(inside), 0o777, tarfile.DIRTYPE), b"", owner_of(service))

    def _add_volume(self, volume: Volume, target: str, root: RootFilesystem) -> str:
        is_new, place = volume.name not in self._places, self._place(volume.name)
        if volume.tmpfs is not None:
            self._tmpfs[place] = open_to_all(volume.tmpfs)
        if is_new:
            self._tar.addfile(tar_member(place, 0o755, tarfile.DIRTYPE))
        if volume.subpath:
            place = f"{place}/{volume.subpath}"
            self._tar.addfile(tar_member(place, 0o777, tarfile.DIRTYPE))
        top = PurePosixPath(target[1:])
        if not volume.is_filled or place in self._filled or not (root.folder / top).is_dir():
            return place
        for path in sorted(path for path in root.headers if path.is_relative_to(top)):
            member = copy.copy(root.headers[path])
            member.name, member.uname, member.gname = str(place / path.relative_to(top)), "", ""
            member.mtime = int(member.mtime)
            if member.isreg():
                with (root.folder / path).open("rb") as content:
                    self._tar.addfile(member, content)
            elif member.isdir() or member.issym():
                self._tar.addfile(member)
            if path != top:  # Docker fills a volume for as long as it is empty.
                self._filled.add(place)
        return place

    def _add_tree(self, top: Path, place: str, service: Service) -> None:
        try:
            for path in self._project_files.below(top) if top.exists() else ():
                status, name = path.lstat(), str(PurePosixPath(place, *path.relative_to(top).parts))
                member = self._header(name, status, service)
                if stat.S_ISREG(status.st_mode):
                    member.size = status.st_size
                    with path.open("rb") as content:
                        self._tar.addfile(member, content)
                elif stat.S_ISLNK(status.st_mode):
                    member.type, member.linkname = tarfile.SYMTYPE, str(path.readlink())
                    member.mode = 0o755
                    self._tar.addfile(member)
                elif stat.S_ISDIR(status.st_mode):
                    member.type = tarfile.DIRTYPE
                    self._tar.addfile(member)
        except PermissionError as error:
            cause = f"{error.filename}, which {service.name} mounts, cannot be read."
            self._project.refuse(cause, "Make it readable, or use a fresh copy of the project.")

    def _header(self, name: str, status: os.stat_result, service: Service) -> tarfile.TarInfo:
        """What was set by chmod or chown is kept, and what follows from who made it is not."""
        usual = self._project.file.stat()
        user, group = owner_of(service)
        has_own_group = status.st_gid not in (usual.st_gid, 0)
        # The group's right to write otherwise follows the user's umask.
        is_shared = has_own_group or status.st_mode & stat.S_IWOTH
        member = tar_member(name, status.st_mode & (0o1777 if is_shared else 0o755))
        member.uid = user if status.st_uid in (usual.st_uid, 0) else status.st_uid
        member.gid = status.st_gid if has_own_group else group
        return member


def _outermost(path: _P, others: Iterable[_P]) -> _P:
    """One inside another stays there, so that both show the same files."""
    return min((one for one in others if path.is_relative_to(one)), key=lambda one: len(one.parts))


def owner_of(service: Service) -> tuple[int, int]:
    """Its user. Many images start as root, and then become the user that PUID and PGID name."""
    user, group = service.user.split(":")
    variables = dict(variable.partition("=")[::2] for variable in service.environment)
    if user == "0" and variables.get("PUID", "").isdecimal():
        user = variables["PUID"]
        group = variables["PGID"] if variables.get("PGID", "").isdecimal() else user
    return int(user), int(group)
