"""How long after the kernel's start the device does its first useful work."""

from ctbench.formats.apps.applications import COMPOSE
from ctbench.formats.measuring.metrics import CPU_TIME, ELAPSED, MetricSpec
from ctbench.formats.plan import Plan
from ctbench.formats.suites import SuiteSpec, workload

FIRST_MESSAGE = MetricSpec("boot.first_message", ELAPSED, "Time to first message", decides=80)
CPU = MetricSpec("boot.cpu", CPU_TIME, "CPU to boot", decides=85)
# With a compose file, in place of those two.
STACK_READY = MetricSpec("boot.stack_ready", ELAPSED, "Time until the stack is up", decides=80)
STACK_CPU = MetricSpec("boot.stack_cpu", CPU_TIME, "CPU until the stack is up", decides=85)

_TWO_FURTHER_BOOTS_SECONDS = 100  # One installs the stack, and one is timed.


def _seconds(plan: Plan) -> float:
    return _TWO_FURTHER_BOOTS_SECONDS if plan[COMPOSE] else workload.START_AND_STOP_SECONDS


SPEC = SuiteSpec("start", _seconds, (), (FIRST_MESSAGE, CPU, STACK_READY, STACK_CPU))
