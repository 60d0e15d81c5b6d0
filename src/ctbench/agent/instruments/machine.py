"""Says what the agent runs on, and how much of that is real."""

import os
import re
from contextlib import suppress
from pathlib import Path

from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed
from ctbench.formats.measuring import counting
from ctbench.formats.results import Cpu

_DEVICE_TREE = Path("/sys/firmware/devicetree/base")
_DMI = Path("/sys/class/dmi/id")


def boot_id() -> str:
    return _first_text(Path("/proc/sys/kernel/random/boot_id"))


def kernel() -> str:
    name = os.uname()
    return f"{name.release} {name.version} {name.machine}"


def architecture() -> str:
    return os.uname().machine


def model() -> str:
    return _first_text(_DEVICE_TREE / "model", _DMI / "product_name") or "unknown"


def serial_number() -> str:
    return _first_text(_DEVICE_TREE / "serial-number", _DMI / "product_serial") or "none"


def system() -> str:
    release = _first_text(Path("/etc/os-release"), Path("/usr/lib/os-release"))
    fields = dict(line.partition("=")[::2] for line in release.splitlines())
    return fields.get("PRETTY_NAME", "Linux").strip("\"'")


def cpu(commands: Commands) -> Cpu:
    if _first_text(Path("/sys/block/vda/serial")) == counting.CARD_SERIAL:
        return "counted"
    hypervisor = commands.run("systemd-detect-virt", "--vm", check=False)
    if not re.fullmatch(r"[\w-]+", hypervisor):  # It also fails to say "none".
        raise StepFailed("command", f"systemd-detect-virt says: {hypervisor}")
    # QEMU's Pi looks like no virtual machine, but has no firmware to give it a serial number.
    if hypervisor == "qemu" or (model().startswith("Raspberry Pi") and serial_number() == "none"):
        return "emulated"
    return "real" if hypervisor == "none" else "virtual"


def ram_mib() -> int:
    return _count("meminfo", "MemTotal:") >> 10


def free_mib() -> int:
    return _count("meminfo", "MemFree:") >> 10


def available_mib() -> int:
    return _count("meminfo", "MemAvailable:") >> 10


def oom_kills() -> int:
    return _count("vmstat", "oom_kill")


def drop_caches() -> None:
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")


def _count(table: str, name: str) -> int:
    return int(re.findall(rf"^{name} +(\d+)", Path("/proc", table).read_text(), re.MULTILINE)[0])


def _first_text(*candidates: Path) -> str:
    for path in candidates:
        with suppress(OSError):
            return path.read_text(errors="replace").strip("\0 \n")
    return ""
