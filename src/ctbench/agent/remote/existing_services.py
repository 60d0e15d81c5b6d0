"""The owner's units and containers: finding them without starting anything, and bringing back."""

import json
import os
import re
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import processes
from ctbench.agent.instruments.processes import Process
from ctbench.agent.remote import systemd
from ctbench.agent.remote.systemd import COMMANDS
from ctbench.formats.engines import engine_specs
from ctbench.formats.remote import ExistingContainer, ExistingServices

_SPECS = engine_specs()
# Two of these daemons would fight over the firewall, so the owner's stops even with no reboot.
DAEMONS = {name: spec.units[0] for name, spec in _SPECS.items() if spec.units and spec.client}
CLIENTS = {name: spec.client for name, spec in _SPECS.items() if spec.client}
# Each engine's own units, and the programs by which other units use it.
_SIGNS = {name: (spec.owner_units, spec.owner_programs) for name, spec in _SPECS.items()}
_SIGNS["kubernetes"] = (("k3s*", "kubelet.*", "crio.*"), ())
_SSHD_UNITS = [
    f"{name}.{kind}" for kind in ("socket", "service") for name in ("ssh", "sshd", "dropbear")
]
# By their cgroups: the containers of which no engine is asked. The first pattern that fits counts.
_UNLISTED = {
    "kubernetes": r"/kubepods.*\b([0-9a-f]{12})[0-9a-f]{52}",
    "rootless": r"/user@\d+\.service/.*(?:libpod|docker|nerdctl)-([0-9a-f]{12})[0-9a-f]{52}",
    "podman": r"/libpod-([0-9a-f]{12})[0-9a-f]{52}",
    "docker": r"[/:](?:docker|balena[a-z-]*)[-/:]([0-9a-f]{12})[0-9a-f]{52}",
    "containerd": r"(?:/|nerdctl-|containerd[-:])([0-9a-f]{12})[0-9a-f]{52}",
    "lxc": r"/lxc\.payload\.([^/]+)",
    "nspawn": r"/machine\.slice/systemd-nspawn@([^/]+)\.service",
    "systemd-machined": r"/machine\.slice/(?:machine-)?(?!libpod-)([^/]+)\.scope",
    "flatpak": r"/app-flatpak-([^/]+)-\d+\.scope",
}
# A unit or a cluster makes these anew at each start, or they keep nothing of their own.
_OUTLAST_A_REBOOT = ("kubernetes", "nspawn", "flatpak")
_PROPERTIES = ("LoadState", "ActiveState", "Transient", "Requires", "BindsTo", "ExecStart")

Unit = dict[str, str]


def find(chosen: Collection[str], reboots: bool) -> ExistingServices:
    """With no reboot, only the daemons that are measured need stand aside."""
    listed = systemd.show(["*.service", "*.socket", "*.timer"], *_PROPERTIES)
    units = [one for one in listed if one["LoadState"] == "loaded" and one["Transient"] == "no"]
    active = {one["Id"] for one in units if one["ActiveState"] in ("active", "activating")}
    aside = [name for name in _SIGNS if reboots or (name in chosen and name in DAEMONS)]
    held = to_hold(units, aside)
    theirs = [one for one in processes.processes() if "/ctbench" not in one.cgroup]
    asked = [name for name, unit in DAEMONS.items() if unit in active]
    # Asked with none running, Podman would set up a store.
    if reboots and any(_is_podmans_for_root(one) for one in theirs):
        asked.append("podman")
    commands = [one["ExecStart"] for one in units if one["Id"] in active]
    inspected = [(name, one) for name in asked for one in _inspected(name)]
    containers = [running(name, one, active, commands) for name, one in inspected if name in aside]
    for one in unlisted(theirs, [one["Id"] for _, one in inspected]):
        if reboots or (one["engine"] == "docker" and "docker" in aside):  # As with snap's Docker.
            containers.append(one)
    return ExistingServices(
        held=held,
        active=[name for name in held if name in active],
        doors=[name for name in _SSHD_UNITS if name in active],
        containers=containers,
    )


def _is_podmans_for_root(process: Process) -> bool:
    """A user's own monitor is told to keep its files below /run/user or /tmp."""
    return process.name == "conmon" and any("/run/libpod/" in word for word in process.command)


def to_hold(units: list[Unit], engines: Collection[str]) -> list[str]:
    patterns, programs = ([w for name in engines for w in _SIGNS[name][n]] for n in (0, 1))
    own = {one["Id"] for one in units if any(fnmatchcase(one["Id"], each) for each in patterns)}
    users = {
        one["Id"]
        for one in units
        if own.intersection(f"{one['Requires']} {one['BindsTo']}".split())
        or _programs_of(one["ExecStart"]).intersection(programs)
    }
    return sorted(name for name in own | users if not name.startswith("ctbench"))


def _programs_of(command: str) -> set[str]:
    """systemd shows `{ path=… ; argv[]=… ; … }`. Any word of a shell's may be a program."""
    started = {Path(path).name for path in re.findall(r"path=(\S+)", command)}
    is_shell = started & {"sh", "bash", "dash", "env"}
    return {Path(word).name for word in re.findall(r"[\w/.-]+", command)} if is_shell else started


def unlisted(
    processes: Collection[Process], known: Collection[str] = (), lxc: Path = Path("/var/lib/lxc")
) -> list[ExistingContainer]:
    """`known` are the IDs of the containers that an engine has listed."""
    cgroups, names = {one.cgroup for one in processes}, set()
    for cgroup in cgroups:
        if not any(one in cgroup for one in known):
            found = ((engine, re.search(pattern, cgroup)) for engine, pattern in _UNLISTED.items())
            names.update([(engine, match[1]) for engine, match in found if match][:1])
    # Podman gives a container no cgroup where its user has no session. Its monitor names it.
    for command in (one.command for one in processes if one.name == "conmon"):
        for identifier in re.findall(r" -c ([0-9a-f]{64})", " ".join(command)):
            if identifier not in known and not any(identifier in cgroup for cgroup in cgroups):
                names.add(("podman", identifier[:12]))
    containers = []
    for engine, name in sorted(names):
        is_safe = engine in _OUTLAST_A_REBOOT or (engine == "lxc" and _is_kept(lxc / name))
        containers.append(
            ExistingContainer(engine=engine, name=name, fate="left" if is_safe else "unknown")
        )
    return containers


def _is_kept(lxc_folder: Path) -> bool:
    file = lxc_folder / "config"
    ephemeral = re.compile(r"^\s*lxc\.ephemeral\s*=\s*1", re.MULTILINE)
    return file.exists() and not ephemeral.search(file.read_text(errors="replace"))


def _inspected(engine: str) -> list[dict[str, Any]]:
    ids = COMMANDS.run(CLIENTS[engine], "ps", "--quiet").split()
    return list(json.loads(COMMANDS.run(CLIENTS[engine], "inspect", *ids))) if ids else []


def running(
    engine: str, inspected: dict[str, Any], active: Collection[str], commands: Iterable[str]
) -> ExistingContainer:
    """`active` are the units that run, and `commands` are theirs."""
    name = inspected["Name"].lstrip("/")
    # podman-compose gives this label whether or not there is such a unit.
    unit = (inspected["Config"].get("Labels") or {}).get("PODMAN_SYSTEMD_UNIT")
    run_by_unit = re.compile(rf" run .*--name[= ]{re.escape(name)} ")
    if unit in active or any(map(run_by_unit.search, commands)):
        return ExistingContainer(
            engine=engine, name=name, fate="left"
        )  # Its unit makes it at each start.
    is_removed = inspected["HostConfig"].get("AutoRemove")
    return ExistingContainer(
        engine=engine, name=name, fate="removed" if is_removed else "restarted"
    )


def joined(first: ExistingServices, later: ExistingServices) -> ExistingServices:
    """For a measurement that goes on after its owner has used the device."""
    return ExistingServices(
        held=sorted({*first["held"], *later["held"]}),
        active=sorted({*first["active"], *later["active"]}),
        doors=[name for name in _SSHD_UNITS if name in (*first["doors"], *later["doors"])],
        containers=first["containers"]
        + [one for one in later["containers"] if one not in first["containers"]],
    )


def restart(existing: ExistingServices) -> list[str]:
    """Starts what ran before and does not by itself. Returns what could not be started."""
    starts = [("systemctl", "start", "--", *existing["active"])] if existing["active"] else []
    # Starting one that runs does nothing.
    starts += [
        (CLIENTS[one["engine"]], "start", one["name"])
        for one in existing["containers"]
        if one["fate"] == "restarted"
    ]
    # Under a unit, Podman would leave a container's monitor in that unit, to be killed with it.
    os.environ.pop("INVOCATION_ID", None)
    troubles = []
    for command in starts:
        try:
            COMMANDS.run(*command)
        except StepFailed as error:
            troubles.append(f"not all that ran before runs again: {error.detail}")
    return troubles
