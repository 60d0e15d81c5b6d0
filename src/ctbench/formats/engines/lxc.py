"""LXC's application containers, as root."""

from collections.abc import Iterator

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import (
    NAMESPACE_OPTIONS,
    ROOT_UPDATES,
    EngineSpec,
    Upkeep,
)
from ctbench.formats.engines._systemd import INIT, unit_gaps


def _gaps(service: Service) -> Iterator[str]:
    return unit_gaps(service, always_has=[INIT])


SPEC = EngineSpec(
    "lxc",
    order=40,
    colour="#e69f00",
    upkeep=Upkeep(
        "LGPL-2.1, GPL-2.0",
        "the Linux Containers project",
        "meta-virtualization, 6.0; it brings Perl, dnsmasq, rsync and curl",
        "a script that replaces the root",
    ),
    gaps=_gaps,
    update_methods=ROOT_UPDATES,
    kernel_options=(*NAMESPACE_OPTIONS, "CGROUP_BPF"),
    needs_controllers=True,
    yocto_packages=("iptables", "lxc"),
    debian_packages=("lxc",),
    in_every_demo=True,
    programs=("lxc-execute", "iptables"),
    owner_units=("lxc.*", "lxc-*", "lxc@*", "lxcfs.*"),
    owner_programs=("lxc-start", "lxc-execute", "lxc-autostart"),
)
