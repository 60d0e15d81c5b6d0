"""A service's keys. Each is taken out as it is honoured, so that what is left can be named."""

import re
from collections.abc import Iterator
from typing import Any

from ctbench.applications.listing import Document

# By the key, the option of `docker run` that says the same.
_DOCKER_OPTIONS = {
    "cgroup": "cgroupns",
    "cpu_period": "cpu-period",
    "cpu_quota": "cpu-quota",
    "cpu_shares": "cpu-shares",
    "cpuset": "cpuset-cpus",
    "deploy.resources.reservations.memory": "memory-reservation",
    "init": "init",
    "ipc": "ipc",
    "logging.options": "log-opt",
    "mac_address": "mac-address",
    "mem_reservation": "memory-reservation",
    "memswap_limit": "memory-swap",
    "oom_score_adj": "oom-score-adj",
    "pid": "pid",
    "security_opt": "security-opt",
    "stdin_open": "interactive",
    "tty": "tty",
    "uts": "uts",
}
# These concern building and deploying, neither of which is measured.
_IGNORED = re.compile(
    r"(annotations|attach|build|develop|labels|profiles|pull_policy|x-[^.]*"
    r"|healthcheck\.start_interval|ports\.(name|app_protocol)"
    r"|deploy\.(labels|mode|placement|rollback_config|update_config)"
    r"|volumes\.(consistency|bind\.selinux))(?=\.|$)"
)
_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}


def take(keys: Document, path: str, default: Any = None) -> Any:
    """`path` has a dot between its steps."""
    *above, last = path.split(".")
    for step in above:
        keys = keys.get(step) or {}
    value = keys.pop(last, None)
    return default if value is None else value


def take_docker_options(keys: Document) -> Iterator[tuple[str, str]]:
    for path, option in _DOCKER_OPTIONS.items():
        yield from ((path, f"--{option}={word}") for word in _words(take(keys, path, [])))


def _words(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={one}" for name, one in value.items()]
    if isinstance(value, list):
        return [*map(str, value)]
    return [str(value).lower() if isinstance(value, bool) else str(value)]


def seconds(duration: str | None) -> float:
    """Of a duration such as 1m30s."""
    parts = re.findall(r"([\d.]+)([a-zµ]+)", duration or "")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in parts)


def left(keys: Document) -> tuple[list[str], list[str]]:
    """The names of those that were not taken: first those that would matter, then the others."""
    paths = dict.fromkeys(_paths(keys))
    idle = {path: found[1] for path in paths if (found := _IGNORED.match(path))}
    return [path for path in paths if path not in idle], sorted(set(idle.values()))


def _paths(value: object, above: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, one in value.items():
            yield from _paths(one, f"{above}.{key}" if above else key)
    elif isinstance(value, list):
        for one in value:
            yield from _paths(one, above)
    elif value is not None:
        yield above
