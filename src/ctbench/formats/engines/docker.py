"""Docker."""

from ctbench.formats.engines import NAMESPACE_OPTIONS, EngineSpec, Tuning, Upkeep, _moby
from ctbench.formats.variants import Document, Variant


def _files(variant: Variant) -> dict[str, Document]:
    return {
        "/etc/docker/daemon.json": _moby.daemon_settings(variant),
        _moby.CONTAINERD_FILE: _moby.containerd_settings(variant),
    }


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
    tuning=Tuning(
        takes=("settings", "runtime", "containerd"),
        files=_files,
        refusal=_moby.refusal,
        sharing_store=_moby.SHARING_STORE,
    ),
    kernel_options=(*NAMESPACE_OPTIONS, "CGROUP_BPF", "OVERLAY_FS"),
    needs_controllers=True,
    units=("docker.service", "containerd.service"),
    client="docker",
    debian_packages=("docker.io", "docker-cli"),
    in_every_demo=True,
    programs=("dockerd", "docker", "containerd"),
    owner_units=("docker.*", "containerd.service", "snap.docker.*"),
    owner_programs=("docker", "docker-compose"),
)
