"""A mount namespace in which an engine can write to ctbench's folders and to no others.

Its root is a new, empty file system. The system's programs and /etc are shown read-only, and
nothing else of the owner's is shown at all: not /var, not /home, not a data disk, and not the
sockets in /run. So no setting, known or unknown, can lead an engine to the owner's stores.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.remote import mounts

# What the engines find in /etc, in place of the owner's folders of these names.
SETTINGS = paths.RUNTIME / "etc"
_REPLACED = ("balena-engine", "cdi", "cni", "containerd", "containers", "docker", "flatpak", "nri")

_PROGRAMS = ("/bin", "/lib", "/lib32", "/lib64", "/opt", "/sbin", "/usr")
_SERVICES = ("/run/dbus", "/run/log/journal", "/run/systemd", "/run/udev/data", "/var/log/journal")
_KERNEL = ("/dev", "/proc", "/sys")
_FIREWALL_LOCK = Path("/run/xtables.lock")
_OWNERS_ETC = "/etc-of-owner"
_SCRATCH = paths.STATE / "scratch"
_NAMESPACE = paths.RUNTIME / "sandbox"
# Where the new root is put together. Nothing that is shown lies below it.
_ROOT = Path("/tmp")

# From sched.h and sys/mount.h.
_NEW_MOUNT_NAMESPACE = 0x20000
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE = 1, 32, 4096, 16384
_PRIVATE, _SLAVE, _SHARED = 1 << 18, 1 << 19, 1 << 20
_DETACH = 2


def make() -> None:
    """It lasts for as long as this process, or one that was started in it."""
    for folder in (_SCRATCH, *(SETTINGS / name for name in _REPLACED)):
        folder.mkdir(parents=True, exist_ok=True)
    _FIREWALL_LOCK.touch(0o600)
    handle = _new_namespace()
    _NAMESPACE.unlink(missing_ok=True)
    _NAMESPACE.symlink_to(_path_of(handle))


@contextmanager
def trial() -> Iterator[Path]:
    """One that changes nothing outside itself. Raises OSError where none can be made."""
    handle = _new_namespace()
    try:
        yield _path_of(handle)
    finally:
        os.close(handle)


def entering(namespace: Path = _NAMESPACE) -> list[str]:
    """What goes before a command. It fails, and runs nothing, once the sandbox is gone."""
    return [shutil.which("nsenter") or "nsenter", f"--mount={namespace}", "--"]


def _path_of(handle: int) -> Path:
    return Path(f"/proc/{os.getpid()}/fd/{handle}")


def _new_namespace() -> int:
    """A child builds it, and waits until this process has opened it."""
    (report, reporting), (released, release) = os.pipe(), os.pipe()
    if not (child := os.fork()):
        try:
            os.close(release)
            try:
                _build()
                os.write(reporting, b"ready")
            except Exception as error:
                os.write(reporting, str(error).encode())
            os.read(released, 1)
        finally:
            os._exit(0)
    os.close(reporting)
    try:
        if (said := os.read(report, 4096).decode()) != "ready":
            raise OSError(said or "the process that makes it was killed")
        return os.open(f"/proc/{child}/ns/mnt", os.O_RDONLY)
    finally:
        for end in (report, released, release):
            os.close(end)
        os.waitpid(child, 0)


def _build() -> None:
    os.umask(0o022)
    _call("unshare", _NEW_MOUNT_NAMESPACE)
    _mount("/", _RECURSIVE | _SLAVE)  # From here on, no mount reaches the owner's system.
    _call("mount", "tmpfs", _ROOT, "tmpfs", 0, "mode=755")

    for place in _KERNEL:
        _show(Path(place), _RECURSIVE)
    # Podman's locks are there, and would be shared with the owner's Podman.
    _call("mount", "tmpfs", _inside("/dev/shm"), "tmpfs", 0, "mode=1777")
    _show_read_only(Path("/etc"), _OWNERS_ETC)
    for place in (*_PROGRAMS, *_SERVICES):
        if place in _PROGRAMS and Path(place).is_symlink():
            _inside(place).symlink_to(Path(place).readlink())
        elif Path(place).exists():
            _show_read_only(Path(place), place)
    for socket in _sockets():
        if socket.is_socket() and any(map(socket.is_relative_to, _PROGRAMS)):
            _call("mount", "/dev/null", _inside(socket), None, _BIND, None)
    for own in (paths.STATE, paths.STATE.resolve(), paths.RUNTIME, _FIREWALL_LOCK):
        if own.exists() and not _inside(own).is_mount():
            _show(own)
    _fill_etc()
    for place in ("/root", "/run/lock", "/tmp", "/var/tmp"):
        _inside(place).mkdir(parents=True, exist_ok=True)
    if _SCRATCH.exists():  # Podman unpacks images there, which would not fit in memory.
        _show(_SCRATCH, place="/var/tmp")
    _inside("/var/run").symlink_to("../run")

    os.chdir(_ROOT)
    _call("pivot_root", ".", ".")
    _call("umount2", ".", _DETACH)
    _mount("/", _RECURSIVE | _SHARED)  # As under systemd, but only with what is made in here.


def _fill_etc() -> None:
    """With links, so that the engines may add their own files."""
    etc = _inside("/etc")
    etc.mkdir()
    for name in _REPLACED:
        (etc / name).symlink_to(SETTINGS / name)
    for entry in Path("/etc").iterdir():
        if entry.name == "resolv.conf" and entry.exists():  # It often leads into /run.
            shutil.copyfile(entry, etc / entry.name)
        elif entry.name not in _REPLACED:
            (etc / entry.name).symlink_to(f"{_OWNERS_ETC}/{entry.name}")


def _sockets() -> set[Path]:
    """A read-only mount does not keep anybody from connecting to one."""
    table = Path("/proc/net/unix").read_text(errors="replace")
    return {Path(name).resolve() for name in re.findall(r" (/.*)$", table, re.MULTILINE)}


def _show(source: Path, flags: int = 0, place: str | None = None) -> Path:
    target = _inside(place or source)
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        target.mkdir(exist_ok=True)
    else:
        target.touch()
    _call("mount", source, target, None, _BIND | flags, None)
    return target


def _show_read_only(source: Path, place: str) -> None:
    target = _show(source, _RECURSIVE, place).resolve()
    _mount(target, _RECURSIVE | _PRIVATE)  # What the owner mounts later would come in writable.
    for below, _ in mounts.table():
        if below.is_relative_to(target) and below.exists():
            kept = os.statvfs(below).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
            _mount(below, _REMOUNT | _BIND | _READ_ONLY | kept)


def _inside(place: Path | str) -> Path:
    return _ROOT / Path(place).relative_to("/")


def _mount(place: Path | str, flags: int) -> None:
    _call("mount", None, place, None, flags, None)


def _call(function: str, *arguments: Path | str | int | None) -> None:
    import ctypes  # In the child alone, since the agent's memory is measured.

    def in_c(value: Path | str | int | None) -> object:
        if isinstance(value, int):
            return ctypes.c_ulong(value)
        return None if value is None else os.fsencode(value)

    if getattr(ctypes.CDLL(None, use_errno=True), function)(*map(in_c, arguments)):
        named = " ".join(str(one) for one in arguments if isinstance(one, Path | str))
        raise OSError(f"{function} {named}".strip() + f": {os.strerror(ctypes.get_errno())}")
