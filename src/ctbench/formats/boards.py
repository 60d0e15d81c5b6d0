"""The boards that ctbench knows. A card's is told from the names of its kernel and device tree."""

from collections.abc import Iterable
from typing import NamedTuple

# Kernels' and distributions' names for an architecture, by OCI's.
ARCHITECTURES = {
    "arm64": ("aarch64",),
    "arm": ("armv6l", "armv7l", "armv8l", "armhf", "armel"),
    "amd64": ("x86_64",),
    "riscv64": (),
}


class Board(NamedTuple):
    name: str
    architecture: str  # As OCI names it.
    kernels: tuple[str, ...]  # On the boot partition.
    led: tuple[str, ...] = ()  # Its names below /sys/class/leds.
    serial_port: str = ""  # The one that is free for the serial logger.
    device_tree: str = ""
    efi_loader: str = ""  # Where UEFI firmware looks for one.


_GREEN = ("ACT", "led0")
PI_4 = Board(
    "Raspberry Pi 4", "arm64", ("kernel8.img",), _GREEN, "/dev/serial0", "bcm2711-rpi-4-b.dtb"
)
PI_5 = Board(
    "Raspberry Pi 5", "arm64", ("kernel_2712.img",), _GREEN, "/dev/ttyAMA0", "bcm2712-rpi-5-b.dtb"
)
# The Compute Modules 4 and 5 take the cards of the Pi 4 and 5.
PI_3 = PI_4._replace(name="Raspberry Pi 3", device_tree="bcm2710-rpi-3-b.dtb")
PI_ZERO_2_W = PI_4._replace(name="Raspberry Pi Zero 2 W", device_tree="bcm2710-rpi-zero-2.dtb")
PI_32_BIT = Board(
    "32-bit Raspberry Pi",
    "arm",
    ("kernel7l.img", "kernel7.img", "kernel.img"),
    _GREEN,
    "/dev/serial0",
)
ARM_64 = Board("64-bit ARM", "arm64", ("Image", "Image.gz"), efi_loader="EFI/BOOT/bootaa64.efi")
ARM = Board("32-bit ARM", "arm", ("zImage",))
X86_64 = Board("x86-64", "amd64", ("bzImage",), efi_loader="EFI/BOOT/bootx64.efi")
# In the order in which a Pi's firmware looks for its kernel.
BOARDS = (PI_5, PI_4, PI_3, PI_ZERO_2_W, PI_32_BIT, ARM_64, ARM, X86_64)

_QEMU_MODELS = (
    "linux,dummy-virt",
    "riscv-virtio",
    "QEMU",
    "Standard PC (i440FX",
    "Standard PC (Q35",
)


def oci_architecture(name: str) -> str:
    """An unknown one keeps its name."""
    return next((oci for oci, others in ARCHITECTURES.items() if name in others), name)


def known_name(model: str, is_virtual: bool = False) -> str:
    """What a person calls the machine whose device tree or firmware gives this model."""
    if model.startswith(_QEMU_MODELS):
        return "QEMU"
    if model == "unknown":
        return "a virtual machine" if is_virtual else "an unnamed board"
    return model


def of_card(files: Iterable[str]) -> tuple[Board, str] | None:
    """The board that a boot partition with these files is for, and its kernel."""
    names = {name.lower(): name for name in files}
    kernels = ((board, names.get(kernel.lower())) for board in BOARDS for kernel in board.kernels)
    found = [(board, kernel) for board, kernel in kernels if kernel]
    with_tree = [(board, kernel) for board, kernel in found if board.device_tree in names]
    return next(iter(with_tree or found), None)
