"""A stack under Podman: a Quadlet file for each container, of which systemd makes a service."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.formats.engines.native import docker_stack, stack_units, systemd, units
from ctbench.formats.engines.native.deployment import QUADLETS, Deployment, is_checked
from ctbench.formats.engines.native.placement import Placement

# Quadlet's keys for options of `podman run`. Any other stands in PodmanArgs.
_KEYS = {
    "--add-host": "AddHost",
    "--cap-add": "AddCapability",
    "--cap-drop": "DropCapability",
    "--device": "AddDevice",
    "--env": "Environment",
    "--env-file": "EnvironmentFile",
    "--hostname": "HostName",
    "--ip": "IP",
    "--name": "ContainerName",
    "--network": "Network",
    "--network-alias": "NetworkAlias",
    "--publish": "PublishPort",
    "--pull": "Pull",
    "--stop-timeout": "StopTimeout",
    "--sysctl": "Sysctl",
    "--tmpfs": "Tmpfs",
    "--user": "User",
    "--volume": "Volume",
    "--workdir": "WorkingDir",
}
# The container stays in its unit, and systemd restarts it.
_LEFT_TO_SYSTEMD = ("--cgroup-parent", "--restart")
# Each key has its own rules for quotes, and these characters need none under any.
_PLAIN = re.compile(r"[\w@+=:,./-]+", re.ASCII)
_STOP_MARGIN_S = 20


def files(stack: Deployment) -> dict[Path, str]:
    found = docker_stack.profiles(stack)
    for name, subnet, gateway in docker_stack.networks(stack):
        network = [f"NetworkName={name}", f"Subnet={subnet}", f"Gateway={gateway}"]
        network += [] if stack.has_dns else ["DisableDNS=true"]
        head = [f"Description={stack.layout.name}: network"]
        found[QUADLETS / _network_file(name)] = units.text(Unit=head, Network=network)
    for container in stack.containers:
        found[QUADLETS / f"{container.full_name}.container"] = _container(stack, container)
    checks = {one.name: _check(one) for one in stack.containers if is_checked(one)}
    return found | stack_units.target_of_units(stack, checks)


def _network_file(name: str) -> str:
    return f"{name}_bridge.network"


def _health_command(words: Sequence[str]) -> str:
    """Podman 5.4 misreads a list that begins with CMD, and gives a list of one word to a shell."""
    return json.dumps(words) if len(words) > 1 else f"CMD {words[0]}"


def _check(container: Placement) -> list[str]:
    return ["podman", "healthcheck", "run", container.full_name]


def _container(stack: Deployment, container: Placement) -> str:
    service = container.service
    needs = ["podman.socket"] if service.engine_sockets else []
    head = [*stack_units.service_heading(stack, container, needs)]
    lines = [f"Slice={container.slice}", f"TimeoutStopSec={service.stop_grace_s + _STOP_MARGIN_S}"]
    if service.one_shot:
        lines += stack_units.ONCE
    elif service.restart:
        policy, _, times = service.restart.partition(":")
        head.append(f"StartLimitIntervalSec={'infinity' if times else 0}")
        head += [f"StartLimitBurst={int(times) + 1}"] if times else []
        lines += [f"Restart={policy}", "RestartSec=1"]
    elif service.may_end:
        lines.append("RemainAfterExit=yes")
    lines += stack_units.holding_back(stack, container, _check(container))
    return units.text(Unit=head, Container=_keys(stack, container), Service=lines)


def _keys(stack: Deployment, container: Placement) -> Iterator[str]:
    service, health = container.service, container.service.health
    yield f"Image={stack.images[service.name]}"
    yield f"Exec={' '.join(map(units.quoted, service.command))}"
    others = []
    for option in docker_stack.options(stack, container):
        name, _, value = option.partition("=")
        if name == "--network" and container.address:
            yield f"Network={_network_file(value)}"
        elif name in _KEYS and _PLAIN.fullmatch(value):
            yield f"{_KEYS[name]}={value}"
        elif name not in _LEFT_TO_SYSTEMD:
            others.append(option)
    if is_checked(container):
        others.append(f"--health-cmd={_health_command(health.command)}")
        yield f"HealthInterval={systemd.seconds(health.interval_s)}"
        yield f"HealthTimeout={systemd.seconds(health.timeout_s)}"
        yield f"HealthStartPeriod={systemd.seconds(health.start_s)}"
        yield f"HealthRetries={health.retries}"
    yield from (f"PodmanArgs={units.quoted(option)}" for option in others)
