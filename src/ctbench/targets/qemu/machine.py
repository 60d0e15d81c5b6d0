"""QEMU command lines. No machine has a network, a display or a monitor."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from ctbench.hostutil import programs


@dataclass(frozen=True)
class Machine:
    """`hardware` is QEMU's options for the board; `console` is its serial port in Linux."""

    program: str
    hardware: tuple[str, ...]
    console: str

    @property
    def uses_kvm(self) -> bool:
        return "kvm" in self.hardware

    def command(self, kernel: Path, arguments: list[str], *options: str) -> list[str]:
        """Boots `kernel` with these arguments, with its console on standard input and output."""
        line = " ".join([*arguments, *self.kernel_arguments])
        return self.from_firmware("-kernel", str(kernel), "-append", line, *options)

    def from_firmware(self, *options: str) -> list[str]:
        return [
            programs.require(self.program),
            *("-nodefaults", "-no-user-config", "-display", "none", "-nic", "none"),
            *(*self.hardware, "-serial", "stdio", *options),
        ]

    @property
    def kernel_arguments(self) -> list[str]:
        arguments = []
        if not self.uses_kvm:
            # At new addresses each program would be translated anew, and start at half the speed.
            arguments.append("norandmaps")
            if self.program == "qemu-system-x86_64":
                # QEMU 7.2's cmpxchg16b can spoil the flags, and an interrupt then panics Linux.
                arguments.append("clearcpuid=cx16")
        return [*arguments, f"console={self.console}"]


# Like the Pi 4: with the hypervisor's mode, and without pointer authentication, which is costly.
EMULATED_ARM = Machine(
    "qemu-system-aarch64", ("-M", "virt,virtualization=on", "-cpu", "max,pauth=off"), "ttyAMA0"
)


def drive(disk: Path, interface: str) -> list[str]:
    name = str(disk.absolute()).replace(",", ",,")
    return ["-drive", f"file={name},format=raw,id=card,if={interface}"]


def virtual_board(disk: Path, cpus: int, memory_mib: int) -> list[str]:
    """The options for a card as /dev/vda, with a source of entropy and a watchdog."""
    return [
        *("-smp", str(cpus), "-m", str(memory_mib)),
        *drive(disk, "none"),
        # By default a full disk on the host would pause the guest, in silence.
        *("-device", "virtio-blk-pci,drive=card,werror=report"),
        *("-device", "virtio-rng-pci"),
        *("-device", "i6300esb"),
    ]


def has_board(program: str, board: str) -> bool:
    listing = programs.run(program, "-M", "help").stdout
    return any(line.split()[:1] == [board] for line in listing.splitlines())


def boots_within(machine: Machine, kernel: Path, seconds: float) -> bool:
    """Whether the kernel gets as far as looking for a root file system, of which it has none."""
    command = machine.command(kernel, ["panic=-1", "quiet"], "-m", "256", "-no-reboot")
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return False
    return b"Unable to mount root fs" in done.stdout
