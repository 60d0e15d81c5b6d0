"""systemd-nspawn."""

from collections.abc import Iterator

from ctbench.formats.apps.services import ROOT_USERS, Service
from ctbench.formats.engines import NAMESPACE_OPTIONS, ROOT_UPDATES, EngineSpec, Upkeep
from ctbench.formats.engines._systemd import odd_variables, unit_gaps


def _gaps(service: Service) -> Iterator[str]:
    yield from (*unit_gaps(service), *odd_variables(service))
    if service.user not in ROOT_USERS:
        yield "runs as root: nspawn needs getent in the image"


SPEC = EngineSpec(
    "nspawn",
    order=60,
    colour="#d55e00",
    upkeep=Upkeep("LGPL-2.1", "systemd", "OpenEmbedded-Core", "your own means: replace the folder"),
    gaps=_gaps,
    update_methods=ROOT_UPDATES,
    kernel_options=NAMESPACE_OPTIONS,
    debian_packages=("systemd-container",),
    programs=("systemd-nspawn", "iptables"),
    owner_units=("systemd-nspawn@*",),
    owner_programs=("systemd-nspawn",),
)
