"""A card for each engine, made from the cached system, and the command that boots it."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ctbench.applications import room
from ctbench.applications.preparation import Prepared
from ctbench.cards import blank, contents, image
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs, space
from ctbench.targets.demo import host, overlay
from ctbench.targets.demo.base import Base
from ctbench.targets.qemu.guest import Guest
from ctbench.targets.qemu.machine import Machine, virtual_board

MEMORY_MIB = 1024
# One core each lets a two-core host run two guests, and one core is the quickest to emulate.
CPUS = 1

_BOOT_MIB = 128
# Each costs a boot millions of instructions, and no engine needs it.
_UNUSED = (
    "initcall_blacklist=jent_mod_init,init_kprobe_trace,trace_eval_init",
    "initcall_blacklist=bpf_dummy_struct_ops_init,bpf_tcp_ca_kfunc_init",
    # With no key, the modules' signatures are not checked. The built images have none either.
    "initcall_blacklist=load_system_certificate_list",
    "cryptomgr.notests",
    "modprobe.blacklist=ata_piix,ata_generic,i2c_piix4",
    "systemd.mask=dev-hugepages.mount",
    "systemd.mask=sys-kernel-config.mount",
    "systemd.mask=sys-kernel-debug.mount",
    "systemd.mask=sys-kernel-tracing.mount",
    "systemd.mask=systemd-journal-catalog-update.service",
    "systemd.mask=systemd-udev-load-credentials.service",
)


@dataclass(frozen=True)
class GuestFactory:
    """Makes guests in `folder`. A card that is already there is booted as it is."""

    base: Base
    machine: Machine
    folder: Path
    counted: bool = False
    memory_mib: int = MEMORY_MIB

    def disk(self, engine: str) -> Path:
        return self.folder / f"{engine}.img"

    def make_card(
        self,
        engine: str,
        plan: str,
        files: overlay.Overlay,
        result_bytes: int = 0,
        applications: Prepared | None = None,
    ) -> None:
        applications = applications or Prepared()
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / "card.partial"
        boot_mib = _BOOT_MIB + _mib(result_bytes + applications.packed_bytes)
        with self._root_with_room(root_bytes_for(applications)) as system:
            boot = blank.create(partial, boot_mib, _mib(system.stat().st_size))
            contents.put(boot, plan, applications.files)
            root = image.partitions(partial)[1]
            with space.blaming(partial), partial.open("r+b") as disk:
                disk.seek(root.start)
                image.copy_sparsely(system, disk)
        overlay.apply(files, partial, root.start)
        partial.replace(self.disk(engine))

    @contextmanager
    def _root_with_room(self, more_bytes: int) -> Iterator[Path]:
        """Grows a copy: resize2fs cuts a file short if the file system lies at an offset in it."""
        if not more_bytes:
            yield self.base.root
            return
        grown = self.folder / "root.partial"
        try:
            image.unpack(self.base.root, grown)
            size = f"{_mib(grown.stat().st_size + more_bytes)}M"
            # Lazy initialisation would write to the disk during the measurements.
            eager = {"RESIZE2FS_FORCE_ITABLE_INIT": "1"}
            done = programs.run("resize2fs", "-f", grown.absolute(), size, environment=eager)
            if done.returncode:
                cause = f"Could not make room for the applications: {done.stderr.strip()}"
                raise InputError(cause, "Check the free space.", self.folder)
            yield grown
        finally:
            grown.unlink(missing_ok=True)

    def guest(self, engine: str, log: Path, *kernel_arguments: str) -> Guest:
        arguments = [
            *("root=/dev/vda2", "rw", "quiet", "panic=5"),
            # Without the list, SELinux would take AppArmor's place.
            *("apparmor=0", "lsm=landlock,yama"),
            # On a busy host the timer check fails by chance, and the kernel panics.
            "no_timer_check",
            *_UNUSED,
            "systemd.show_status=error",
            f"systemd.setenv=CTBENCH_ENGINE={engine}",
            "systemd.setenv=CTBENCH_SHARED_ROOT=1",
            *kernel_arguments,
        ]
        board = virtual_board(self.disk(engine), CPUS, self.memory_mib)
        command = self.machine.command(
            self.base.kernel, arguments, "-initrd", str(self.base.initrd), *board
        )
        return Guest(engine, self.disk(engine), command, log, self.counted)

    def shell_command(self, engine: str) -> list[str]:
        """Boots to a root shell on this terminal, with the agent installed but not started."""
        arguments = (
            f"systemd.debug_shell={self.machine.console}",
            "systemd.mask=ctbench-agent.service",
        )
        command = self.guest(engine, Path(), *arguments).command
        # With the monitor on the same terminal, Ctrl-C goes to the guest and Ctrl-A X ends QEMU.
        command[command.index("stdio")] = "mon:stdio"
        return command


def root_bytes_for(applications: Prepared) -> int:
    # One copy more than stays, for what an engine stages while it takes an image in.
    return room.root_bytes(applications) + applications.unpacked_bytes


def _mib(size: int) -> int:
    return math.ceil(size / image.MIB)


@contextmanager
def throwaway(base: Base, kvm: bool = True) -> Iterator[GuestFactory]:
    """A factory whose cards are deleted with the context."""
    with tempfile.TemporaryDirectory(prefix="cards-shell-", dir=host.cache()) as folder:
        yield GuestFactory(base, base.machine(kvm), Path(folder))
