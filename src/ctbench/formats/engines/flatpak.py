"""Flatpak."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ctbench.formats.apps.services import UNCONFINED, Service
from ctbench.formats.engines import NAMESPACE_OPTIONS, EngineSpec, Upkeep, cannot, not_yet
from ctbench.formats.engines._systemd import INIT, shared_network_gaps, unit_gaps

# Flatpak links these from /usr, which is all that a runtime holds.
FOLDED_INTO_USR = ("bin", "sbin", "lib", "lib64", "etc")


def is_reserved(path: str) -> bool:
    return PurePosixPath(path).parts[1] in (*FOLDED_INTO_USR, "usr", "app", "dev", "proc", "sys")


def is_bus(path: str) -> bool:
    return PurePosixPath(path).is_relative_to("/run/dbus")


def _gaps(service: Service) -> Iterator[str]:
    yield from (*unit_gaps(service, always_has=[INIT]), *shared_network_gaps(service))
    # Flatpak shows the device's time zone by itself, and its /dev with the devices.
    own = (
        m for m in service.host_mounts if not re.match("/dev|.*/(localtime|timezone)$", m.source)
    )
    targets = (*(mount.target for mount in (*service.mounts, *own)), *dict(service.tmpfs))
    if reserved := [*filter(is_reserved, targets)]:
        yield cannot(f"lacks the volume {' '.join(reserved)}", "mount anything there")
    if service.device_paths:
        yield cannot("gets every device", "grant just one")
    if any(service.limits):
        yield cannot("is limited by systemd", "set limits")
    if service.added_capabilities or service.dropped_capabilities or service.privileged:
        yield cannot("has no capabilities", "give any")
    if service.seccomp == UNCONFINED:
        yield cannot("keeps the engine's seccomp filter", "turn it off")
    if service.dns or service.dns_search or service.dns_options or service.shm_bytes:
        yield not_yet("runs without its dns keys and shm_size")


SPEC = EngineSpec(
    "flatpak",
    order=70,
    colour="#009e73",
    upkeep=Upkeep(
        "LGPL-2.1",
        "the Flatpak project, for desktops",
        "this layer, 1.16; meta-oe's needs polkit",
        "pulling the changed files with OSTree",
    ),
    networks=("host",),
    gaps=_gaps,
    update_methods={"plain": "an OSTree pull", "delta": "a static delta"},
    kernel_options=(*NAMESPACE_OPTIONS, "USER_NS"),
    debian_packages=("flatpak",),
    in_every_demo=True,
    programs=("flatpak",),
    owner_programs=("flatpak",),
)
