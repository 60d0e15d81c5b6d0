"""What the suites saw that is no amount, and the settings that engines could not honour."""

from collections.abc import Iterable

from ctbench.analysis.model.runs import Run
from ctbench.hostutil.text import printable

ISOLATION = "isolation"

# For each key, every text that it had, in the order seen.
Facts = dict[str, list[str]]


def by_suite(runs: Iterable[Run]) -> dict[str, Facts]:
    seen: dict[str, dict[str, dict[str, None]]] = {}
    for run in runs:
        for record in () if run.is_setup else run.measurements:
            for key, text in record.get("facts", {}).items():
                texts = seen.setdefault(record["suite"], {}).setdefault(printable(key), {})
                texts[printable(text)] = None
    return {suite: {key: list(own[key]) for key in own} for suite, own in seen.items()}


def by_engine(runs: list[Run], suite: str) -> dict[str, Facts]:
    engines = dict.fromkeys(run.engine for run in runs)
    found = {name: by_suite(run for run in runs if run.engine == name) for name in engines}
    return {engine: suites[suite] for engine, suites in found.items() if suite in suites}


def unmet(runs: Iterable[Run], suite: str | None = None) -> dict[str, list[str]]:
    """Each line once, with the engines that it is true of."""
    lines: dict[str, dict[str, None]] = {}
    for run in runs:
        for record in run.measurements:
            for line in record.get("unmet", ()) if suite in (None, record["suite"]) else ():
                lines.setdefault(printable(line).rstrip("."), {})[run.engine] = None
    return {line: list(engines) for line, engines in lines.items()}
