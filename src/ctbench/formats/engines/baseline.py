"""No engine: a plain systemd service."""

from collections.abc import Iterator

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import ROOT_UPDATES, EngineSpec
from ctbench.formats.engines._systemd import INIT, odd_variables, shared_network_gaps, unit_gaps


def _gaps(service: Service) -> Iterator[str]:
    yield from unit_gaps(service, always_has=(INIT, "--pid=host", "--ipc=host", "--uts=host"))
    yield from (*odd_variables(service), *shared_network_gaps(service))


SPEC = EngineSpec(
    "baseline",
    order=0,
    networks=("host",),
    gaps=_gaps,
    can_harden=False,
    update_methods=ROOT_UPDATES,
    debian_packages=(),
    in_every_demo=True,
    programs=(),
)
