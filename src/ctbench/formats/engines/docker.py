"""Docker."""

from ctbench.formats.engines import (
    BRIDGE_OPTIONS,
    LIMIT_CONTROLLERS,
    NAMESPACE_OPTIONS,
    EngineSpec,
    Upkeep,
)

SPEC = EngineSpec(
    "docker",
    order=10,
    colour="#0072b2",
    upkeep=Upkeep(
        "Apache-2.0",
        "the Moby project",
        "meta-virtualization, 29.3",
        "pulling the changed layers of an image",
    ),
    update_methods={"plain": "a pull"},
    kernel_options=(*NAMESPACE_OPTIONS, *BRIDGE_OPTIONS, "CGROUP_BPF", "OVERLAY_FS"),
    controllers=LIMIT_CONTROLLERS,
    units=("docker.service", "containerd.service"),
    client="docker",
    debian_packages=("docker.io", "docker-cli"),
    in_every_demo=True,
    programs=("dockerd", "docker", "containerd"),
    owner_units=("docker.*", "containerd.service", "snap.docker.*"),
    owner_programs=("docker", "docker-compose"),
)
