"""A virtual machine for each container: QEMU with KVM, the host's kernel, and the image by 9p."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Word
from ctbench.agent.engines import _bridge
from ctbench.agent.failures import StepFailed
from ctbench.agent.services.containers import PYTHON, Container
from ctbench.formats import boards
from ctbench.formats.apps.services import IN_PAYLOAD
from ctbench.formats.engines.kvm import SPEC
from ctbench.formats.engines.native import bridge
from ctbench.formats.engines.native.placement import BRIDGE_PREFIX, bridge_address

_QEMU = "qemu-system-aarch64"
_KERNELS = [Path("/boot", name) for board in boards.BOARDS for name in board.kernels]
_MEMORY_MIB = 384  # Only what the guest touches is taken from the host.
_NINE_P = "trans=virtio,version=9p2000.L,cache=loose,msize=262144"


class Kvm(_bridge.Bridged):
    spec = SPEC
    has_own_kernel = True

    def prepare(self) -> None:
        if not Path("/dev/kvm").exists():
            remedy = "the kernel must start in the hypervisor's mode (EL2)"
            raise StepFailed.own("self-test", f"there is no /dev/kvm; {remedy}")

    def describe(self) -> dict[str, str]:
        version = self.commands.run(_QEMU, "--version").split()[3]
        return {"version": f"QEMU {version}", "storage driver": "9p", "seccomp": "none"}

    def unit_properties(self, container: Container) -> list[str]:
        # The machine's size is its limit on memory, and its processes are not the host's.
        return ["MemoryMax=infinity", "TasksMax=infinity"]

    def command_line(self, container: Container) -> Sequence[Word]:
        orders = paths.RUNTIME / f"{container.name}.vm"
        orders.mkdir(exist_ok=True)
        (orders / "orders.json").write_text(json.dumps(_orders(container)))
        plug = orders / "plug"
        plug.write_text(f'#!/bin/sh\nip link set "$1" master {_bridge.NAME}\nip link set "$1" up\n')
        plug.chmod(0o755)
        shares = {"/dev/root": self.root(IN_PAYLOAD), "orders": orders}
        shares |= {"image": self.root(container.service.image)}
        shares |= {f"folder{n}": folder.on_host for n, folder in enumerate(container.folders)}
        # The payload's Python is the guest's init, whatever the image.
        init = f"init={PYTHON} -- -m ctbench.workloads.vm_init"
        arguments = f"rw rootfstype=9p rootflags={_NINE_P} console=hvc0 quiet panic=-1 {init}"
        hardware = bridge.hardware_address(str(container.address))
        memory_mib = container.service.limits.memory_mib or _MEMORY_MIB
        return [
            *(_QEMU, "-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"),
            *("-M", "virt,gic-version=host,accel=kvm", "-cpu", "host"),
            *("-smp", str(os.cpu_count()), "-m", str(memory_mib)),
            *("-kernel", next(filter(Path.exists, _KERNELS), _KERNELS[0]), "-append", arguments),
            *("-chardev", "stdio,id=log", "-device", "virtio-serial-device"),
            *("-device", "virtconsole,chardev=log"),
            *(
                "-netdev",
                f"tap,id=net,ifname={bridge.link(container)},script={plug},downscript=no",
            ),
            *("-device", f"virtio-net-device,netdev=net,mac={hardware}"),
            *_shares(shares),
        ]


def _orders(container: Container) -> dict[str, object]:
    service = container.service
    return {
        "command": service.command,
        "environment": service.environment,
        "working_folder": service.working_folder or "/",
        "user": container.account,
        "folders": [str(folder.inside) for folder in container.folders],
        "address": f"{container.address}/{BRIDGE_PREFIX}",
        "gateway": bridge_address(1),
        "mount_options": _NINE_P,
    }


def _shares(folders: dict[str, Path]) -> Iterator[str]:
    for number, (tag, path) in enumerate(folders.items()):
        yield from ("-fsdev", f"local,id=s{number},path={path},security_model=passthrough")
        yield from ("-device", f"virtio-9p-device,fsdev=s{number},mount_tag={tag}")


ENGINE = Kvm
