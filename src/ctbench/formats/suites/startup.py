"""From the command until a new container reaches a port on the host, and the time to remove it."""

from ctbench.formats.measuring.metrics import CPU_TIME, ELAPSED, MetricSpec
from ctbench.formats.plan import Plan, whole
from ctbench.formats.suites import SuiteSpec

COLD = whole("startup.cold", 5, 1, 10_000)
WARM = whole("startup.warm", 30, 1, 10_000)

COLD_START = MetricSpec("startup.cold", ELAPSED, "Cold start-up", percent=5, least=0.01)
WARM_START = COLD_START._replace(name="startup.warm", title="Warm start-up", decides=90)
STOP = COLD_START._replace(name="startup.stop", title="Time to stop")
CPU = MetricSpec("startup.cpu", CPU_TIME, "CPU to start a container", percent=5, decides=95)

_SECONDS_EACH = 8  # An allowance, for the slowest engine.


def seconds(plan: Plan) -> float:
    return (plan[COLD] + plan[WARM]) * _SECONDS_EACH


SPEC = SuiteSpec("iteration", seconds, (COLD, WARM), (COLD_START, WARM_START, STOP, CPU))
