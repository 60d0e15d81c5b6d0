"""What a setup boot measures. It is no suite: every plan has it."""

from ctbench.formats.measuring.metrics import ELAPSED, Measure, MetricSpec

INTAKE = MetricSpec("setup.intake", ELAPSED, "Intake")
WRITTEN = MetricSpec(
    "setup.written", Measure("MiB", "writes", "lower"), "Flash writes of the intake", least=0.5
)
