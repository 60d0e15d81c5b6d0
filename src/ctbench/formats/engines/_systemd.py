"""What a service lacks under the engines that leave its supervision to systemd."""

import re
from collections.abc import Iterator

from ctbench.formats.apps.services import Service


def passes_systemd(variable: str) -> bool:
    return bool(re.match(r"[A-Za-z_]\w*=", variable, re.ASCII))


def unit_gaps(service: Service) -> Iterator[str]:
    if keys := dict.fromkeys(key for key, _ in service.docker_options):
        yield f"runs without {', '.join(keys)}: only Docker's command line takes that"
    if service.log_driver not in ("", "journald", "none"):
        yield f"logs to the journal, not by the driver {service.log_driver}"
    if ":" in service.restart:
        yield "is restarted after any number of failures"


def odd_variables(service: Service) -> Iterator[str]:
    if odd := [one.partition("=")[0] for one in service.environment if not passes_systemd(one)]:
        yield f"lacks the variable {', '.join(odd)}: systemd passes no such name"


def unmapped_ports(service: Service) -> Iterator[str]:
    for port in service.ports:
        if port.published != port.target:
            yield f"listens on the port {port.target}, not {port.published}: there is no mapping"
        elif port.is_local:
            yield f"is not confined to loopback on the port {port.target}"
