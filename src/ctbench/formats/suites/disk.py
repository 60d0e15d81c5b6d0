"""Bonnie++ and sysbench's random file I/O, on a bind mount, a volume and the container's layer."""

from ctbench.formats.measuring.metrics import Measure, MetricSpec, words
from ctbench.formats.plan import Plan, choices, whole
from ctbench.formats.suites import SuiteSpec

_PLACES = words(bind="bind mount", volume="volume", layer="container's layer")
PLACES = choices("disk.places", [*_PLACES], [*_PLACES])
SIZE_MIB = whole("disk.size_mib", 0, 0, 1_000_000)
KILOFILES = whole("disk.kilofiles", 16, 1, 1024)
SECONDS = whole("disk.seconds", 30, 1, 3600)


def _tests(unit: str, *tests: str) -> MetricSpec:
    fields = {"place": _PLACES, "operation": words(*tests)}
    title = "Disk {operation}, {place}"
    return MetricSpec("disk.{place}.{operation}", Measure(unit), title, fields, percent=10)


_FILES = (f"{o}_{t}" for o in ("sequential", "random") for t in ("create", "stat", "delete"))
BLOCKS = _tests("KiB/s", "block_write", "rewrite", "block_read")
RANDOM = _tests("MiB/s", "random_read", "random_write")
FILES = _tests("1/s", "seeks", *_FILES)

CARD_MIB_A_SECOND = 10  # An allowance.
_SLACK_MIB = 32
_PI_RAM_MIB = 1024


def size_mib(plan: Plan, ram_mib: int) -> int:
    return max(2, plan[SIZE_MIB] or 2 * ram_mib)


def needed_mib(plan: Plan, ram_mib: int) -> int:
    return size_mib(plan, ram_mib) + _SLACK_MIB


def seconds(plan: Plan) -> float:
    passes = 5 * size_mib(plan, _PI_RAM_MIB) / CARD_MIB_A_SECOND
    return len(plan[PLACES]) * (passes + 2 * plan[SECONDS] + 2 * plan[KILOFILES])


SPEC = SuiteSpec(
    "iteration",
    seconds,
    (PLACES, SIZE_MIB, KILOFILES, SECONDS),
    (BLOCKS, RANDOM, FILES),
    {3: BLOCKS.at(place="layer", operation="block_write")},
)
