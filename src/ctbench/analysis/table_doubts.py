"""What would make a comparison of tables' samples mislead, though each row is sound."""

import re
from collections.abc import Iterable, Iterator, Mapping

from ctbench.analysis.evidence import Evidence, Metric
from ctbench.analysis.notices import Notice
from ctbench.analysis.text import listed, printable

SETTINGS = "settings: "  # Begins the note of a sample that a tool's output gave.

_OFTEN_A_GAIN = re.compile(
    r"/ ?(s|sec|min)\b|per.?sec|\b([kmgt]?(bps|hz|flops)|[fqrt]ps|i?ops|d?mips)\b"
    r"|throughput|goodput|bandwidth|speed|score|\b(bit)?rate\b|\bfree\b|avail|headroom|idle\W*%",
    re.IGNORECASE,
)


def settings_note(settings: Mapping[str, str]) -> str:
    pairs = (f"{key}={value.replace(';', ',')}" for key, value in settings.items())
    return printable(SETTINGS + "; ".join(pairs)) if settings else ""


def unlike_tests(evidence: Evidence) -> Iterator[Notice]:
    """Where samples of one metric were measured with different settings."""
    metrics_by_difference: dict[str, list[str]] = {}
    for metric in evidence.metrics:
        seen: dict[str, dict[str, dict[str, None]]] = {}  # The engines, by setting and value.
        for engine in evidence.engines:
            for note in dict.fromkeys(sample.note for sample in evidence.of(engine, metric)):
                pairs = note.removeprefix(SETTINGS).split("; ") if note.startswith(SETTINGS) else []
                for key, _, value in (pair.partition("=") for pair in pairs):
                    seen.setdefault(key, {}).setdefault(value, {})[engine] = None
        differences = [
            f"{key} is {listed((_for(*each) for each in found.items()), 4)}"
            for key, found in seen.items()
            if len(found) > 1
        ]
        if differences:
            metrics_by_difference.setdefault("; ".join(differences), []).append(metric)
    for difference, metrics in metrics_by_difference.items():
        yield Notice(
            f"Unlike tests share {listed(metrics, 3)}: {printable(difference)}",
            remedy="Run them alike, or import each kind with a --prefix of its own.",
        )


def _for(value: str, engines: Iterable[str]) -> str:
    return f"{value} (under {listed(engines, 3)})"


def assumed_direction(metric: Metric) -> Iterator[Notice]:
    """For a metric that no row gives a direction."""
    if _OFTEN_A_GAIN.search(f"{metric.name} {metric.unit}".replace("_", " ")):
        yield Notice(
            f"Lower was assumed to be better for {metric.name}, which may turn its verdict round",
            remedy="Add a column `better` that says higher or lower.",
        )
