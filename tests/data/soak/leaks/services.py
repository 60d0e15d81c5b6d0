"""Services whose growth is known. Each does its step once a minute."""

import itertools
import sys
import time
from pathlib import Path

STEP = 2**20 // 60  # Bytes, for 1 MiB an hour.
kept = []


def leak():
    kept.append(b"x" * STEP)


def append():
    with Path("/data/readings").open("ab") as file:
        file.write(b"x" * STEP)


def cache():
    if len(kept) < 60:
        kept.append(b"x" * 4 * STEP)


def log():
    print(("x" * 99 + "\n") * 60, end="", flush=True)


step, start = globals()[sys.argv[1]], time.monotonic()
for minute in itertools.count(1):
    step()
    time.sleep(max(0, start + 60 * minute - time.monotonic()))
