"""LXC with a user namespace."""

from collections.abc import Iterator

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import ROOT_UPDATES, EngineSpec, cannot, lxc


def user_namespace_gaps(service: Service) -> Iterator[str]:
    if service.privileged:
        yield cannot("is not privileged", "give more than a user namespace has")
    if service.groups:
        yield cannot("runs without its further groups", "set them in a user namespace")
    if service.device_rules or any(mount.target == "/dev" for mount in service.host_mounts):
        yield cannot("gets only the nodes under devices", "open any other of the device's")


def _gaps(service: Service) -> Iterator[str]:
    yield from (*lxc.SPEC.gaps(service), *user_namespace_gaps(service))


SPEC = EngineSpec(
    "lxc-unprivileged",
    order=50,
    colour="#999933",
    upkeep=lxc.SPEC.upkeep,
    gaps=_gaps,
    update_methods=ROOT_UPDATES,
    kernel_options=(*lxc.SPEC.kernel_options, "USER_NS"),
    needs_controllers=True,
    debian_packages=("lxc",),
)
