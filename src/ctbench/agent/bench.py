"""What a suite is given."""

from collections.abc import Callable
from typing import NamedTuple

from ctbench.agent import failures
from ctbench.agent.commands import Commands
from ctbench.agent.engines import Engine
from ctbench.agent.instruments.gauges import Gauges
from ctbench.agent.instruments.power_sensor import Sensor
from ctbench.agent.windows.sampler import Sampler
from ctbench.formats.plan import Plan
from ctbench.formats.results import Cpu, Failure
from ctbench.formats.variants import Variant


class Bench(NamedTuple):
    plan: Plan
    engine: Engine
    commands: Commands
    board: Gauges
    sampler: Sampler
    sensor: Sensor | None
    cpu: Cpu = "real"
    say: Callable[[str], None] = lambda message: None  # For a long suite, between its windows.
    iteration: int = 1
    variant: Variant = Variant("")
    # Words a failure for the records, given the step's name. What may be private goes elsewhere.
    describe: Callable[[Exception, str], Failure] = lambda error, step: failures.describe(error)
