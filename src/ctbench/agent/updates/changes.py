"""The releases of ctbench's making: three typical changes to the payload, and a known load."""

import copy
import io
import random
import re
import tarfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import IO, cast

from ctbench.agent import paths
from ctbench.agent.services.containers import workload
from ctbench.agent.updates import server
from ctbench.agent.updates.recompiled import recompiled
from ctbench.agent.updates.releases import OLD, Layer, Release, keep_layer
from ctbench.formats.apps.services import Mount, Service
from ctbench.workloads import beat

BEATS = paths.RUNTIME / "beats"
KNOWN_LOAD_MIB = 4

_IMAGE = "next-release-of-the-payload"
_SERVICE = Service(
    beat.NAME, workload(beat.NAME, BEATS), _IMAGE, mounts=(Mount(str(BEATS), str(BEATS)),)
)
_BUILT, _REBUILT = 1_700_000_000, 1_700_086_400
# Any library but those that Python needs to start, since the changed one cannot be loaded.
_LIBRARY = r".*/lib(?!(c|m|z|expat)\.so)[^/]*\.so[.\d]*"
# The layers, as a Dockerfile would make them: the system, Python, and the application.
_SYSTEM, _PYTHON, _APPLICATION = range(3)

_Edit = Callable[[bytes], bytes]


class TypicalReleases:
    def __init__(self, payload: Path) -> None:
        self._payload = payload
        self._old = [self._layer(level, _BUILT) for level in (_SYSTEM, _PYTHON, _APPLICATION)]

    def release(self, change: str) -> Release:
        layers = list(self._old)
        if change == "line":
            name = self._largest(rf".*/workloads/{beat.NAME}\.py", _APPLICATION)
            layers[_APPLICATION] = self._layer(_APPLICATION, _BUILT, {name: _with_another_line})
        elif change == "library":
            name = self._largest(_LIBRARY, _SYSTEM)
            layers[_SYSTEM] = self._layer(_SYSTEM, _BUILT, {name: recompiled})
        elif change != OLD:
            layers = [self._layer(level, _REBUILT) for level in range(len(layers))]
        return _release(change, _SERVICE, layers)

    def _largest(self, pattern: str, level: int) -> str:
        with tarfile.open(self._payload) as tar:
            files = (one for one in tar if one.isreg() and _level(one) == level)
            return max((one.size, one.name) for one in files if re.fullmatch(pattern, one.name))[1]

    def _layer(self, level: int, time: int, edits: Mapping[str, _Edit] = {}) -> Layer:
        """The files that have `edits` are then the newer."""
        plain = server.WORK / "layer.tar"
        with tarfile.open(self._payload) as source, plain.open("w+b") as file:
            plain.unlink()
            with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as tar:
                for member in map(copy.copy, _with_folders(source.getmembers(), level)):
                    content = source.extractfile(member) if member.isreg() else None
                    member.mtime = time
                    if edit := edits.get(member.name):
                        edited = edit(cast(IO[bytes], content).read())
                        content = io.BytesIO(edited)
                        member.size, member.mtime = len(edited), _REBUILT
                    tar.addfile(member, content)
            file.seek(0)
            return keep_layer(file)


def random_image(name: str, mib: int) -> Release:
    """An image of random bytes, with nothing to run."""
    content, file = random.randbytes(mib << 20), io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as tar:
        folder, member = tarfile.TarInfo("usr"), tarfile.TarInfo("usr/dose")
        folder.type, folder.mode, member.size = tarfile.DIRTYPE, 0o755, len(content)
        tar.addfile(folder)
        tar.addfile(member, io.BytesIO(content))
    file.seek(0)
    return _release(name, Service("dose", [], "next-release-of-a-known-dose"), [keep_layer(file)])


def _with_another_line(program: bytes) -> bytes:
    return program + b"RELEASE = 2\n"


def _release(name: str, service: Service, layers: list[Layer]) -> Release:
    return Release(name, [service], {service.image: layers}, {service.name: {}})


def _level(member: tarfile.TarInfo) -> int:
    name = member.linkname if member.islnk() else member.name  # A hard link stays with its file.
    if re.search(r"/python3[^/]*/(.*/)?ctbench(/|$)", name):
        return _APPLICATION
    return _PYTHON if re.search(r"/(lib)?python3", name) else _SYSTEM


def _with_folders(members: list[tarfile.TarInfo], level: int) -> Iterable[tarfile.TarInfo]:
    own = {one.name for one in members if _level(one) == level}
    folders = {parent for name in own for parent in PurePosixPath(name).parents}
    return (m for m in members if m.name in own or (m.isdir() and PurePosixPath(m.name) in folders))
