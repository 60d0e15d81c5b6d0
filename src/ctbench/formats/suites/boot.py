"""How long after the kernel's start the device does its first useful work."""

from ctbench.formats.measuring.metrics import CPU_TIME, ELAPSED, Quantity
from ctbench.formats.suites import Description, workload

FIRST_MESSAGE = Quantity("boot.first_message", ELAPSED, "Time to first message", decides=80)
CPU = Quantity("boot.cpu", CPU_TIME, "CPU to boot", decides=85)

DESCRIPTION = Description(
    "start", lambda _: workload.START_AND_STOP_SECONDS, (), (FIRST_MESSAGE, CPU)
)
