"""Podman, as root."""

from collections.abc import Iterator

from ctbench.formats.apps.services import Service
from ctbench.formats.engines import EngineSpec, Upkeep, docker

_LOG_OPTIONS = ("--log-opt=max-size=", "--log-opt=tag=")


def takes_option(option: str) -> bool:
    return not option.startswith("--log-opt=") or option.startswith(_LOG_OPTIONS)


def _gaps(service: Service) -> Iterator[str]:
    if service.log_driver == "local":
        yield "logs by the driver json-file: Podman has no driver local"
    if not all(takes_option(option) for _, option in service.docker_options):
        yield "gets only max-size and tag of its logging options: Podman has no others"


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
    kernel_options=docker.SPEC.kernel_options,
    needs_controllers=True,
    client="podman",
    # netavark only recommends nftables, but makes no bridge without it.
    debian_packages=("podman", "crun", "netavark", "nftables"),
    programs=("podman",),
    owner_units=("podman.*", "podman-*"),
    owner_programs=("podman", "podman-compose"),
)
