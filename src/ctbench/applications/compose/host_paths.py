"""What a host path means in a compose file: always the device's, never this computer's."""

import posixpath
import re
from enum import Enum, auto


class PathKind(Enum):
    ENGINE_SOCKET = auto()
    DEVICE = auto()  # The device's own.
    DEVICE_READ_ONLY = auto()  # The same, and no service may change it.
    TMPFS = auto()  # An empty folder in memory.
    FLASH = auto()  # An empty folder on flash.


# The first that matches the whole path, or a folder above it, decides.
_KINDS = {
    r"/run/(user/\d*/)?(docker|balena|balena-engine|podman/podman)\.sock": PathKind.ENGINE_SOCKET,
    r"/etc/(localtime|timezone|TZ|machine-id)|/var/lib/dbus/machine-id": PathKind.DEVICE,
    r"/usr/share/zoneinfo|(/usr)?/lib/(modules|firmware)|/run/udev": PathKind.DEVICE_READ_ONLY,
    r"/run/dbus": PathKind.DEVICE,
    r"/dev/shm|/run|/tmp|/var/volatile": PathKind.TMPFS,
    r"/dev|/proc|/sys": PathKind.DEVICE,
}


def normalized(path: str) -> str:
    plain = posixpath.normpath(f"/{path.lstrip('/')}")
    return re.sub(r"^/var/lock(?=/|$)", "/run/lock", re.sub(r"^/var(?=/run(/|$))", "", plain))


def kind_of(path: str) -> PathKind:
    """`path` is normalized."""
    matching = (kind for top, kind in _KINDS.items() if re.fullmatch(f"({top})(/.*)?", path))
    return next(matching, PathKind.FLASH)
