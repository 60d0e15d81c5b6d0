"""The user's own application, under its load."""

from ctbench.formats.apps import applications
from ctbench.formats.measuring import phases
from ctbench.formats.measuring.metrics import CPU_TIME, ELAPSED, MEMORY, NAMED, RATE, MetricSpec
from ctbench.formats.plan import Plan, whole
from ctbench.formats.settings import ITERATIONS
from ctbench.formats.suites import START_AND_STOP_SECONDS, SuiteSpec

SECONDS = whole("applications.seconds", 120, 2, 86_400)
WARMUP_SECONDS = whole("applications.warmup_seconds", 10, 0, 3600)

WORK = MetricSpec("application.work", RATE, "Application's work")
CPU_EACH = MetricSpec("application.cpu_per_unit", CPU_TIME, "CPU per unit of work", decides=20)
CPU_EXTRA = MetricSpec("application.cpu_per_extra_unit", CPU_TIME, "CPU for each further unit")
READY = MetricSpec("application.ready", ELAPSED, "Time to ready", percent=5, least=0.05, decides=30)
ENERGY_EACH = MetricSpec(
    "application.energy_per_unit",
    phases.ENERGY_EACH,
    "Energy per unit of work",
    formerly="application.energy_per_message",
)
_SERVICE = {"service": NAMED}
SERVICE_MEMORY = MetricSpec(
    "application.service.{service}.memory", MEMORY, "Memory of {service}", _SERVICE
)
SERVICE_CPU = MetricSpec(
    "application.service.{service}.cpu", phases.CPU.measure, "CPU load of {service}", _SERVICE
)
# Facts of a measurement.
LOAD, AT_REST = "load", "none: measured at rest"

_SERVICES_OF_A_STACK = 5  # An allowance.
_WINDOW = phases.metrics_of(
    "application", "Application's", {phases.CORRECTED.name: 10}, phases.WITH_APPLICATION
)


def overhead_seconds(plan: Plan) -> float:
    count = _SERVICES_OF_A_STACK if plan[applications.COMPOSE] else len(applications.names(plan))
    return plan[WARMUP_SECONDS] + count * 2 * START_AND_STOP_SECONDS


def seconds(plan: Plan) -> float:
    return phases.seconds_under_load(plan[SECONDS], plan[ITERATIONS]) + overhead_seconds(plan)


SPEC = SuiteSpec(
    "iteration",
    seconds,
    (SECONDS, WARMUP_SECONDS, *applications.SETTINGS),
    (*_WINDOW, READY, WORK, CPU_EACH, CPU_EXTRA, ENERGY_EACH, SERVICE_MEMORY, SERVICE_CPU),
    energy_each=ENERGY_EACH,
)
