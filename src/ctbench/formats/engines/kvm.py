"""A virtual machine for each service."""

from collections.abc import Iterator

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import EngineSpec, Upkeep


def _gaps(service: Service) -> Iterator[str]:
    if service.devices:
        yield "gets no device: a virtual machine has its own"
    if service.bus_names:
        yield "cannot reach D-Bus: no socket crosses into a virtual machine"
    if service.limits.processes:
        yield "has no limit on processes: they are the guest kernel's"


SPEC = EngineSpec(
    "kvm",
    order=90,
    colour="#882255",
    upkeep=Upkeep(
        "GPL-2.0",
        "Linux and QEMU",
        "OpenEmbedded-Core; here 64-bit ARM only",
        "a method of your own",
    ),
    networks=("bridge",),
    holds_stacks=False,
    gaps=_gaps,
    can_harden=False,
    kernel_options=("KVM", "TUN", "9P_FS", "NET_9P_VIRTIO", "VIRTIO_MMIO"),
)
