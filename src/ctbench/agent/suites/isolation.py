"""What a container was given, seen from inside it, and what the engine exposes on the host."""

import json
import re
from pathlib import Path
from typing import Any

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.engines import Engine
from ctbench.agent.instruments import exposure
from ctbench.agent.services import peers, tool_exec
from ctbench.agent.services.containers import shared, workload
from ctbench.formats.apps.services import Limits, Service
from ctbench.formats.results import Reading
from ctbench.formats.suites.isolation import PROBE_SECONDS

_LIMITS = Limits(memory_mib=96, cpus=0.5, processes=64)
_CPU_TOLERANCE = 1.4
_NAMESPACES = ("cgroup", "ipc", "mnt", "net", "pid", "user", "uts")
_SECCOMP = {"0": "off", "1": "strict", "2": "filter"}
_SYS_ADMIN = 1 << 21
_MOST_NAMED = 10
_CONTAINERS_OWN = re.compile(r"/[0-9a-f]{64}/.*")  # Its ID differs at every boot.


def measure(bench: Bench) -> Reading:
    # One shared folder, as any real application has, to show that the look would find it.
    given = Service("probe", [], mounts=shared(peers.empty_folder(paths.VOLUME)), limits=_LIMITS)
    with tool_exec.opened(bench, given) as (shell,):
        command = workload("probe", _LIMITS.memory_mib, _LIMITS.processes)
        seen = json.loads(shell.output(command, PROBE_SECONDS).splitlines()[-1])
        facts = describe(seen, bench.engine) | exposure.describe(bench.engine)
    unmet = [f"the isolation probe {said}" for said in bench.engine.unmet(shell.container)]
    return {"values": {}, "facts": facts, "unmet": unmet, "raw": seen}


def describe(
    seen: dict[str, Any], engine: Engine, host: Path = Path("/proc/self")
) -> dict[str, str]:
    status = seen["status"]
    apart = [n for n in _NAMESPACES if seen["namespaces"][n] != str((host / "ns" / n).readlink())]
    inside = int(status["Uid"].split()[1])
    user = next(o + inside - i for i, o, count in seen["uid_map"] if i <= inside < i + count)
    capabilities = int(status["CapEff"], 16)
    admin = "with" if capabilities & _SYS_ADMIN else "without"
    facts = {
        "own namespaces": _named(apart),
        "user on the host": str(user or "root"),
        "capabilities": f"{capabilities.bit_count()}, {admin} SYS_ADMIN"
        if capabilities
        else "none",
        "seccomp": _SECCOMP[status.get("Seccomp", "0")],
        "no new privileges": "yes" if status["NoNewPrivs"] == "1" else "no",
        "security label": seen["label"] or "none",
        "devices": _named(seen["devices"]),
        "writable host paths": _named(_host_paths(seen["writable"], engine, host)),
        "memory limit": _limit(seen["memory"], f"it got {2 * _LIMITS.memory_mib} MiB"),
        "CPU limit": _limit(
            seen["cpus"] > _CPU_TOLERANCE * _LIMITS.cpus, f"it got {seen['cpus']:.1f} CPUs"
        ),
        "process limit": _limit(seen["processes"], f"it got {2 * _LIMITS.processes} threads"),
    }
    if engine.has_own_kernel:  # The numbers that it sees are another kernel's.
        facts["own namespaces"] = "all: a kernel of its own"
        facts["user on the host"] = "none; QEMU runs as root"
        facts["writable host paths"] = str(paths.VOLUME)
        facts["CPU limit"] = "set on QEMU; a guest's clock cannot tell whether it holds"
    return facts


def _host_paths(writable: list[list[str]], engine: Engine, host: Path) -> list[str]:
    """The host's names for the mounts that it may write to, but for devices and the store."""
    mounts = [line.split()[2:5] for line in (host / "mountinfo").read_text().splitlines()]
    found = set()
    for device, source in writable:
        for number, top, place in mounts:
            if number == device and Path(source).is_relative_to(top):
                found.add(Path(place, Path(source).relative_to(top)))
                break
    tops = (path for path in found if not found & set(path.parents) and not path.is_char_device())
    stores = engine.store_folders()
    outside = (str(path) for path in tops if not any(map(path.is_relative_to, stores)))
    return sorted({_CONTAINERS_OWN.sub("/*", path) for path in outside})


def _named(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more or "none"


def _limit(exceeded: bool, got: str) -> str:
    return f"does not hold: {got}" if exceeded else "holds"
