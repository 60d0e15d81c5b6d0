"""The engine runs, and no container does."""

from ctbench.formats.measuring import phases
from ctbench.formats.plan import whole
from ctbench.formats.suites import SuiteSpec

SECONDS = whole("idle.seconds", 60, 1, 86_400)

_METRICS = phases.metrics_of("idle", "Idle")
SPEC = SuiteSpec(
    "iteration", lambda plan: plan[SECONDS] + phases.SETTLE_SECONDS, (SECONDS,), _METRICS
)
