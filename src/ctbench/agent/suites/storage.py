"""The flash that the system and the engine's store take."""

import os
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.bench import Bench
from ctbench.agent.instruments.store_size import allocated_mib, files_of_packages, payload_mib
from ctbench.formats.apps.applications import is_named
from ctbench.formats.results import Reading
from ctbench.formats.suites.storage import PAYLOAD, STORE, SYSTEM, TOTAL

# What the run itself writes, and what changes from boot to boot.
_NOT_SYSTEM = (paths.STATE, *map(Path, ("/boot", "/tmp", "/var/cache", "/var/log", "/var/tmp")))
# ctbench-image.bbclass writes here, for each runtime that only variants use, the list of its files.
_FOR_VARIANTS = Path("/etc/ctbench/for-variants")


def _unused(bench: Bench) -> list[Path]:
    """An image made for this row alone would not have them."""
    lists = (one for one in _FOR_VARIANTS.glob("*") if one.name != bench.variant.runtime)
    return [Path(line) for one in lists for line in one.read_text().splitlines()]


def measure(bench: Bench) -> Reading:
    stores = bench.engine.store_folders()
    store = allocated_mib(stores)
    values = STORE.of(store)
    notes = (Path(f"{paths.OTHER_PACKAGES}.{bench.variant.runtime}"), paths.OTHER_PACKAGES)
    others = next((note.read_text().split() for note in notes if note.exists()), None)
    if os.environ.get("CTBENCH_SHARED_ROOT") and others is None:
        reason = "this root file system holds more than one engine"
        values |= SYSTEM.lacking(reason) | TOTAL.lacking(reason)
    else:
        foreign = files_of_packages(others) if others else []
        left_out = [*stores, *_NOT_SYSTEM, *_unused(bench), *foreign]
        system = allocated_mib([Path("/")], without=left_out)
        values |= SYSTEM.of(system) | TOTAL.of(system + store)
    if is_named(bench.plan) and (payload := payload_mib(bench.engine)):
        values |= PAYLOAD.of(payload)
    reading = Reading(values=values, raw={"stores": [str(path) for path in stores]})
    if others is not None:
        reading["facts"] = {"system's size": "Debian's packages, less those of other engines"}
    return reading
