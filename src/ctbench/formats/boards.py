"""The boards that ctbench knows. A card's is told from the name of its kernel."""

from collections.abc import Iterable
from typing import NamedTuple


class Board(NamedTuple):
    name: str
    architecture: str  # As OCI names it.
    kernels: tuple[str, ...]  # On the boot partition.
    led: tuple[str, ...] = ()  # Its names below /sys/class/leds.
    serial_port: str = ""  # The one that is free for the serial logger.
    device_tree: str = ""


_GREEN = ("ACT", "led0")
PI_4 = Board(
    "Raspberry Pi 4", "arm64", ("kernel8.img",), _GREEN, "/dev/serial0", "bcm2711-rpi-4-b.dtb"
)
PI_32_BIT = Board(
    "32-bit Raspberry Pi",
    "arm",
    ("kernel7l.img", "kernel7.img", "kernel.img"),
    _GREEN,
    "/dev/serial0",
)
ARM_64 = Board("64-bit ARM", "arm64", ("Image", "Image.gz"))
ARM = Board("32-bit ARM", "arm", ("zImage",))
X86_64 = Board("x86-64", "amd64", ("bzImage",))
# In the order in which a Pi's firmware looks for its kernel.
BOARDS = (PI_4, PI_32_BIT, ARM_64, ARM, X86_64)


def of_card(files: Iterable[str]) -> tuple[Board, str] | None:
    """The board that a boot partition with these files is for, and its kernel."""
    names = {name.lower(): name for name in files}
    found = ((board, names.get(kernel.lower())) for board in BOARDS for kernel in board.kernels)
    return next(((board, kernel) for board, kernel in found if kernel), None)
