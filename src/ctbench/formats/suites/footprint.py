"""Memory with more and more idle containers, and the time to recover from a killed process."""

from ctbench.formats.measuring.metrics import ELAPSED, MEMORY, MetricSpec, words
from ctbench.formats.plan import Plan, whole
from ctbench.formats.suites import START_AND_STOP_SECONDS, SuiteSpec

CONTAINERS = whole("footprint.containers", 8, 2, 200)
SECONDS = whole("footprint.seconds", 5, 1, 3600)

FIXED = MetricSpec("footprint.fixed", MEMORY, "Memory, fixed cost")
EACH = MetricSpec("footprint.each", MEMORY, "Memory for each further container", decides=100)
WITH_IDLE = MetricSpec("footprint.{n}_containers", MEMORY, "Memory with {n} idle containers")
RECOVERY = MetricSpec(
    "footprint.{victim}_recovery",
    ELAPSED,
    "Recovery of a killed {victim}",
    {"victim": words("container", "daemon")},
    percent=5,
    least=0.1,
)

SETTLE_SECONDS = 2
# Docker applies a restart policy only to a container that has run this long.
ESTABLISHED_SECONDS = 11


def seconds(plan: Plan) -> float:
    each = plan[SECONDS] + SETTLE_SECONDS + START_AND_STOP_SECONDS
    return (plan[CONTAINERS] + 1) * each + 3 * ESTABLISHED_SECONDS


_METRICS = (FIXED, EACH, WITH_IDLE, RECOVERY)
SPEC = SuiteSpec("iteration", seconds, (CONTAINERS, SECONDS), _METRICS)
