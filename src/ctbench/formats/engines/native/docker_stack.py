"""What Docker, balenaEngine and Podman are told of a stack that starts by itself."""

from collections.abc import Iterator
from pathlib import Path

from ctbench.formats.apps.services import UNCONFINED, Mount
from ctbench.formats.engines.native import docker
from ctbench.formats.engines.native.deployment import Deployment
from ctbench.formats.engines.native.placement import BRIDGE_SUBNET, Placement, subnet_of


def options(stack: Deployment, container: Placement) -> list[str]:
    """Those of `docker run`."""
    service, engine = container.service, stack.engine
    sockets = (Mount(engine.api_socket, target) for target in service.engine_sockets)
    given = service._replace(
        host_mounts=(*service.host_mounts, *sockets),
        environment=tuple(variable for variable in service.environment if "=" in variable),
    )
    profile = _profile(stack, container)
    found = docker.run_options(
        engine.name, container._replace(service=given), stack.hardened, stack.has_dns, profile
    )
    for address, *names in container.known_hosts(stack.containers, stack.has_dns):
        found += [f"--add-host={name}:{address}" for name in names]
    if file := stack.layout.secret_variables(service):
        found.append(f"--env-file={file}")
    # The command is whole, also for an image that was pulled later with an entry point of its own.
    return [*found, "--entrypoint="]


def networks(stack: Deployment) -> Iterator[tuple[str, str, str]]:
    """Each one's name, its subnet and its gateway's address."""
    for gateway in stack.gateways:
        subnet = subnet_of(gateway) if gateway else BRIDGE_SUBNET
        first = next(one for one in stack.containers if one.service.gateway == gateway)
        yield docker.network(gateway, stack.layout.name), subnet, first.gateway


def profiles(stack: Deployment) -> dict[Path, str]:
    own = (one for one in stack.containers if one.service.seccomp not in ("", UNCONFINED))
    return {_profile(stack, one): one.service.seccomp for one in own}


def _profile(stack: Deployment, container: Placement) -> Path:
    return stack.layout.config / container.name / "seccomp.json"
