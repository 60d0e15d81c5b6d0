"""What it costs to go from one release of the application to the next."""

from typing import Any

from ctbench.formats import cuts
from ctbench.formats.apps import applications
from ctbench.formats.measuring.metrics import (
    CPU_TIME,
    ELAPSED,
    MEMORY,
    STORAGE,
    Measure,
    MetricSpec,
)
from ctbench.formats.plan import Plan, Setting, choices
from ctbench.formats.suites import SuiteSpec

NAME = "update"

OWN_RELEASE = "release"
TYPICAL = {"line": "one line", "library": "one library", "rebuild": "a rebuild"}
TITLES = {OWN_RELEASE: "your release", **TYPICAL}

CHANGES = choices("update.changes", [*TYPICAL], tuple(TYPICAL))
KINDS = choices("update.means", ["plain", "delta"], ("plain", "delta"))
KEYS: tuple[Setting[Any], ...] = (applications.NEXT, CHANGES, KINDS, cuts.COUNT, cuts.SEED)

# The server on the device.
HTTP, RSYNC = ("127.0.0.1", 15000), ("127.0.0.1", 15873)
RSYNC_MODULE, COUNT_SOCKET = "releases", "wire.socket"

_WORDS = {"change": TITLES, "means": {"plain": "in full", "delta": "as a delta"}}


def _figure(name: str, measure: Measure, title: str, least: float) -> MetricSpec:
    full = f"Update of {{change}} {{means}}: {title}"
    return MetricSpec(f"update.{{change}}.{{means}}.{name}", measure, full, _WORDS, 5, least)


WIRE = _figure("wire", STORAGE, "data", 0.01)
WRITTEN = _figure("written", Measure("MiB", "writes", "lower"), "flash writes", 0.5)
PEAK_STORAGE = _figure("peak_storage", STORAGE, "peak extra storage", 1)
KEPT = _figure("kept", STORAGE, "storage that stays", 0.1)
PEAK_MEMORY = _figure("peak_memory", MEMORY, "peak extra memory", 1)
CPU = _figure("cpu", CPU_TIME, "CPU", 0)
GAP = _figure("gap", ELAPSED, "gap in the work", 0.1)
FIGURES = (WIRE, WRITTEN, PEAK_STORAGE, KEPT, PEAK_MEMORY, CPU, GAP)

_SECONDS_EACH = 90  # An allowance: publishing, going back to the old release, and the update.


def changes(plan: Plan) -> list[str]:
    return [OWN_RELEASE] if plan[applications.NEXT] else plan[CHANGES]


def seconds(plan: Plan) -> float:
    return (1 + len(changes(plan))) * len(plan[KINDS]) * _SECONDS_EACH


# Last, since it leaves traces in the store.
SPEC = SuiteSpec("last", seconds, KEYS, FIGURES)
