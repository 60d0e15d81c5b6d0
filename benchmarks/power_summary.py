"""Time and memory of `ctbench power summary` on a long synthetic log. Linux only.

    python benchmarks/power_summary.py

The baseline is the script that one would write instead: the csv module and a running sum.
It also checks the energy.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_SECONDS, TARGET_MB = 30, 1000
BLOCK = 100_000
# Header, delimiter and the places of time, volts and amps.
SHAPES = {
    "table": ("time (s),voltage (V),current (A)", ",", (0, 1, 2)),
    "fnirsi": (
        "timestamp sample_in_packet voltage_V current_A dp_V dn_V temp_C_ema energy_Ws capacity_As",
        " ",
        (0, 2, 3),
    ),
}


def write_log(path, shape, rows):
    """The FNIRSI log has the worst of it: long rows, steps back in time and lost readings."""
    import numpy as np

    header, delimiter, places = SHAPES[shape]
    rng = np.random.default_rng(1)
    with path.open("wb") as file:
        file.write(f"{header}\n".encode())
        for first in range(0, rows, BLOCK):
            count = min(BLOCK, rows - first)
            times = (first + np.arange(count)) / 100
            volts, amps = rng.normal(5.1, 0.01, count), rng.normal(0.57, 0.02, count)
            if shape == "fnirsi":
                times += 1_780_000_000
                times[500::1000] -= 0.02
                amps[777::BLOCK] = np.nan
            columns = [np.full(count, 31.125)] * len(header.split(delimiter))
            for place, values in zip(places, (times, volts, amps), strict=True):
                columns[place] = values.round(5)
            np.savetxt(file, np.column_stack(columns), "%.15g", delimiter)


def plain_energy(path, shape):
    _, delimiter, (time_at, volts_at, amps_at) = SHAPES[shape]
    energy, last = 0.0, None
    with path.open() as file:
        next(file)
        for row in csv.reader(file, delimiter=delimiter):
            now = float(row[time_at]), float(row[volts_at]) * float(row[amps_at])
            if row[amps_at] != "nan":
                energy += (now[0] - last[0]) * (now[1] + last[1]) / 2 if last else 0
                last = now
    print(json.dumps({"energy_j": energy}))


def measure(*arguments):
    """Wall and CPU seconds, peak MB, and what Python printed with these arguments."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    cpu = usage.ru_utime + usage.ru_stime
    return time.perf_counter() - start, cpu, usage.ru_maxrss * 1024 / 1e6, output


def compare(shape, rows):
    with tempfile.TemporaryDirectory(prefix="ctbench-power-") as folder:
        path = Path(folder, "log.txt")
        # In a process of its own, since a child's peak memory starts from its parent's.
        measure(__file__, "--rows", rows, "--write", shape, path)
        print(f"{shape}: {rows:,} rows, {path.stat().st_size / 1e6:.0f} MB")
        ours = measure("-m", "ctbench", "power", "summary", path, "--format", "json")
        plain = measure(__file__, "--plain", shape, path)
    energies = []
    for name, (wall, cpu, memory, output) in (("ctbench", ours), ("csv module", plain)):
        energies.append(json.loads(output)["energy_j"])
        print(f"  {name:11}{wall:6.1f} s {cpu:6.1f} s CPU {memory:6.0f} MB  {energies[-1]:.1f} J")
    agree = abs(energies[0] / energies[1] - 1) < 1e-3
    return agree and ours[0] <= TARGET_SECONDS and ours[2] <= TARGET_MB


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--write", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--plain", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.write:
        write_log(Path(options.write[1]), options.write[0], options.rows)
    elif options.plain:
        plain_energy(Path(options.plain[1]), options.plain[0])
    else:
        met = [compare(shape, options.rows) for shape in SHAPES]
        sys.exit(0 if all(met) else "A target was missed, or the energies differ.")


if __name__ == "__main__":
    main()
