"""Answers the serial logger, on a real port or on a pseudo-terminal that stands in for one."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import serial

from ctbench.workloads.protocol import SERIAL_REQUEST
from ctbench.workloads.tally import Tally

_BITS_A_BYTE = 10


def on_port(name: str, baud: int, tally: Tally) -> Callable[[], NoReturn]:
    port = serial.Serial(name, baud)
    return lambda: _answer(port.readline, port.write, tally)


def simulated(link: Path, baud: int, tally: Tally) -> Callable[[], NoReturn]:
    # Our own end of the terminal stays open, so that the logger may come and go.
    controller, terminal = os.openpty()
    link.unlink(missing_ok=True)
    link.symlink_to(os.ttyname(terminal))

    def write_at_line_speed(reply: bytes) -> None:
        # A pseudo-terminal ignores the baud rate.
        time.sleep(len(SERIAL_REQUEST + reply) * _BITS_A_BYTE / baud)
        os.write(controller, reply)

    return lambda: _answer(os.fdopen(controller, "rb").readline, write_at_line_speed, tally)


def _answer(
    read_line: Callable[[], bytes], write: Callable[[bytes], object], tally: Tally
) -> NoReturn:
    while True:
        # A board that powers up can put noise before the first request.
        if read_line().strip().endswith(SERIAL_REQUEST.strip()):
            write(b"%08d\n" % tally.count.total)
            tally.add()
