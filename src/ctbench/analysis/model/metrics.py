"""Which metrics decide, and what to call them. Any other metric goes by its own name."""

import math
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from itertools import product

from ctbench.analysis.model import catalogue
from ctbench.analysis.model.evidence import Evidence, Metric
from ctbench.formats.errors import InputError
from ctbench.formats.suites import described
from ctbench.hostutil.text import quoted, suggestion

_ROOM = 9
_BUSY_PHASES = ("application", "workload")


def title(metric: Metric) -> str:
    entry = catalogue.entry(metric.name)
    return entry.title if entry else metric.name


def listed_titles(titles: Collection[str], most: int) -> str:
    """Titles may have commas of their own."""
    rest = f" and {len(titles) - most} more" if len(titles) > most else ""
    return ("; " if any("," in one for one in titles) else ", ").join([*titles][:most]) + rest


def owner(metric: Metric) -> str | None:
    """`daemon`, for `idle.memory.daemon`."""
    entry = catalogue.entry(metric.name)
    return entry.fields.get("owner") if entry and metric.kind else None


def phase(metric: Metric) -> str:
    """Its suite; for a metric from elsewhere, the first word of its name."""
    entry = catalogue.entry(metric.name)
    return entry.suite if entry else metric.name.partition(".")[0]


def busy_phase(evidence: Evidence) -> str:
    """The user's own application, if the plan had one; else the study's workloads."""
    suites = {name.partition(".")[0] for name in evidence.metrics}
    return next((phase for phase in _BUSY_PHASES if phase in suites), _BUSY_PHASES[-1])


def matches(name: str, pattern: str) -> bool:
    name, pattern = name.casefold(), catalogue.current_name(pattern.casefold())
    return name == pattern or fnmatchcase(name, pattern)


def second_of(metric: Metric) -> str:
    """The name of another honest figure of the same thing; empty for most."""
    entry = catalogue.entry(metric.name)
    return entry.declared.seconded_by if entry else ""


def in_order(metrics: Collection[Metric]) -> list[Metric]:
    """The deciding ones first, then those from elsewhere as they came, then the suites' others."""
    seconds = {second_of(metric): _place(metric) for metric in metrics}

    def key(metric: Metric) -> tuple[float, ...]:
        entry = catalogue.entry(metric.name)
        place = _place(metric) or seconds.get(metric.name) or math.inf
        return place, *(entry.place if entry else ())

    return sorted(metrics, key=key)


def deciding(metrics: Collection[Metric]) -> list[Metric]:
    """The few to lead with. What a user put in a table is there because it matters."""
    chosen = [metric for metric in metrics if _place(metric) or not metric.kind]
    rest = [metric for metric in in_order(metrics) if metric not in chosen]
    speakers = {place: one for own in described().values() for place, one in own.typical.items()}
    typical = [
        next((metric for metric in rest if catalogue.is_of(speakers[place], metric.name)), None)
        for place in sorted(speakers)
    ]
    # A suite that was cut down to none of these is shown by its first metric.
    silent = {name for name, own in described().items() if own.typical}
    silent -= {phase(metric) for metric in (*chosen, *typical) if metric}
    typical += {phase(m): m for m in reversed(rest) if phase(m) in silent}.values()
    chosen += [metric for metric in typical if metric][: max(0, _ROOM - len(chosen))]
    seconds = {second_of(metric) for metric in chosen}
    chosen += [metric for metric in rest if metric.name in seconds and metric not in chosen]
    return in_order(chosen or rest)


def _place(metric: Metric) -> int:
    entry = catalogue.entry(metric.name)
    return entry.declared.decides if entry else 0


def named(metrics: Collection[Metric], patterns: Sequence[str]) -> list[Metric]:
    chosen: list[Metric] = []
    for pattern in patterns:
        found = [metric for metric in metrics if matches(metric.name, pattern)]
        if not found:
            remedy = remedy_for_absent(pattern, [metric.name for metric in metrics])
            raise InputError(f"no metric is called {quoted(pattern)}", remedy)
        chosen += found
    return list(dict.fromkeys(chosen))


def remedy_for_absent(pattern: str, known: Collection[str]) -> str:
    """What to do about a name or a pattern that matches none of the results' metrics."""
    if other := _counterpart(pattern, known):
        return f"Did you mean {other}?"
    if is_unmeasured(pattern, known) and (entry := catalogue.entry(pattern.casefold())):
        return f"Measure it with the {entry.suite} suite."
    return suggestion(pattern, known) if known else ""


def is_unmeasured(pattern: str, known: Collection[str]) -> bool:
    """Whether an absent metric is one that a suite would give, and not a mistake for another."""
    return bool(catalogue.entry(pattern.casefold())) and not _counterpart(pattern, known)


def _counterpart(pattern: str, known: Collection[str]) -> str:
    """The application's figure in place of the workloads', or the other way round."""
    suite, _, rest = catalogue.current_name(pattern.casefold()).partition(".")
    if suite not in _BUSY_PHASES or any(name.startswith(f"{suite}.") for name in known):
        return ""
    (other,) = set(_BUSY_PHASES) - {suite}
    endings = (rest, rest.replace("_message", "_unit"), rest.replace("_unit", "_message"))
    names = (f"{other}.{ending}" for ending in endings)
    return next((one for one in names if any(matches(name, one) for name in known)), "")


def as_patterns(names: Collection[str], every: Collection[str]) -> list[str]:
    """Writes `disk.volume.*` or `network.*.cycles` for a family of metrics that is there whole."""

    def widest(name: str) -> str:
        parts = name.split(".")
        for ending, length in product(("", f".{parts[-1]}"), range(1, len(parts))):
            stem = ".".join(parts[:length]) + "."
            family = [one for one in every if one.startswith(stem) and one.endswith(ending)]
            if len(family) > 1 and set(family) <= set(names):
                return f"{stem}*{ending}"
        return name

    return list(dict.fromkeys(map(widest, names)))
