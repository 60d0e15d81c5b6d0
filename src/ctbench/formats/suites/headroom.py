"""How much memory can be taken from the whole system before the application suffers."""

from ctbench.formats.measuring.metrics import MEMORY, Measure, MetricSpec
from ctbench.formats.plan import Plan, number, whole
from ctbench.formats.suites import SuiteSpec, application

STEP_MIB = whole("headroom.step_mib", 8, 1, 1024)
STEP_SECONDS = whole("headroom.step_seconds", 10, 1, 600)
TOLERANCE = number("headroom.tolerance_percent", 10, 1, 99)

TAKEN = MetricSpec(
    "headroom.memory", Measure("MiB", "memory"), "Headroom", decides=40, searched=True
)
NEEDED = MetricSpec("headroom.needed", MEMORY, "Memory needed", searched=True)
ENDED_BY = "headroom ended by"

_MOST_RECLAIMED_MIB = 256  # An allowance.


def seconds(plan: Plan) -> float:
    steps = 4 + _MOST_RECLAIMED_MIB / plan[STEP_MIB]
    return steps * plan[STEP_SECONDS] + application.overhead_seconds(plan)


# Last, since it leaves the caches empty and may have had daemons killed.
SPEC = SuiteSpec("last", seconds, (STEP_MIB, STEP_SECONDS, TOLERANCE), (TAKEN, NEEDED))
