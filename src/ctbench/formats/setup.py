"""What a setup boot measures. It is no suite: every plan has it."""

from ctbench.formats.metrics import ELAPSED, Quantity

INTAKE = Quantity("setup.intake", ELAPSED, "Intake")
