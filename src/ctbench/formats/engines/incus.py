"""Incus."""

from ctbench.formats.engines import NAMESPACE_OPTIONS, ROOT_UPDATES, EngineSpec, Upkeep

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
    holds_stacks=False,
    update_methods=ROOT_UPDATES,
    kernel_options=(*NAMESPACE_OPTIONS, "USER_NS"),
    needs_controllers=True,
    units=("incus.service", "lxcfs.service"),
    debian_packages=("incus-base", "incus-client"),
    owner_units=("incus.*", "incus-*", "lxd.*", "lxd-*", "snap.lxd.*"),
    owner_programs=("incus",),
)
