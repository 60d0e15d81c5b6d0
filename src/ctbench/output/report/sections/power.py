"""The power trace of a boot of each engine, and how the power was taken."""

from functools import partial

import numpy as np

from ctbench.analysis.model.runs import Run
from ctbench.formats import results
from ctbench.formats.measuring import phases
from ctbench.hostutil import display
from ctbench.hostutil.text import printable
from ctbench.output.report.blocks import Chart, Part, ReportInput, Section
from ctbench.output.report.figures import power_trace
from ctbench.output.report.figures.lines import Line
from ctbench.output.report.figures.power_trace import Phase
from ctbench.output.tables.table import Table

_MOST_POINTS = 400


def traces(report: ReportInput) -> Section:
    findings = report.findings
    shown: dict[str, tuple[Run, Line]] = {}
    for engine in findings.engines:
        for run in findings.evidence.measuring_runs(engine):
            if engine not in shown and (line := _from_log(run) or _from_sensor(run)):
                shown[engine] = run, _thinned(line)
    if not shown:
        return Section("Power", "", [])

    limits = _limits([line for _, line in shown.values()])
    charts = [
        Chart(
            f"power-{engine}",
            f"{engine}, boot {run.name}, from {'a meter' if run.power_records else 'its sensor'}.",
            partial(power_trace.draw, line, _phases(run), report.looks[engine].colour, limits),
        )
        for engine, (run, line) in shown.items()
    ]
    parts = [
        Part("One boot of each engine", "the band spans the lowest and the highest reading", charts)
    ]
    if rows := [row for run in findings.evidence.measuring_runs() for row in _alignment(run)]:
        header = ("Engine", "Boot", "Log", "Step", "Drift", "Error", "Least coverage")
        parts.append(Part(tables=[Table(header, rows, range(3, 7))], fold="Alignment of each boot"))
    return Section(
        "Power over time",
        "This is the power of the whole board, including the agent and its peers.",
        parts,
    )


def _from_log(run: Run) -> Line | None:
    for record in run.every(results.PowerTrace):
        low, mean, high = np.array([record["min_w"], record["mean_w"], record["max_w"]], float)
        if np.isfinite(mean).any():
            time_s = record["start_s"] + (np.arange(len(mean)) + 0.5) * record["step_s"]
            return Line(time_s, mean, (low, high))
    return None


def _from_sensor(run: Run) -> Line | None:
    """The sensor is read only during windows, so the line breaks between them."""
    pieces = [
        np.array([[*series["time_s"], None], [*series["watts"], None]], float).T
        for series in (measurement["series"] for measurement in run.measurements)
        if np.isfinite(np.array(series.get("watts", ()), float)).any()
        and len(series["watts"]) == len(series.get("time_s", ()))
    ]
    if not pieces:
        return None
    time_s, watts = np.concatenate(pieces).T
    return Line(time_s, watts, (watts, watts))


def _thinned(line: Line) -> Line:
    """In bins that keep their extremes. One with a break in it is a break."""
    starts = np.arange(0, len(line.x), -(-len(line.x) // _MOST_POINTS))
    counts = np.diff(starts, append=len(line.x))
    low, high = line.band or (line.y, line.y)
    time_s, watts = (np.add.reduceat(values, starts) / counts for values in (line.x, line.y))
    return Line(time_s, watts, (np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)))


def _limits(lines: list[Line]) -> tuple[float, float]:
    """The same for every engine."""
    values = np.concatenate([edge for line in lines for edge in line.band or ()])
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = 0.06 * (high - low) or 0.1
    return low - room, high + room


def _phases(run: Run) -> list[Phase]:
    markers = (marker["window_s"] for marker in run.every(results.MarkerRecord))
    spans = [Phase("marker", window[0], window[1], None) for window in markers]
    for record in run.measurements:
        if window := record.get("window_s"):
            power = record["values"].get(phases.POWER.at(phase=record["suite"]).name)
            mean_w = power.get("value") if power else None
            spans.append(Phase(record["suite"], window[0], window[1], mean_w))
    return spans


def _alignment(run: Run) -> list[tuple[str, ...]]:
    coverage = min((r.get("coverage", 1) for r in run.every(results.Attachment)), default=0)
    return [
        (
            run.engine,
            run.name,
            printable(f"{record['log']} ({record['meter']})"),
            f"{record['resolution_w'] * 1000:.3g} mW" if record["resolution_w"] else "unknown",
            "unknown" if record["markers"] == 1 else _drift(record["drift_ppm"]),
            f"±{display.number(record['error_s'] * 1000)} ms"
            if record["error_s"] is not None
            else "by hand",
            f"{100 * coverage:.0f} %",
        )
        for record in run.every(results.Aligned)
    ]


def _drift(ppm: float) -> str:
    return f"{display.number(ppm, 0, signed=True)} ppm"
