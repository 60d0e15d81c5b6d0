"""Docker."""

from ctbench.formats.engines import NAMESPACE_OPTIONS, EngineSpec, Tuning, Upkeep, _moby
from ctbench.formats.variants import Document, TuningOption, Variant

_DAEMON_FILE, _CONTAINERD_FILE = "/etc/docker/daemon.json", "/etc/containerd/config.toml"
# containerd's service for Kubernetes, which version 2 has split into three plugins.
CRI_PLUGINS = (
    *("io.containerd.grpc.v1.cri", "io.containerd.cri.v1.images", "io.containerd.cri.v1.runtime"),
)


def _files(variant: Variant) -> dict[str, Document]:
    return {_DAEMON_FILE: _moby.daemon_settings(variant), _CONTAINERD_FILE: variant.containerd}


def _store(driver: str) -> Document:
    return {"storage-driver": driver, "features": {"containerd-snapshotter": driver != "overlay2"}}


_STORES = "https://github.com/moby/moby/blob/master/daemon/image_store_choice.go"
_SYNC = {"plugins": {"io.containerd.service.v1.diff-service": {"sync_fs": True}}}
_CATALOGUE = (
    *_moby.catalogue("docker"),
    TuningOption(
        Variant("docker", "no-cri", containerd={"disabled_plugins": [*CRI_PLUGINS]}),
        drawback="Kubernetes cannot use this containerd",
        source="containerd-config.toml(5), disabled_plugins",
    ),
    TuningOption(
        Variant("docker", "overlay2", _store("overlay2")),
        drawback="it is no longer the default from Docker 29 on, and images must be pulled again",
        source=_STORES,
        group="store",
    ),
    TuningOption(
        Variant("docker", "containerd-store", _store("overlayfs")),
        drawback="each layer is kept twice, packed and unpacked, and images must be pulled again",
        source=_STORES,
        group="store",
    ),
    TuningOption(
        Variant("docker", "sync-fs", _store("overlayfs"), containerd=_SYNC),
        drawback="a pull waits for the flash after each layer; containerd calls it experimental",
        source="https://github.com/containerd/containerd/blob/main/plugins/services/diff/local.go",
        group="store",
        is_for_power_cuts=True,
    ),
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
    tuning=Tuning(
        takes=("settings", "runtime", "containerd"),
        files=_files,
        # With no version, containerd 1 would expect other names for its plugins.
        new_files={_CONTAINERD_FILE: {"version": 2}},
        refusal=_moby.refusal,
        sharing_store=_moby.SHARING_STORE,
        runtime_kernel_options=_moby.RUNTIME_KERNEL_OPTIONS,
        catalogue=_CATALOGUE,
    ),
    kernel_options=(*NAMESPACE_OPTIONS, "CGROUP_BPF", "OVERLAY_FS"),
    needs_controllers=True,
    units=("docker.service", "containerd.service"),
    client="docker",
    api_socket="/run/docker.sock",
    yocto_packages=("docker-moby",),
    debian_packages=("docker.io", "docker-cli"),
    in_every_demo=True,
    programs=("dockerd", "docker", "containerd"),
    owner_units=("docker.*", "containerd.service", "snap.docker.*"),
    owner_programs=("docker", "docker-compose"),
)
