"""LXC with a user namespace."""

from ctbench.formats.engines import ROOT_UPDATES, EngineSpec, lxc

SPEC = EngineSpec(
    "lxc-unprivileged",
    order=50,
    colour="#999933",
    upkeep=lxc.SPEC.upkeep,
    holds_stacks=False,
    update_methods=ROOT_UPDATES,
    kernel_options=(*lxc.SPEC.kernel_options, "USER_NS"),
    needs_controllers=True,
    debian_packages=("lxc",),
)
