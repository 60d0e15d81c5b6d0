"""Incus."""

from collections.abc import Iterator

from ctbench.formats.apps.services import UNCONFINED, Service
from ctbench.formats.engines import (
    NAMESPACE_OPTIONS,
    ROOT_UPDATES,
    EngineSpec,
    Upkeep,
    cannot,
    not_yet,
)
from ctbench.formats.engines._systemd import foreign_gaps
from ctbench.formats.engines.lxc_unprivileged import user_namespace_gaps


def _gaps(service: Service) -> Iterator[str]:
    yield from (*foreign_gaps(service), *user_namespace_gaps(service))
    if service.read_only:
        yield not_yet("runs without read_only")
    if service.seccomp == UNCONFINED:
        yield not_yet("keeps the engine's seccomp filter", "turn it off")
    if service.log_driver:
        yield cannot("logs to its console", f"use the driver {service.log_driver}")
    if service.restart.startswith("on-failure"):
        yield cannot("is not restarted", "tell a failure from a good end")


SPEC = EngineSpec(
    "incus",
    order=80,
    colour="#332288",
    upkeep=Upkeep(
        "Apache-2.0",
        "the Linux Containers project; LXD's successor",
        "meta-virtualization, 6.0; 64-bit only",
        "making the instance anew from an image",
    ),
    networks=("bridge",),
    gaps=_gaps,
    update_methods=ROOT_UPDATES,
    kernel_options=(*NAMESPACE_OPTIONS, "USER_NS"),
    needs_controllers=True,
    units=("incus.service", "lxcfs.service"),
    debian_packages=("incus-base", "incus-client"),
    owner_units=("incus.*", "incus-*", "lxd.*", "lxd-*", "snap.lxd.*"),
    owner_programs=("incus",),
)
