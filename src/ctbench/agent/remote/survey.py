"""What the device has, and what it lacks. It only looks."""

import hashlib
import ipaddress
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import machine
from ctbench.agent.remote import (
    existing_services,
    mounts,
    network,
    remote_paths,
    rounds,
    sandbox,
    setups,
)
from ctbench.agent.remote.systemd import COMMANDS
from ctbench.formats.engines.native.placement import BRIDGE_SUBNET, SYSTEM_BUS
from ctbench.formats.remote import BASELINE, ENGINES, Blocker, ExistingServices, Setup, Survey

_PASSED_OVER = {"incus": "Incus", "lxd": "LXD", "k3s": "k3s", "kubelet": "Kubernetes"}
_PROGRAMS = {"ip": "iproute2", "ldd": "libc-bin", "nsenter": "util-linux", "tar": "tar"}
_PASSING = ("tmpfs", "ramfs", "overlay")
_UFW = Path("/etc/ufw/ufw.conf")


def take(wanted: list[str], reboots: bool) -> Survey:
    """`wanted` is empty for every engine that is found."""
    found = [name for name, programs in ENGINES.items() if all(map(shutil.which, programs))]
    chosen = list(dict.fromkeys([BASELINE, *(wanted or found)]))
    existing = existing_services.find(chosen, reboots)
    taken, unsupported = _setups(chosen)
    needs = [*_software(chosen), *unsupported, *_place(), *_sandbox(chosen)]
    survey = Survey(
        board=board(),
        boot_id=machine.boot_id(),
        system=machine.system(),
        model=machine.model(),
        machine=_architecture(),
        engines=chosen,
        passed_over=[title for program, title in _PASSED_OVER.items() if shutil.which(program)],
        household=existing,
        setups=taken,
        needs=[*needs, *_clashes(existing, taken, reboots)],
        notes=[*_notes(existing)],
        state=rounds.state(),
    )
    if survey["state"] != "absent":
        survey["order"] = rounds.read_order()
        survey["board"] = survey["order"]["board"]
    return survey


def board() -> str:
    """Copies of one image share a name and a machine ID, and many boards have no serial number."""
    links = sorted(Path("/sys/class/net").glob("*/device"))
    fixed = (one for one in links if _text(one.with_name("addr_assign_type")) == "0")
    marks = [machine.serial_number(), _text(Path("/etc/machine-id"))]
    marks += [_text(link.with_name("address")) for link in fixed]
    name = re.sub(r"[^A-Za-z0-9]+", "-", os.uname().nodename.partition(".")[0]).strip("-")
    return f"{name or 'device'}-{hashlib.sha256(repr(marks).encode()).hexdigest()[:6]}"


def _architecture() -> str:
    """The engines': 32-bit Raspberry Pi OS boots a 64-bit kernel."""
    kernels = machine.architecture()
    return "armv7l" if kernels == "aarch64" and sys.maxsize < 2**32 else kernels


def _software(chosen: list[str]) -> Iterator[Blocker]:
    for name in chosen:
        if lacking := [program for program in ENGINES[name] if not shutil.which(program)]:
            cause = f"{name} is not installed: there is no {' and no '.join(lacking)}."
            yield Blocker(cause=cause, remedy="Install it, or leave it out of --engine.")
    if chosen == [BASELINE]:
        known = ", ".join(name for name in ENGINES if name != BASELINE)
        yield Blocker(cause="There is no engine to measure.", remedy=f"Install one of: {known}.")
    for program, package in _PROGRAMS.items():
        if not shutil.which(program):
            yield Blocker(cause=f"There is no {program}.", remedy=f"On Debian it is in {package}.")
    if not SYSTEM_BUS.exists():
        yield Blocker(cause="D-Bus is not running.", remedy="Install dbus; a workload uses it.")


def _setups(chosen: list[str]) -> tuple[dict[str, Setup], list[Blocker]]:
    taken, needs = {}, []
    for name in chosen:
        try:
            if setup := setups.read(name):
                taken[name] = setup
        except setups.Unsupported as error:
            remedy = f"Leave {name} out by naming the others with --engine, or use a ctbench image."
            needs.append(Blocker(cause=str(error), remedy=remedy))
    return taken, needs


def _sandbox(chosen: list[str]) -> Iterator[Blocker]:
    """Tries one out, since no engine is started without it."""
    if not shutil.which("nsenter"):
        return
    programs = {shutil.which(program) for name in chosen for program in ENGINES[name]}
    try:
        with sandbox.trial() as namespace:
            COMMANDS.run(*sandbox.entering(namespace), "true")
            for program in sorted(filter(None, programs)):
                if not COMMANDS.succeeds(*sandbox.entering(namespace), "test", "-x", program):
                    cause = f"{program} lies outside /usr and /opt, where the sandbox hides it."
                    yield Blocker(cause=cause, remedy="Install it there, or leave its engine out.")
    except (OSError, StepFailed) as error:
        yield Blocker(
            cause=f"The engines cannot be kept from your files, for want of a sandbox: {error}",
            remedy="Allow root to make a mount namespace there, or use a ctbench image.",
        )


def _place() -> Iterator[Blocker]:
    below = paths.STATE if paths.STATE.exists() else paths.STATE.parent
    remedy = f"Mount a writable ext4 or the like on {paths.STATE}, at every boot."
    if os.statvfs(below).f_flag & (os.ST_RDONLY | os.ST_NOEXEC):
        yield Blocker(cause=f"{below} is read-only or noexec.", remedy=remedy)
    elif (kind := mounts.file_system(below)) in _PASSING:
        remedy = f"On Raspberry Pi OS, turn the overlay off with raspi-config. Or: {remedy}"
        yield Blocker(cause=f"{below} is on {kind}, which cannot keep a store.", remedy=remedy)
    if os.statvfs("/etc").f_flag & os.ST_RDONLY:
        yield Blocker(cause="/etc is read-only.", remedy="Make it writable for the measurement.")
    strangers = {one.name for one in paths.STATE.glob("*")} - {"lost+found"}
    if strangers and not remote_paths.HOME.exists():
        cause = f"{paths.STATE} holds files that are not of `ctbench ssh`."
        yield Blocker(cause=cause, remedy="Move them aside: that folder is removed at the end.")


def _clashes(
    existing: ExistingServices, taken: dict[str, Setup], reboots: bool
) -> Iterator[Blocker]:
    if remote_paths.HELD.exists():  # The bridge is ctbench's own, and nothing of the owner's runs.
        return
    addresses = re.findall(r"inet ([\d./]+)", COMMANDS.run("ip", "-4", "address"))
    for address, subnet in product(addresses, map(ipaddress.ip_network, network.SUBNETS)):
        if ipaddress.ip_interface(address).network.overlaps(subnet):
            cause = f"The address {address} overlaps {subnet}, which the containers get."
            yield Blocker(cause=cause, remedy="Take that network down, or give it other addresses.")
    for name in () if reboots else {one["engine"] for one in existing["containers"]}:
        if name in taken and taken[name]["live_restore"]:
            cause = f"{name} has live-restore, so its containers would outlive its daemon."
            yield Blocker(cause=cause, remedy="Stop them yourself, or leave out --no-reboot.")


def _notes(existing: ExistingServices) -> Iterator[str]:
    if not existing["doors"]:
        yield (
            "No unit of OpenSSH or Dropbear is running, so logins cannot be kept out of the "
            "measurements. They are recorded."
        )
    if "ENABLED=yes" in _text(_UFW):
        yield (
            "ufw is on, and by default keeps containers from the device. If a self-test fails: "
            f"sudo ufw allow from {BRIDGE_SUBNET}"
        )


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(errors="replace").strip()
    return ""
