"""systemd-nspawn."""

from collections.abc import Iterator

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import (
    NAMESPACE_OPTIONS,
    ROOT_UPDATES,
    EngineSpec,
    Upkeep,
    cannot,
    not_yet,
)
from ctbench.formats.engines._systemd import INIT, odd_variables, unit_gaps


def _gaps(service: Service) -> Iterator[str]:
    yield from (*unit_gaps(service, always_has=[INIT]), *odd_variables(service))
    if others := [key for key, _ in service.sysctls if not key.startswith("net.")]:
        yield not_yet(f"runs without the sysctl {', '.join(others)}")
    if service.stop_signal:
        yield cannot("is stopped with SIGTERM", f"have its init send {service.stop_signal}")


SPEC = EngineSpec(
    "nspawn",
    order=60,
    colour="#d55e00",
    upkeep=Upkeep("LGPL-2.1", "systemd", "OpenEmbedded-Core", "a script that replaces the root"),
    gaps=_gaps,
    update_methods=ROOT_UPDATES,
    kernel_options=NAMESPACE_OPTIONS,
    yocto_packages=("iproute2-ip", "iptables", "systemd-container"),
    debian_packages=("systemd-container",),
    programs=("systemd-nspawn", "iptables"),
    owner_units=("systemd-nspawn@*",),
    owner_programs=("systemd-nspawn",),
)
