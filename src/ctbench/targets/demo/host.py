"""What the demo needs from this computer: packages, a cache folder, and KVM if it works.

The set-up scripts import this before anything is installed: keep it to the standard library.
"""

import os
import platform
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from ctbench.formats import boards
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs
from ctbench.targets.qemu.machine import EMULATED_ARM, Machine, boots_within

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")

_KVM_PROBE_S = 10


@dataclass(frozen=True)
class Architecture:
    debian: str
    emulated: Machine
    kvm_hardware: tuple[str, ...]

    @property
    def is_foreign(self) -> bool:
        return self != architecture()

    @property
    def further_programs(self) -> tuple[str, ...]:
        """What boots a foreign guest, and runs its packages' scripts while it is being made."""
        system = self.emulated.program
        user = f"{system.replace('-system', '')}-static"
        return (system, user, "arch-test") if self.is_foreign else ()


_PC = Machine("qemu-system-x86_64", ("-M", "pc", "-accel", "tcg"), "ttyS0")
_KVM = ("-accel", "kvm", "-cpu", "host")
BY_DEBIAN_NAME = {
    "amd64": Architecture("amd64", _PC, ("-M", "pc", *_KVM)),
    "arm64": Architecture("arm64", EMULATED_ARM, ("-M", "virt,gic-version=max", *_KVM)),
}


def architecture(debian: str | None = None) -> Architecture:
    """The one of that name, or else this computer's."""
    own = boards.oci_architecture(platform.machine())  # Debian calls these two as OCI does.
    if sys.platform != "linux" or own not in BY_DEBIAN_NAME:
        raise InputError(
            "The demo makes its guest on x86-64 or ARM64 Linux only.",
            "Run it on Debian 12, Ubuntu 24.04 or later; on Windows, inside WSL 2.",
        )
    return BY_DEBIAN_NAME[debian or own]


def kvm_machine(kernel: Path) -> Machine | None:
    """Inside a virtual machine /dev/kvm may open and still not run a kernel, so this boots one."""
    machine = replace(architecture().emulated, hardware=architecture().kvm_hardware)
    usable = os.access("/dev/kvm", os.R_OK | os.W_OK)
    return machine if usable and boots_within(machine, kernel, _KVM_PROBE_S) else None


def cache() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ctbench")
    folder.mkdir(parents=True, exist_ok=True)
    return folder.absolute()


def missing_packages(*more_programs: str) -> list[str]:
    needed = ["debugfs", "fakeroot", "mcopy", "mmdebstrap", "sfdisk", *more_programs]
    needed.append(architecture().emulated.program)
    if os.geteuid():
        needed.append("newuidmap")
    missing = [programs.DEBIAN_PACKAGES[name] for name in needed if not programs.locate(name)]
    return sorted(missing + ([] if KEYRING.exists() else ["debian-archive-keyring"]))


def install(packages: list[str]) -> None:
    apt = [*(["sudo"] if os.geteuid() else []), "apt-get"]
    command = [*apt, "install", "--yes", "--no-install-recommends", *packages]
    said = ""
    if all(map(shutil.which, apt)):
        print("Installing them, which may take a few minutes.", file=sys.stderr)
        # One unreachable third-party source fails the update, but need not stop the install.
        subprocess.run([*apt, "update"], capture_output=True)
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if done.returncode == 0:
            return
        said = f" apt-get says: {done.stderr.strip()[-600:]}"
    raise InputError(
        f"Could not install {', '.join(packages)}.{said}",
        f"Install them yourself, then run this again. On Debian or Ubuntu: {shlex.join(command)}",
    )
