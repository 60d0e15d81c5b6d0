"""The device nodes of an application: those that must be there, and stand-ins for the others."""

import os
import re
import subprocess
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.failures import StepFailed
from ctbench.formats.apps.services import Service

_LINKS = paths.RUNTIME / "stand-ins"
_SERIAL = re.compile(r"tty|serial|rfcomm|uart", re.IGNORECASE)
_FOLDERS = re.compile(r"/dev/(bus(/usb(/\d+)?)?|dma_heap|dri|input|net|snd|serial(/by-\w+)?|v4l)")


def require(services: Iterable[Service], stand_ins: Collection[str]) -> None:
    for service in services:
        for path in service.device_paths:
            if path not in stand_ins and not Path(path).exists():
                lacking = f"this board has no {path}, which {service.name} is to get"
                remedy = "connect it, or name it in the plan's stand_in_devices"
                raise StepFailed.own("missing-peer", f"{lacking}; {remedy}")


def with_stand_ins(service: Service, stand_ins: Collection[str]) -> Service:
    """Their links lead somewhere only within `providing`."""

    def source(path: str) -> str:
        return str(_link(path)) if path in stand_ins else path

    return service._replace(
        devices=tuple((source(path), inside) for path, inside in service.devices),
        host_mounts=tuple(one._replace(source=source(one.source)) for one in service.host_mounts),
    )


@contextmanager
def providing(services: Collection[Service], stand_ins: Collection[str]) -> Iterator[None]:
    """`services` are as they were asked for."""
    names: dict[str, str] = {}  # By the path, that and all that it is called inside.
    targets = []
    for service in services:
        for path, inside in (*service.devices, *(mount[:2] for mount in service.host_mounts)):
            names[path] = f"{names.get(path, path)} {inside}"
            targets.append(Path(inside))
    with ExitStack() as cleanup:
        cleanup.enter_context(_removing_mount_points(targets))
        for path in names.keys() & set(stand_ins):
            node = Path("/dev/null")
            if _FOLDERS.fullmatch(path):
                node = _LINKS / "empty"
                node.mkdir(parents=True, exist_ok=True)
            elif _SERIAL.search(names[path]):
                node = cleanup.enter_context(_pseudo_terminal())
            _LINKS.mkdir(exist_ok=True)
            _link(path).unlink(missing_ok=True)
            _link(path).symlink_to(node)
        yield


def _link(path: str) -> Path:
    return _LINKS / re.sub(r"[^\w.]", "-", path[1:])


@contextmanager
def _pseudo_terminal() -> Iterator[Path]:
    """A serial port with nothing at its far end: it takes what is written, and never answers."""
    controller, terminal = os.openpty()
    os.fchmod(terminal, 0o666)
    with subprocess.Popen(["cat"], stdin=controller, stdout=subprocess.DEVNULL) as reader:
        try:
            yield Path(os.ttyname(terminal))
        finally:
            reader.kill()
            os.close(terminal)
            os.close(controller)


@contextmanager
def _removing_mount_points(targets: Iterable[Path]) -> Iterator[None]:
    """A service that shares the device's /dev leaves them there, in the way of a real node."""
    below_dev = (path for target in targets for path in (target, *target.parents))
    absent = {path for path in below_dev if path.is_relative_to("/dev") and not path.exists()}
    try:
        yield
    finally:
        for path in sorted(absent, reverse=True):
            with suppress(OSError):
                if path.is_file():
                    path.unlink()
                else:
                    path.rmdir()
