"""Who holds the memory."""

from functools import partial

from ctbench.analysis.model import metrics
from ctbench.hostutil import display
from ctbench.output.report.blocks import Chart, Part, ReportInput, Section
from ctbench.output.report.figures import owners
from ctbench.output.tables.table import Table

_INTRODUCTION = (
    "The daemon and the helpers are the engine's own; the agent and the peers belong to the "
    "measurement. Processes are counted by PSS, which includes their cached code, so the totals "
    "differ from the memory in use above."
)


def by_owner(report: ReportInput) -> Section:
    findings, engines = report.findings, report.findings.engines
    phases: dict[tuple[str, str], dict[str, list[float | None]]] = {}
    for found in findings.by_metric.values():
        if owner := metrics.owner(found.metric):
            key = (metrics.phase(found.metric), found.metric.unit)
            phases.setdefault(key, {})[owner] = [side.mean for side in found.summaries]

    parts = []
    for (phase, unit), held in sorted(phases.items(), key=lambda p: p[0][0] == "idle"):
        draw = partial(owners.draw, engines, held, unit)
        chart = Chart(f"{phase}.memory-owners", f"Mean memory by owner: {phase}.", draw)
        rows = [
            [engine, *(display.number(sizes[row], 1) for sizes in held.values())]
            for row, engine in enumerate(engines)
        ]
        table = Table(["Engine", *held], rows, figures=range(1, len(held) + 1))
        parts.append(Part(f"{phase.capitalize()} ({unit})", charts=[chart], tables=[table]))
    return Section("Memory by owner", _INTRODUCTION, parts)
