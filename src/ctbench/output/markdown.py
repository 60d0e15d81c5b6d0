"""Comparisons, choices and checks as Markdown, for a merge request or a wiki."""

import re
from collections.abc import Container, Iterable, Sequence

from ctbench.analysis.budget.outcome import Outcome
from ctbench.analysis.compare import releases
from ctbench.analysis.compare.findings import Findings, MetricFindings
from ctbench.analysis.compare.trend import MetricTrend, Trend
from ctbench.analysis.model.notice import sentences
from ctbench.output.answer import provenance
from ctbench.output.answer.candidates import candidates
from ctbench.output.answer.decision import Answer
from ctbench.output.answer.explanation import explanation
from ctbench.output.answer.next_step import next_step
from ctbench.output.answer.outcomes import conclusion, limit_words
from ctbench.output.answer.scoreboard import scoreboard
from ctbench.output.tables import rows, trend_rows
from ctbench.output.tables.table import EngineTable

# Marks that mean something within a line, and the starts of what renderers link by themselves.
_MARKUP = re.compile(r"[\\`*\[\]|~#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def as_markdown(findings: Findings, shown: list[MetricFindings]) -> str:
    blocks = [escaped(f"Against {findings.baseline}: {findings.platform}")]
    blocks.append(notes(sentences(findings.caveats + findings.notices)))
    for found in shown:
        blocks += _of_metric(rows.metric_table(found), rows.HEADER, rows.RIGHT_ALIGNED)
    return document(blocks)


def trend_as_markdown(trend: Trend, shown: list[MetricTrend]) -> str:
    said = (f"Measured: {trend.platform}", *releases.change_lines(trend.evidence))
    blocks = [escaped(trend_rows.headline(trend, shown))]
    blocks.append("\n".join(f"- {escaped(line)}" for line in said))
    blocks.append(notes(sentences(trend.caveats + trend.notices)))
    for metric_trend in shown:
        block = trend_rows.metric_table(trend, metric_trend)
        blocks += _of_metric(block, trend_rows.HEADER, trend_rows.RIGHT_ALIGNED)
    return document([*blocks, trend_rows.KEY])


def _of_metric(block: rows.MetricTable, header: Sequence[str], figures: range) -> list[str]:
    cells = ([*line.cells, line.remark] for line in block.lines)
    laid_out = table([*header, "Notes"], cells, figures)
    return [f"### {escaped(block.title)}", escaped(block.subtitle), laid_out]


def outcomes_as_markdown(outcomes: list[Outcome], notices: list[str]) -> str:
    header = ("Outcome", "Engine", "Metric", "Limit", "Measured (95 %)", "Notes")
    cells = [
        (one.label, one.engine, one.metric, limit_words(one), one.measured, one.words)
        for one in sorted(outcomes, key=lambda one: one.passes)
    ]
    blocks = [f"## {escaped(conclusion(outcomes))}", table(header, cells, [4]), notes(notices)]
    return document(blocks)


def tables_as_markdown(tables: Sequence[EngineTable]) -> str:
    """To follow any of the above."""
    blocks = []
    for source in tables:
        laid_out = table(source.header, (map(str, row) for row in source.rows), source.figures)
        alarms = (f"**{escaped(alarm)}**" for alarm in source.alarms)
        blocks += [f"### {escaped(source.title)}", *alarms, laid_out, notes(source.notes)]
    return "".join(f"\n{block}\n" for block in blocks if block)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def notes(notices: Iterable[str]) -> str:
    return "\n".join(f"- Note: {escaped(notice)}" for notice in notices)


def table(header: Sequence[str], cells: Iterable[Iterable[str]], figures: Container[int]) -> str:
    rule = ["---:" if place in figures else "---" for place in range(len(header))]
    return "\n".join(map(_row, (header, rule, *cells)))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(escaped, cells))} |"


def escaped(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", words).translate(_ENTITIES)


def choice_as_markdown(answer: Answer) -> str:
    choice, first = answer.choice, candidates(answer.choice)
    overview, step = first.as_table(), next_step(choice)
    blocks = (
        f"**{escaped(' '.join([answer.sentence, *answer.alarms]))}**",
        escaped(" ".join(answer.notes)),
        table(overview.header, (map(str, row) for row in overview.rows), overview.figures),
        escaped(first.key),
        "\n".join(f"- {escaped(line)}" for line in explanation(choice, first.metrics)),
        escaped(str(step or "")),
        notes(
            [
                *provenance.lines(choice.findings),
                *scoreboard(choice).left_out,
                *sentences(choice.findings.notices),
            ]
        ),
    )
    return document(blocks) + tables_as_markdown(answer.tables)
