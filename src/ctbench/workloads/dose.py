"""Takes known amounts of memory, CPU and flash at the agent's word, for calibration.

Orders and answers are lines of JSON. It knocks late by a known time, and first says when it began.
"""

import json
import mmap
import os
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path

from ctbench.workloads.tcp_client import Database

# Machine code that counts its argument down to zero, in two instructions a turn, and returns.
_COUNTDOWN = {"aarch64": "000400f1 e1ffff54 c0035fd6", "x86_64": "48ffcf 75fb c3"}

_held: list[mmap.mmap] = []


def touch(size: int) -> None:
    _held.append(mmap.mmap(-1, size, mmap.MAP_PRIVATE))
    for offset in range(0, size, mmap.PAGESIZE):
        _held[-1][offset] = 1


def read_mapped(path: str) -> None:
    with Path(path).open("rb") as file:
        _held.append(mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ))
    for offset in range(0, len(_held[-1]), mmap.PAGESIZE):
        _held[-1][offset]


def release() -> None:
    while _held:
        _held.pop().close()


def spin(seconds: float) -> float:
    """Returns the CPU time that it took, by the scheduler's account."""
    begun = time.process_time()
    while (taken := time.process_time() - begun) < seconds:
        sum(range(10_000))
    return taken


def execute(instructions: int) -> None:
    import ctypes

    code = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    code.write(bytes.fromhex(_COUNTDOWN[os.uname().machine]))
    address = ctypes.addressof(ctypes.c_char.from_buffer(code))
    ctypes.CFUNCTYPE(None, ctypes.c_long)(address)(instructions // 2)


def write(path: str, mib: int) -> None:
    piece = os.urandom(1 << 20)
    with Path(path).open("wb") as file:
        file.writelines([piece] * mib)
        file.flush()
        os.fsync(file.fileno())


def remove(path: str) -> None:
    Path(path).unlink()


def has_own_layer() -> bool:
    """Whether what it writes to its root goes to flash."""
    mounts = (line.split() for line in Path("/proc/mounts").read_text().splitlines())
    kinds = [kind for _, place, kind, *_ in mounts if place == "/"]
    return os.access("/", os.W_OK) and kinds[-1:] != ["tmpfs"]


def send(url: str, count: int) -> None:
    database = Database(url, 1, "calibration", "", "")
    for number in range(count):
        database.write(number)


_ORDERS: list[Callable[..., object]] = [
    *(touch, read_mapped, release, spin, execute, write, remove, has_own_layer, send)
]


def main() -> None:
    begun, orders = time.monotonic(), {order.__name__: order for order in _ORDERS}
    time.sleep(float(sys.argv[3]))
    with socket.socket() as agent:
        agent.connect((sys.argv[1], int(sys.argv[2])))
        agent.sendall(json.dumps(begun).encode() + b"\n")
        for line in agent.makefile():
            name, *arguments = json.loads(line)
            agent.sendall(json.dumps(orders[name](*arguments)).encode() + b"\n")


if __name__ == "__main__":
    main()
