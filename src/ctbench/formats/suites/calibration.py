"""Known doses, read by the code that takes the real measurements. A setup boot has a short form."""

from ctbench.formats.plan import Plan, whole
from ctbench.formats.results import KnownLoad
from ctbench.formats.suites import START_AND_STOP_SECONDS, SuiteSpec

NAME = "calibration"
SECONDS = whole("calibration.seconds", 5, 1, 600)

_WINDOWS = 12  # Those of one try, with an allowance for the doses themselves.


def seconds(plan: Plan) -> float:
    return _WINDOWS * plan[SECONDS] + START_AND_STOP_SECONDS


def misreading(load: KnownLoad) -> str:
    return "{name}: {given:g} {unit} read as {read:g}".format_map(load)


# Last, so that its writes and its pages are in no other figure.
SPEC = SuiteSpec("last", seconds, (SECONDS,))
