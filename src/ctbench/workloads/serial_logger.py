"""Asks a serial peer for a line and D-Bus for the time, and appends both to a log on a volume."""

import argparse
from pathlib import Path

import serial

from ctbench.workloads import system_bus
from ctbench.workloads.pace import rounds
from ctbench.workloads.protocol import PATIENCE_SECONDS, SERIAL_REQUEST
from ctbench.workloads.tally import Tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", required=True)
    parser.add_argument("--baud", type=int, default=9600)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--rate", type=float, default=0)
    parser.add_argument("--tallies", type=Path)
    args = parser.parse_args()

    tally = Tally(args.tallies, "logger")
    clock = system_bus.clock()
    port = serial.Serial(args.port, args.baud, timeout=PATIENCE_SECONDS)
    for _ in rounds(args.rate):
        port.write(SERIAL_REQUEST)
        line = port.readline()
        if not line.endswith(b"\n"):
            tally.complain(f"no line came from the serial peer in {PATIENCE_SECONDS} s")
            continue
        now = clock()
        with args.log.open("ab") as log:  # Opened for every line, as in the study.
            log.write(now.encode() + b" " + line)
        tally.add()


if __name__ == "__main__":
    main()
