"""Packs what volumes and bind mounts hold at each start, in the same bytes for any user."""

import copy
import io
import stat
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ctbench.applications.compose.mounts import UNSAFE_IN_PATH, MountSpec
from ctbench.applications.compose.project import Project
from ctbench.applications.packing import tar_member
from ctbench.applications.rootfs import RootFilesystem
from ctbench.formats.apps.services import Mount, Service

_LONGEST_SECRET = 1 << 16


class VolumeArchive:
    def __init__(self, project: Project, bound: list[Path], tar: tarfile.TarFile) -> None:
        """`bound` has every path of the project that any service mounts."""
        self._project, self._tar = project, tar
        self._bound = {path.resolve() for path in bound}
        self._places: dict[object, str] = {}
        self._filled: set[str] = set()
        self.secrets: list[str] = []
        self.notes: list[str] = []

    def mount(self, wanted: MountSpec, service: Service, root: RootFilesystem) -> Mount:
        """Call it in the order of starting: the first service fills a volume, and owns a file."""
        if wanted.path:
            source = self._of_project(wanted.path.resolve(), service)
            if wanted.is_secret and wanted.path.is_file():
                with wanted.path.open(encoding="utf-8", errors="replace") as file:
                    self.secrets.append(file.read(_LONGEST_SECRET))
        elif wanted.text is not None:
            source, content = self._place((service.name, wanted.target)), wanted.text.encode()
            self._tar.addfile(tar_member(source, 0o444, size=len(content)), io.BytesIO(content))
            if wanted.is_secret:
                self.secrets.append(wanted.text)
        else:
            source = self._of_volume(wanted, root)
        return Mount(source, wanted.target, wanted.read_only)

    def _place(self, key: object) -> str:
        # Numbers, since users' names may hold what no engine can be told.
        return self._places.setdefault(key, str(len(self._places)))

    def _of_volume(self, wanted: MountSpec, root: RootFilesystem) -> str:
        is_new, place = wanted.volume not in self._places, self._place(wanted.volume)
        if is_new:
            self._tar.addfile(tar_member(place, 0o755, tarfile.DIRTYPE))
        top = PurePosixPath(wanted.target[1:])
        if not wanted.is_filled or place in self._filled or not (root.folder / top).is_dir():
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

    def _of_project(self, path: Path, service: Service) -> str:
        """One inside another stays there, so that both show the same files."""
        top = min(
            (one for one in self._bound if path.is_relative_to(one)), key=lambda one: len(one.parts)
        )
        if top not in self._places:
            self._add_tree(top, self._place(top), service)
        source = PurePosixPath(self._place(top), *path.relative_to(top).parts)
        if UNSAFE_IN_PATH.search(str(source)):
            cause = f"{path} lies inside another mount, and not every engine can be told its name."
            raise self._project.error(cause, "Rename it, with no space, quote, comma, colon or %.")
        if not path.exists():
            self._tar.addfile(_owned(tar_member(str(source), 0o755, tarfile.DIRTYPE), service))
            self.notes.append(f"There is no {path}, so {service.name} gets an empty folder there.")
        return str(source)

    def _add_tree(self, top: Path, place: str, service: Service) -> None:
        try:
            for path in _walk(top) if top.exists() else ():
                status, name = path.lstat(), str(PurePosixPath(place, *path.relative_to(top).parts))
                # Not the group's and the others' right to write, which follows the user's umask.
                member = _owned(tar_member(name, status.st_mode & 0o755), service)
                if stat.S_ISREG(status.st_mode):
                    member.size = status.st_size
                    with path.open("rb") as content:
                        self._tar.addfile(member, content)
                elif stat.S_ISLNK(status.st_mode):
                    member.type, member.linkname = tarfile.SYMTYPE, str(path.readlink())
                    self._tar.addfile(member)
                elif stat.S_ISDIR(status.st_mode):
                    member.type = tarfile.DIRTYPE
                    self._tar.addfile(member)
        except PermissionError as error:
            cause = f"{error.filename}, which {service.name} mounts, cannot be read."
            raise self._project.error(
                cause, "Make it readable, or use a fresh copy of the project."
            ) from None


def _walk(path: Path) -> Iterator[Path]:
    yield path
    if path.is_dir() and not path.is_symlink():
        for child in sorted(path.iterdir()):
            yield from _walk(child)


def _owned(member: tarfile.TarInfo, service: Service) -> tarfile.TarInfo:
    member.uid, member.gid = map(int, service.user.split(":"))
    return member
