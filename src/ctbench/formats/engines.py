"""What each engine can give a service. The host foretells it, and the agent records it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ctbench.formats.apps.services import ROOT_USERS, Network, Service

# Yields what a service would lack or get differently, each as the rest of a sentence about it.
Gap = Callable[[Service], Iterable[str]]

# Flatpak links these from /usr, which is all that a runtime holds.
FOLDED_INTO_USR = ("bin", "sbin", "lib", "lib64", "etc")

_PODMANS_LOG_OPTIONS = ("--log-opt=max-size=", "--log-opt=tag=")


def is_flatpaks_own(path: str) -> bool:
    return PurePosixPath(path).parts[1] in (*FOLDED_INTO_USR, "usr", "app")


def passes_systemd(variable: str) -> bool:
    return bool(re.match(r"[A-Za-z_]\w*=", variable, re.ASCII))


def _if(wanted: Callable[[Service], object], said: str) -> Gap:
    return lambda service: [said] if wanted(service) else []


def _docker_options(service: Service) -> Iterator[str]:
    if keys := dict.fromkeys(key for key, _ in service.docker_options):
        yield f"runs without {', '.join(keys)}: only Docker's command line takes that"


def _journal(service: Service) -> Iterator[str]:
    if service.log_driver not in ("", "journald", "none"):
        yield f"logs to the journal, not by the driver {service.log_driver}"


def _odd_variables(service: Service) -> Iterator[str]:
    if odd := [one.partition("=")[0] for one in service.environment if not passes_systemd(one)]:
        yield f"lacks the variable {', '.join(odd)}: systemd passes no such name"


def _unmapped_ports(service: Service) -> Iterator[str]:
    for port in service.ports:
        if port.published != port.target:
            yield f"listens on the port {port.target}, not {port.published}: there is no mapping"
        elif port.is_local:
            yield f"is not confined to loopback on the port {port.target}"


def _reserved_folders(service: Service) -> Iterator[str]:
    targets = (*(mount.target for mount in service.mounts), *dict(service.tmpfs))
    if reserved := [*filter(is_flatpaks_own, targets)]:
        yield f"lacks the volume {' '.join(reserved)}: Flatpak reserves it"


def _podmans_logs(service: Service) -> Iterator[str]:
    if service.log_driver == "local":
        yield "logs by the driver json-file: Podman has no driver local"
    if not all(podman_takes(option) for _, option in service.docker_options):
        yield "gets only max-size and tag of its logging options: Podman has no others"


def podman_takes(option: str) -> bool:
    return not option.startswith("--log-opt=") or option.startswith(_PODMANS_LOG_OPTIONS)


def _names_capabilities(service: Service) -> object:
    return service.added_capabilities or service.dropped_capabilities


class Abilities(NamedTuple):
    networks: tuple[Network, ...] = ("bridge", "host")  # The first is its usual one.
    gaps: tuple[Gap, ...] = ()
    holds_stacks: bool = True


_UNDER_SYSTEMD = (
    _docker_options,
    _journal,
    _if(lambda one: ":" in one.restart, "is restarted after any number of failures"),
)
ABILITIES = {
    "baseline": Abilities(("host",), (*_UNDER_SYSTEMD, _odd_variables, _unmapped_ports)),
    "docker": Abilities(),
    "balena": Abilities(),
    "podman": Abilities(gaps=(_podmans_logs,)),
    "lxc": Abilities(gaps=_UNDER_SYSTEMD),
    "lxc-unprivileged": Abilities(holds_stacks=False),
    "nspawn": Abilities(
        gaps=(
            *_UNDER_SYSTEMD,
            _odd_variables,
            _if(
                lambda one: one.user not in ROOT_USERS,
                "runs as root: nspawn needs getent in the image",
            ),
        )
    ),
    "flatpak": Abilities(
        ("host",),
        (
            *_UNDER_SYSTEMD,
            _unmapped_ports,
            _reserved_folders,
            _if(lambda one: one.devices, "gets every device: Flatpak cannot grant just one"),
            _if(lambda one: any(one.limits), "is limited by systemd: Flatpak has no limits"),
            _if(_names_capabilities, "keeps Flatpak's capabilities: they cannot be chosen"),
        ),
    ),
    "incus": Abilities(("bridge",), holds_stacks=False),
    "kvm": Abilities(
        ("bridge",),
        (
            _if(lambda one: one.devices, "gets no device: a virtual machine has its own"),
            _if(
                lambda one: one.bus_names,
                "cannot reach D-Bus: no socket crosses into a virtual machine",
            ),
            _if(
                lambda one: one.limits.processes,
                "has no limit on processes: they are the guest kernel's",
            ),
        ),
        holds_stacks=False,
    ),
}
_UNDECLARED = Abilities(holds_stacks=False)


def unmet(engine: str, service: Service) -> list[str]:
    return [said for gap in ABILITIES.get(engine, _UNDECLARED).gaps for said in gap(service)]


def other_network(engine: str, networks: Sequence[Network], service: Service) -> list[str]:
    said = f"is on the {networks[0]} network: {engine} has no other"
    return [] if service.network in networks else [said]


def refusal(engine: str, services: Sequence[Service]) -> str:
    """Why the engine cannot run them at all, if so."""
    abilities = ABILITIES.get(engine, _UNDECLARED)
    stack = [service for service in services if service.is_layered]
    if stack and not abilities.holds_stacks:
        return "ctbench cannot give this engine a compose file"
    listeners: dict[tuple[int, str], str] = {}
    for service in stack if "bridge" not in abilities.networks else ():
        for port in service.ports:
            first = listeners.setdefault((port.target, port.protocol), service.name)
            if first != service.name:
                both = f"{first} and {service.name} both listen on the port {port.target}"
                return f"{both}, and there is only the host's network"
    return ""
