"""Flatpak."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import NAMESPACE_OPTIONS, EngineSpec, Upkeep
from ctbench.formats.engines._systemd import unit_gaps, unmapped_ports

# Flatpak links these from /usr, which is all that a runtime holds.
FOLDED_INTO_USR = ("bin", "sbin", "lib", "lib64", "etc")


def is_reserved(path: str) -> bool:
    return PurePosixPath(path).parts[1] in (*FOLDED_INTO_USR, "usr", "app")


def _gaps(service: Service) -> Iterator[str]:
    yield from (*unit_gaps(service), *unmapped_ports(service))
    targets = (*(mount.target for mount in service.mounts), *dict(service.tmpfs))
    if reserved := [*filter(is_reserved, targets)]:
        yield f"lacks the volume {' '.join(reserved)}: Flatpak reserves it"
    if service.devices:
        yield "gets every device: Flatpak cannot grant just one"
    if any(service.limits):
        yield "is limited by systemd: Flatpak has no limits"
    if service.added_capabilities or service.dropped_capabilities:
        yield "keeps Flatpak's capabilities: they cannot be chosen"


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
