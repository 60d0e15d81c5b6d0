"""The sections below the first screen, in order. A new one is a function and a line here."""

from collections.abc import Callable

from ctbench.output.report.blocks import ReportInput, Section
from ctbench.output.report.sections import (
    budget,
    footprint,
    isolation,
    lifetime,
    memory,
    network,
    over_time,
    overheads,
    power,
    record,
    startup,
    studies,
    upkeep,
)

SECTIONS: tuple[Callable[[ReportInput], Section], ...] = (
    budget.limits,
    upkeep.licences,
    isolation.matrix,
    lifetime.update_costs,
    lifetime.power_cuts,
    lifetime.flash_writes,
    lifetime.growth,
    overheads.resources,
    footprint.headroom,
    memory.by_owner,
    over_time.series,
    overheads.per_message,
    startup.distributions,
    footprint.idle_containers,
    network.throughput,
    power.traces,
    studies.beside_ours,
    overheads.other_metrics,
    record.runs,
    record.settings,
)
