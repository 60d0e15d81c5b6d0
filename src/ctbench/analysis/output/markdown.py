"""The comparison as Markdown, for a merge request or a wiki."""

import re
from collections.abc import Container, Iterable, Sequence

from ctbench.analysis import releases
from ctbench.analysis.findings import Findings, MetricFindings
from ctbench.analysis.notices import sentences
from ctbench.analysis.outcome import Outcome
from ctbench.analysis.output import rows, trend_rows
from ctbench.analysis.output.outcomes import conclusion, limit_words
from ctbench.analysis.sheets import Sheet
from ctbench.analysis.trend import Course, Trend

# Marks that mean something within a line, and the starts of what renderers link by themselves.
_MARKUP = re.compile(r"[\\`*\[\]|~#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def as_markdown(findings: Findings, shown: list[MetricFindings]) -> str:
    blocks = [_text(f"Against {findings.baseline}: {findings.platform}")]
    blocks.append(_notes(sentences(findings.caveats + findings.notices)))
    for found in shown:
        title, small_print = rows.heading(found)
        cells = ([*line.cells, line.remark] for line in rows.lines(found))
        table = _table([*rows.HEADER, "Notes"], cells, rows.RIGHT_ALIGNED)
        blocks += [f"### {_text(title)}", _text(small_print), table]
    return "\n\n".join(filter(None, blocks)) + "\n"


def trend_as_markdown(trend: Trend, shown: list[Course]) -> str:
    said = (f"Measured: {trend.platform}", *releases.change_lines(trend.evidence))
    blocks = [_text(trend_rows.headline(trend, shown))]
    blocks += [
        "\n".join(f"- {_text(line)}" for line in said),
        _notes(sentences(trend.caveats + trend.notices)),
    ]
    for title, small_print, lines in (trend_rows.block(trend, course) for course in shown):
        cells = ([*line.cells, line.remark] for line in lines)
        table = _table([*trend_rows.HEADER, "Notes"], cells, trend_rows.RIGHT_ALIGNED)
        blocks += [f"### {_text(title)}", _text(small_print), table]
    return "\n\n".join(filter(None, [*blocks, trend_rows.KEY])) + "\n"


def outcomes_as_markdown(outcomes: list[Outcome], notices: list[str]) -> str:
    header = ("Outcome", "Engine", "Metric", "Limit", "Measured (95 %)", "Notes")
    cells = [
        (one.label, one.engine, one.metric, limit_words(one), one.measured, one.words)
        for one in sorted(outcomes, key=lambda one: one.passes)
    ]
    blocks = [f"## {_text(conclusion(outcomes))}", _table(header, cells, [4]), _notes(notices)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def sheets_as_markdown(sheets: Sequence[Sheet]) -> str:
    """To follow any of the above."""
    blocks = []
    for sheet in sheets:
        table = _table(sheet.header, (map(str, row) for row in sheet.rows), sheet.figures)
        alarms = (f"**{_text(alarm)}**" for alarm in sheet.alarms)
        blocks += [f"### {_text(sheet.title)}", *alarms, table, _notes(sheet.notes)]
    return "".join(f"\n{block}\n" for block in blocks if block)


def _notes(notices: Iterable[str]) -> str:
    return "\n".join(f"- Note: {_text(notice)}" for notice in notices)


def _table(header: Sequence[str], cells: Iterable[Iterable[str]], figures: Container[int]) -> str:
    rule = ["---:" if place in figures else "---" for place in range(len(header))]
    return "\n".join(map(_row, (header, rule, *cells)))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", words).translate(_ENTITIES)
