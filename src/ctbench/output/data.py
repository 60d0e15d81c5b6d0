"""Comparisons and choices for programs. JSON and CSV have the same keys."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from ctbench.analysis.compare import releases
from ctbench.analysis.compare.findings import Findings, MetricFindings
from ctbench.analysis.compare.trend import MetricTrend, Trend
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.model.notice import sentences
from ctbench.analysis.notices import facts, platform
from ctbench.analysis.stats.comparison import Comparison
from ctbench.analysis.stats.summary import Summary
from ctbench.output import device_json
from ctbench.output.answer import provenance
from ctbench.output.answer.decision import Answer
from ctbench.output.answer.explanation import ways_to_fit
from ctbench.output.answer.next_step import next_step
from ctbench.output.answer.sentences import engine_statuses

FORMAT = 1

_FORMULA = re.compile(r"'*[=+\-@]")


def as_json(findings: Findings, shown: list[MetricFindings]) -> str:
    document = {
        "baseline": findings.baseline,
        "platform": findings.platform,
        "comparisons": _entries(shown),
        "growth": [
            {
                "engine": growth.engine,
                "metric": growth.metric.name,
                "unit": growth.metric.unit,
                "per_iteration": growth.per_iteration,
                "owner": growth.owner,
            }
            for growth in findings.growth
        ],
        "facts": {
            engine: facts.by_suite(findings.evidence.measuring_runs(engine))
            for engine in findings.engines
        },
        "cuts": device_json.of_cuts(findings.evidence),
        "faults": device_json.of_faults(findings.evidence),
        "warnings": sentences(findings.caveats + findings.notices),
    }
    return _dumped(document)


def cuts_as_json(evidence: Evidence) -> str:
    """Of results in which nothing can be compared."""
    document = {
        "baseline": None,
        "platform": platform.describe(evidence),
        "comparisons": [],
        "cuts": device_json.of_cuts(evidence),
        "faults": device_json.of_faults(evidence),
        "warnings": sentences(platform.caveats(evidence) + evidence.notices),
    }
    return _dumped(document)


def as_csv(shown: list[MetricFindings]) -> str:
    return _as_csv(_entries(shown))


def trend_as_json(trend: Trend, shown: list[MetricTrend]) -> str:
    every, last = _trend_entries(trend, shown), trend.earlier[-1]
    document = {
        "against": trend.earlier,
        "platform": trend.platform,
        "changes": [
            {"from": before.name, "to": after.name, **change._asdict()}
            for before, after in pairwise([*trend.evidence.earlier, trend.evidence])
            for change in releases.changes(before, after)
        ],
        "comparisons": [entry for entry in every if entry["against"] == last],
        "trend": every,
        "cuts": device_json.of_cuts(trend.evidence),
        "faults": device_json.of_faults(trend.evidence),
        "warnings": sentences(trend.caveats + trend.notices),
    }
    return _dumped(document)


def trend_as_csv(trend: Trend, shown: list[MetricTrend]) -> str:
    return _as_csv(_trend_entries(trend, shown))


def _as_csv(entries: list[dict[str, object]]) -> str:
    return csv_text(list(entries[0]), (entry.values() for entry in entries)) if entries else ""


def _trend_entries(trend: Trend, shown: list[MetricTrend]) -> list[dict[str, object]]:
    return [
        _entry(comparison) | {"against": release}
        for metric_trend in shown
        for own in metric_trend.by_engine.values()
        for release, comparison in zip(trend.earlier, own, strict=True)
    ]


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no name can be taken for a formula."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    for row in rows:
        writer.writerow(f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row)
    return text.getvalue()


def _entries(shown: list[MetricFindings]) -> list[dict[str, object]]:
    return [_entry(comparison) for found in shown for comparison in found.comparisons]


def _entry(comparison: Comparison) -> dict[str, object]:
    low, high = comparison.interval or (None, None)
    percent_low, percent_high = comparison.percent_interval or (None, None)
    return {
        "metric": comparison.metric.name,
        "unit": comparison.metric.unit,
        "better": comparison.metric.better,
        "kind": comparison.metric.kind or None,
        "engine": comparison.engine.engine,
        **_side(comparison.engine, ""),
        "baseline": comparison.baseline.engine,
        **_side(comparison.baseline, "baseline_"),
        "difference": comparison.difference,
        "difference_low": low,
        "difference_high": high,
        "percent": comparison.percent,
        "percent_low": percent_low,
        "percent_high": percent_high,
        "margin": comparison.margin,
        "resolution": comparison.metric.resolution,
        "verdict": comparison.verdict,
        "no_verdict": comparison.no_verdict,
        "more_boots": comparison.more_boots,
        "baseline_metric": comparison.baseline.fallback_metric or comparison.metric.name,
    }


def _side(side: Summary, prefix: str) -> dict[str, object]:
    figures = {"n": side.n, "mean": side.mean, "min": side.lowest, "max": side.highest}
    counts = {status: side.left_out[status] for status in ("failed", "throttled", "missing")}
    both = figures | {"iterations": side.iterations} | counts
    return {prefix + key: value for key, value in both.items()}


def choice_as_json(answer: Answer) -> str:
    choice = answer.choice
    every = engine_statuses(choice)
    document = {
        "answer": str(answer),
        "fit": choice.fit,
        "best": choice.best,
        "ruled_out": {engine: every[engine].reasons for engine in choice.having("ruled out")},
        "undecided": {engine: every[engine].reasons for engine in choice.having("undecided")},
        "beaten": {
            engine: every[engine].reasons for engine in choice.fit if engine in choice.losses
        },
        "reservations": {
            e: choice.engines[e].reasons for e in choice.fit if choice.engines[e].reasons
        },
        "more_boots": {e: own.more_boots for e, own in choice.engines.items() if own.more_boots},
        "ranked_by": [
            [figure.metric.name for figure in ranking.figures] for ranking in choice.basis
        ],
        "ways_to_fit": ways_to_fit(choice),
        "next": step.command if (step := next_step(choice)) else None,
        "versions": provenance.versions(choice.findings),
        "device": device_json.of_device(choice),
        "cuts": device_json.of_cuts(choice.findings.evidence),
        "faults": device_json.of_faults(choice.findings.evidence),
        "baseline": choice.baseline,
        "platform": choice.findings.platform,
        "warnings": sentences(choice.findings.caveats + choice.findings.notices),
    }
    return _dumped(document)


def _dumped(document: Mapping[str, object]) -> str:
    return json.dumps({"format": FORMAT, **document}, indent=2, allow_nan=False) + "\n"
