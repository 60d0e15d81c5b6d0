"""Finds on this device what a compose file mounts of its host."""

import struct
from collections.abc import Iterator
from pathlib import Path

from ctbench.agent import paths
from ctbench.formats.apps.services import Mount, Service

_OWN = paths.RUNTIME / "host"
_LOCALTIME = Path("/etc/localtime")
# RFC 8536, with no transitions and one kind of local time.
_UTC = b"TZif" + bytes(16) + struct.pack(">6l", 0, 0, 0, 0, 1, 4) + bytes(6) + b"UTC\0"


def found(service: Service) -> Iterator[Mount]:
    """A file of /etc is copied, so that no service can change it. What is absent is empty."""
    for mount in service.host_mounts:
        source = Path(mount.source)
        own = _OWN / service.name / source.relative_to("/")
        if _is_copied(source):
            own.parent.mkdir(parents=True, exist_ok=True)
            own.write_bytes(source.read_bytes() if source.is_file() else _in_place_of(source))
            source = own
        elif _is_absent(source):
            own.mkdir(parents=True, exist_ok=True)
            source = own
        yield mount._replace(source=str(source))


def unmet(service: Service) -> Iterator[str]:
    sources = (Path(mount.source) for mount in service.host_mounts)
    if absent := [str(one) for one in sources if _is_absent(one) and not _is_copied(one)]:
        yield f"gets an empty folder for {', '.join(absent)}: this device has none"


def _is_copied(source: Path) -> bool:
    return source.parent == Path("/etc") or source.name == "machine-id"


def _is_absent(source: Path) -> bool:
    """A node below /dev is refused instead, unless it has a stand-in."""
    return not source.exists() and not source.is_relative_to("/dev")


def _in_place_of(file: Path) -> bytes:
    if file == _LOCALTIME:
        return _UTC
    if file.name == "machine-id":
        return Path("/etc/machine-id").read_bytes()
    zone = str(_LOCALTIME.resolve()).partition("/zoneinfo/")[2]
    return f"{zone or 'UTC'}\n".encode()
