"""Podman, as root."""

from collections.abc import Iterator

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import EngineSpec, Tuning, Upkeep, cannot, docker
from ctbench.formats.variants import Document, TuningOption, Variant, documents
from ctbench.formats.variants.documents import Place

CONTAINERS_FILE, STORAGE_FILE = "/etc/containers/containers.conf", "/etc/containers/storage.conf"
_LOG_OPTIONS = ("--log-opt=max-size=", "--log-opt=tag=")
# A storage.conf must state these, which are the defaults where there is none.
_USUAL_STORAGE = {
    "driver": "overlay",
    "graphroot": "/var/lib/containers/storage",
    "runroot": "/run/containers/storage",
}
_PLACES = ("graphroot", "runroot", "imagestore", "static_dir", "tmp_dir", "volume_path")


def takes_option(option: str) -> bool:
    return not option.startswith("--log-opt=") or option.startswith(_LOG_OPTIONS)


def _gaps(service: Service) -> Iterator[str]:
    if service.log_driver == "local":
        yield cannot("logs by the driver json-file", "use the driver local")
    if not all(takes_option(option) for _, option in service.docker_options):
        yield cannot("gets only max-size and tag of its logging options", "take others")


def _files(variant: Variant) -> dict[str, Document]:
    settings = dict(variant.settings)
    storage = {"storage": settings.pop("storage")} if "storage" in settings else {}
    if variant.runtime:
        settings = documents.merged(settings, {"engine": {"runtime": variant.runtime}})
    return {CONTAINERS_FILE: settings, STORAGE_FILE: storage}


def _refusal(place: Place) -> str:
    if place[0] == "settings" and len(place) == 2:
        return "lacks its table, as in settings.engine.events_logger"
    if place[0] == "settings" and place[2] in _PLACES:
        return "cannot be set: ctbench chooses where a variant keeps its files"
    return ""


_CATALOGUE = (
    TuningOption(
        Variant("podman", "crun", runtime="crun"),
        drawback="crun is one more package, where runc is Podman's runtime now",
        source="https://github.com/containers/crun#performance",
    ),
    TuningOption(
        Variant("podman", "transient-store", {"storage": {"transient_store": True}}),
        drawback="containers do not outlast a reboot, so each boot creates them, as Quadlet does",
        source="podman(1), --transient-store",
    ),
    TuningOption(
        Variant("podman", "no-health-events", {"engine": {"healthcheck_events": False}}),
        drawback="`podman events` no longer tells of health checks",
        source="containers.conf(5), healthcheck_events",
        group="events",
    ),
    TuningOption(
        Variant("podman", "no-events", {"engine": {"events_logger": "none"}}),
        drawback="`podman events` stops working, and so does `podman logs --follow` with journald",
        source="containers.conf(5), events_logger",
        group="events",
    ),
)

SPEC = EngineSpec(
    "podman",
    order=30,
    colour="#56b4e9",
    upkeep=Upkeep(
        "Apache-2.0; crun GPL-2.0",
        "the Containers project",
        "meta-virtualization, 5.8",
        "pulling the changed layers of an image",
    ),
    gaps=_gaps,
    update_methods={"plain": "a pull", "delta": "a pull with zstd:chunked"},
    tuning=Tuning(
        takes=("settings", "runtime"),
        files=_files,
        new_files={STORAGE_FILE: {"storage": _USUAL_STORAGE}},
        refusal=_refusal,
        catalogue=_CATALOGUE,
        sharing_store=(
            *("runtime", "settings.containers.log_"),
            *("settings.engine.events_", "settings.engine.healthcheck_events"),
        ),
    ),
    kernel_options=docker.SPEC.kernel_options,
    needs_controllers=True,
    client="podman",
    api_socket="/run/podman/podman.sock",
    yocto_packages=("aardvark-dns", "container-host-config", "netavark", "podman"),
    # netavark only recommends nftables and aardvark-dns, but needs them for a bridge and for names.
    debian_packages=("podman", "crun", "netavark", "nftables", "aardvark-dns"),
    programs=("podman",),
    owner_units=("podman.*", "podman-*"),
    owner_programs=("podman", "podman-compose"),
)
