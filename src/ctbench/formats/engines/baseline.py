"""No engine: a plain systemd service."""

from collections.abc import Iterator

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import ROOT_UPDATES, EngineSpec
from ctbench.formats.engines._systemd import odd_variables, unit_gaps, unmapped_ports


def _gaps(service: Service) -> Iterator[str]:
    yield from (*unit_gaps(service), *odd_variables(service), *unmapped_ports(service))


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
