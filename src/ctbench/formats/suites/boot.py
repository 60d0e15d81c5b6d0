"""How long after the kernel's start the device does its first useful work."""

from ctbench.formats.measuring.metrics import CPU_TIME, ELAPSED, MetricSpec
from ctbench.formats.suites import SuiteSpec, workload

FIRST_MESSAGE = MetricSpec("boot.first_message", ELAPSED, "Time to first message", decides=80)
CPU = MetricSpec("boot.cpu", CPU_TIME, "CPU to boot", decides=85)

SPEC = SuiteSpec("start", lambda _: workload.START_AND_STOP_SECONDS, (), (FIRST_MESSAGE, CPU))
