"""The outside programs that handle cards and guests, and what to say when one is missing."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from os import PathLike

from ctbench.formats.errors import InputError

DEBIAN_PACKAGES = {
    "arch-test": "arch-test",
    "bmaptool": "bmap-tools",
    "debugfs": "e2fsprogs",
    "fakeroot": "fakeroot",
    "fdtput": "device-tree-compiler",
    "lsblk": "util-linux",
    "mcopy": "mtools",
    "mdel": "mtools",
    "mdeltree": "mtools",
    "mdir": "mtools",
    "mformat": "mtools",
    "mke2fs": "e2fsprogs",
    "mmd": "mtools",
    "mmdebstrap": "mmdebstrap",
    "mmove": "mtools",
    "newuidmap": "uidmap",
    "qemu-aarch64-static": "qemu-user-static",
    "qemu-system-aarch64": "qemu-system-arm",
    "qemu-system-x86_64": "qemu-system-x86",
    "qemu-x86_64-static": "qemu-user-static",
    "resize2fs": "e2fsprogs",
    "setsid": "util-linux",
    "sfdisk": "fdisk",
    "sh": "dash",
    "skopeo": "skopeo",
    "umoci": "umoci",
    "unshare": "util-linux",
}


def search_path() -> str:
    # Debian keeps sbin off a user's PATH, though its programs need no root to work on files.
    return os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])


def locate(name: str) -> str | None:
    return shutil.which(name, path=search_path())


def require(name: str) -> str:
    """The path of a program that the work cannot do without."""
    if path := locate(name):
        return path
    raise InputError(
        f"The program {name} is not installed.",
        f"On Debian or Ubuntu: sudo apt-get install {DEBIAN_PACKAGES[name]}",
    )


def run(
    name: str,
    *arguments: str | PathLike[str],
    stdin: str = "",
    cwd: PathLike[str] | None = None,
    environment: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Runs a program to its end. The caller judges the outcome, since it knows the remedy."""
    return subprocess.run(
        [require(name), *arguments],
        input=stdin,
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "LC_ALL": "C.UTF-8", "MTOOLS_SKIP_CHECK": "1", **(environment or {})},
    )
