"""Comparisons, choices and checks for a terminal of 80 columns or more."""

from collections.abc import Sequence
from itertools import groupby

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ctbench.analysis.budget.budget_file import DeviceLimit
from ctbench.analysis.compare import releases
from ctbench.analysis.compare.findings import Findings, MetricFindings
from ctbench.analysis.compare.trend import MetricTrend, Trend
from ctbench.analysis.model import metrics
from ctbench.analysis.model.notice import sentences
from ctbench.analysis.notices import facts
from ctbench.hostutil.text import counted, listed
from ctbench.output import first_screen
from ctbench.output.answer import provenance
from ctbench.output.answer.decision import Answer
from ctbench.output.answer.outcomes import conclusion, detail_of, name_of
from ctbench.output.answer.scoreboard import Score, ScoreColumn, scoreboard
from ctbench.output.tables import rows, trend_rows
from ctbench.output.tables.table import Cell, EngineTable

_STYLES = {"better": "green", "worse": "red", "equivalent": "cyan", "inconclusive": "yellow"}
_TONES = {"": "", "holds": "green", "broken": "bold red"}
_MANY = 50


def print_comparison(findings: Findings, shown: list[MetricFindings]) -> None:
    console = Console(highlight=False)
    console.print(Text(f"Against {findings.baseline}: {findings.platform}", "bold"), soft_wrap=True)
    for caveat in sentences(findings.caveats):
        console.print(Text(caveat, "yellow"))

    if not shown:
        return

    tables = [rows.metric_table(found) for found in shown]
    _print_metrics(rows.HEADER, rows.RIGHT_ALIGNED, tables, console)

    footer = "n is the number of boots. The interval is for the difference."
    if hidden := len(findings.by_metric) - len(shown):
        footer += f" --all adds {counted(hidden, 'metric')}."
        suites = dict.fromkeys(metrics.phase(m) for m in findings.metrics if m.kind)
        if hidden > _MANY and suites:
            footer += f"\n--metric 'SUITE.*' shows one of: {listed(suites, 20)}."
    console.print(Text(footer, "dim"))
    if any(comparison.more_boots for found in shown for comparison in found.comparisons):
        console.print(
            Text("+N boots is about how many more boots would settle the verdict.", "dim")
        )


def print_trend(trend: Trend, shown: list[MetricTrend]) -> None:
    console = Console(highlight=False)
    console.print(Text(trend_rows.headline(trend, shown), "bold"))
    for line in (f"Measured: {trend.platform}", *releases.change_lines(trend.evidence)):
        console.print(Text(line))
    for caveat in sentences(trend.caveats):
        console.print(Text(caveat, "yellow"))
    tables = [trend_rows.metric_table(trend, metric_trend) for metric_trend in shown]
    _print_metrics(trend_rows.HEADER, trend_rows.RIGHT_ALIGNED, tables, console)
    hidden = len(trend.by_metric) - len(shown)
    more = f" --all adds {counted(hidden, 'metric')}." if hidden else ""
    console.print(Text(trend_rows.KEY + more, "dim"))


def _print_metrics(
    header: tuple[str, ...], figures: range, tables: Sequence[rows.MetricTable], console: Console
) -> None:
    # One set of widths for all metrics, so that the eye can run down a column.
    every_row = [header, *(line.cells for table in tables for line in table.lines)]
    widths = [max(map(cell_len, column)) for column in zip(*every_row, strict=True)]
    console.print()
    console.print(_aligned(header, widths, figures, ""), style="dim", soft_wrap=True)
    for title, subtitle, lines in tables:
        console.print(Text.assemble((title, "bold"), (f"  {subtitle}".rstrip(), "dim")))
        for line in lines:
            text = _aligned(line.cells, widths, figures, _STYLES.get(line.verdict, "dim"))
            console.print(_with_remark(text, line, console.width), soft_wrap=True)
        console.print()


def print_tables(tables: Sequence[EngineTable]) -> None:
    console = Console(highlight=False)
    for source in tables:
        console.print(Text(f"\n{source.title}", "bold"))
        for alarm in source.alarms:
            console.print(Text(alarm, "bold red"))
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for place, title in enumerate(source.header):
            if place in source.figures:  # Its heading wraps, and its figures do not.
                words = (*title.split(), *(str(row[place]) for row in source.rows))
                table.add_column(Text(title), justify="right", width=max(map(cell_len, words)))
            else:
                table.add_column(Text(title), overflow="fold")
        for row in source.rows:
            table.add_row(*(Text(str(one), _style_of(one)) for one in row))
        console.print(table)
        for note in source.notes:
            console.print(Text(note, "dim"))


def _style_of(cell: str | Cell) -> str:
    return _TONES.get(cell.tone, "yellow") if isinstance(cell, Cell) else ""


def print_isolation(isolation: dict[str, facts.Facts]) -> None:
    console = Console(highlight=False)
    for engine, own in isolation.items():
        console.print(Text(f"\nIsolation of {engine}", "bold"))
        for key, texts in own.items():
            changed = (" (changed between boots)" if len(texts) > 1 else "", "yellow")
            console.print(Text.assemble((f" {key}: ", "dim"), " / ".join(texts), changed))


def _with_remark(text: Text, line: rows.MetricRow, room: int) -> Text:
    if line.remark:
        fits = text.cell_len + 2 + cell_len(line.remark) <= room
        style = "yellow" if line.is_partial else "dim"
        text.append(f"  {line.remark}" if fits else f"\n    {line.remark}", style)
    return text


def _aligned(cells: tuple[str, ...], widths: list[int], figures: range, last_style: str) -> Text:
    text = Text()
    for place, (cell, width) in enumerate(zip(cells[:-1], widths, strict=False)):
        gap = " " * (width - cell_len(cell))
        text.append(f"  {gap}{cell}" if place in figures else f" {cell}{gap}")
    text.append(f"  {cells[-1]}", last_style)
    text.rstrip()
    return text


def print_choice(answer: Answer, *, details: bool = False) -> None:
    """The first screen comes last, so that it is what stays in view."""
    console = Console(highlight=False)
    if details:
        _print_details(answer, console)
    first_screen.print_first_screen(answer, console)
    if not details:
        warnings = len(sentences(answer.choice.findings.notices))
        console.print(Text(first_screen.where_the_rest_is(warnings), "dim"))
    first_screen.print_next_step(answer.choice, console)


def _print_details(answer: Answer, console: Console) -> None:
    choice, board = answer.choice, scoreboard(answer.choice)
    room = console.width - max(map(cell_len, board.rows), default=0) - 2
    for columns in _side_by_side(board.columns, room):
        table = Table("", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in columns:
            table.add_column(Text(column.heading), justify="right", width=_width(column))
        for engine in board.rows:
            table.add_row(Text(engine), *(_styled(column.scores[engine]) for column in columns))
        console.print("", table)
    if key := board.key:
        console.print(Text(key, "dim"))

    outcomes = Table.grid(padding=(0, 2))
    for engine, status in board.rows.items():
        if status:
            word = Text(status.word, first_screen.STATUS_STYLES.get(status.tone, ""))
            outcomes.add_row(Text(engine), word, Text("\n".join(status.reasons), overflow="fold"))
    console.print("", outcomes)
    print_tables(answer.tables)
    console.print()
    for line in (*provenance.lines(choice.findings), *board.left_out):
        console.print(Text(line, "dim"))
    console.print()


def _side_by_side(columns: list[ScoreColumn], room: int) -> list[list[ScoreColumn]]:
    groups: list[list[ScoreColumn]] = []
    for column in columns:
        if not groups or sum(_width(one) + 3 for one in (*groups[-1], column)) > room:
            groups.append([])
        groups[-1].append(column)
    return groups


def _width(column: ScoreColumn) -> int:
    return max(map(cell_len, (*map(str, column.scores.values()), *column.heading.split())))


def _styled(score: Score) -> Text:
    return Text(str(score), "red" if score.is_over else "green" if score.leads else "")


def print_outcomes(answer: Answer, *, details: bool = False) -> None:
    """The limits of a [device] are in the table of the first screen, and listed only on request."""
    console = Console(highlight=False)
    every = answer.choice.outcomes
    outcomes = [one for one in every if details or not isinstance(one.limit, DeviceLimit)]
    width = max((len(outcome.label) for outcome in outcomes), default=0)
    for engine, own in groupby(outcomes, key=lambda outcome: outcome.engine):
        console.print(Text(engine, "bold"))
        for outcome in own:
            style = "green" if outcome.status == "holds" else "yellow" if outcome.passes else "red"
            label = (f"  {outcome.label:{width}}  ", style)
            console.print(Text.assemble(label, name_of(outcome)))
            detail = Text(detail_of(outcome), "dim" if outcome.passes else "")
            console.print(Padding(detail, (0, 0, 0, width + 4), expand=False))
        console.print()
    if details and answer.tables:
        print_tables(answer.tables)
        console.print()
    first_screen.print_first_screen(answer, console)
    for line in releases.change_lines(answer.choice.findings.evidence):
        console.print(Text(line))
    if not all(outcome.passes for outcome in every):
        first_screen.print_next_step(answer.choice, console)
    console.print(Text(conclusion(every), "bold"))
