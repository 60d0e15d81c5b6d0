"""What a service lacks under the engines that leave its supervision to systemd."""

import re
from collections.abc import Collection, Iterator

from ctbench.formats.apps.services import UNCONFINED, Service
from ctbench.formats.engines import cannot, not_yet

INIT = "--init="
_NO_SECURITY_MODULE = tuple(
    f"--security-opt={module}{sign}{off}"
    for module, off in (("apparmor", "unconfined"), ("label", "disable"))
    for sign in ":="
)


def passes_systemd(variable: str) -> bool:
    return bool(re.match(r"[A-Za-z_]\w*=", variable, re.ASCII))


def foreign_gaps(service: Service, always_has: Collection[str] = ()) -> Iterator[str]:
    """Of an engine without Docker's command line. `always_has` are options that it needs not."""
    needless = (*_NO_SECURITY_MODULE, *always_has)
    options = (key for key, option in service.docker_options if not option.startswith(needless))
    if keys := dict.fromkeys(options):
        yield not_yet(f"runs without {', '.join(keys)}")
    if service.seccomp not in ("", UNCONFINED):
        yield not_yet("runs without its seccomp profile", "translate one for this engine")
    if service.engine_sockets:
        yield cannot("gets no engine's socket", "serve Docker's API")


def unit_gaps(service: Service, always_has: Collection[str] = ()) -> Iterator[str]:
    yield from foreign_gaps(service, always_has)
    if service.log_driver not in ("", "journald", "none"):
        yield cannot("logs to the journal", f"use the driver {service.log_driver}")
    if ":" in service.restart:
        yield not_yet("is restarted after any number of failures", "have them counted")


def odd_variables(service: Service) -> Iterator[str]:
    if odd := [one.partition("=")[0] for one in service.environment if not passes_systemd(one)]:
        yield cannot(f"lacks the variable {', '.join(odd)}", "pass such a name")


def shared_network_gaps(service: Service) -> Iterator[str]:
    """Of an engine that gives a service no network, and no host name, of its own."""
    for port in service.ports:
        if port.published != port.target:
            yield cannot(f"listens on the port {port.target}, not {port.published}", "map ports")
        elif address := port.host_address:
            yield cannot(f"is not confined to {address} on the port {port.target}", "map ports")
    if service.sysctls:
        yield cannot("runs without its sysctls", "set them for one service alone")
    if service.hostname:
        yield cannot("has the device's host name", "give it another")
