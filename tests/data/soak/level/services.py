"""Services whose memory and files come and go, and never add up. Each works once a minute."""

import itertools
import os
import sys
import time
from pathlib import Path

kept = []


def work():
    """Holds up to eight buffers of up to 256 KiB."""
    kept.append(b"x" * 1024 * os.urandom(1)[0])
    if len(kept) > os.urandom(1)[0] % 8:
        kept.clear()


def rotate():
    """Logs 2 MiB an hour into two files of 256 KiB."""
    log = Path("/data/log")
    with log.open("ab") as file:
        file.write(b"x" * (2**21 // 60))
    if log.stat().st_size > 2**18:
        log.replace("/data/log.1")


step, start = globals()[sys.argv[1]], time.monotonic()
for minute in itertools.count(1):
    step()
    time.sleep(max(0, start + 60 * minute - time.monotonic()))
