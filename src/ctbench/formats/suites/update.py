"""What it costs to go from one release of the application to the next."""

from typing import Any

from ctbench.formats import cuts, faults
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
# An earlier agent's library only had bytes added at its end, and its records lack this fact.
LIBRARY_FACT, RECOMPILED = "library change", "as by a new build"

CHANGES = choices("update.changes", [*TYPICAL], tuple(TYPICAL))
KINDS = choices("update.means", ["plain", "delta"], ("plain", "delta"))
KEYS: tuple[Setting[Any], ...] = (
    applications.NEXT,
    CHANGES,
    KINDS,
    faults.WANTED,
    *cuts.COUNTS,
    cuts.SEED,
)

# The server on the device.
HTTP, RSYNC = ("127.0.0.1", 15000), ("127.0.0.1", 15873)
RSYNC_MODULE, COUNT_SOCKET = "releases", "wire.socket"
LINK_DROPS = "link_drops"  # A tally.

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

LEFT = _figure("left_by_full_disk", STORAGE, "left behind by a full disk", 0.1)
RESENT = {
    percent: _figure(
        f"resent_at_{percent}", STORAGE, f"sent again after a drop at {percent} %", 0.05
    )
    for percent in faults.LINK_DROP_PERCENTS
}
ROLLBACK_GAP = _figure("rollback_gap", ELAPSED, "gap in the work with a rollback", 0.1)
OF_FAULTS = (LEFT, *RESENT.values(), ROLLBACK_GAP)

_SECONDS_EACH = 90  # An allowance: publishing, going back to the old release, and the update.


def changes(plan: Plan) -> list[str]:
    return [OWN_RELEASE] if plan[applications.NEXT] else plan[CHANGES]


def struck_change(plan: Plan) -> str:
    """The one that faults and power cuts interrupt."""
    return "library" if "library" in changes(plan) else changes(plan)[0]


def seconds(plan: Plan) -> float:
    wanted = plan[faults.WANTED]
    trials = sum(len(faults.LINK_DROP_PERCENTS) if one == "link-drop" else 1 for one in wanted)
    return (1 + len(changes(plan)) + trials) * len(plan[KINDS]) * _SECONDS_EACH


# Last, since it leaves traces in the store.
SPEC = SuiteSpec("last", seconds, KEYS, (*FIGURES, *OF_FAULTS))
