"""The answer as one screen of a terminal, for a design review."""

from dataclasses import replace

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ctbench.analysis.ranking.choice import Choice
from ctbench.hostutil.text import counted
from ctbench.output.answer import provenance
from ctbench.output.answer.candidates import Candidates, QuestionColumn, candidates
from ctbench.output.answer.decision import Answer
from ctbench.output.answer.explanation import explanation
from ctbench.output.answer.next_step import next_step

STATUS_STYLES = {"best": "bold green", "undecided": "yellow", "out": "red"}

_CELL_STYLES = {"holds": "green", "broken": "bold red", "inconclusive": "yellow"}
_GAP = 2
_MOST_REASONS = 6


def print_first_screen(answer: Answer, console: Console) -> None:
    choice = answer.choice
    console.print(Text(answer.sentence, "bold"))
    if answer.alarms:
        console.print(Text(" ".join(answer.alarms), "bold red"))
    if answer.notes:
        console.print(Text(" ".join(answer.notes)))

    table = _that_fit(candidates(choice), console.width)
    for place, columns in enumerate(_side_by_side(table, console.width)):
        if place:
            console.print()
        console.print(_laid_out(replace(table, columns=columns)))
    if table.key:
        console.print(Text(table.key, "dim"))
    console.print()

    lines = explanation(choice, table.metrics)
    if len(lines) > _MOST_REASONS:
        lines[_MOST_REASONS - 1 :] = [f"--details gives {len(lines) - _MOST_REASONS + 1} more."]
    for line in lines:
        console.print(Text(line))
    console.print(Text(provenance.briefly(choice.findings), "dim"))


def print_next_step(choice: Choice, console: Console) -> None:
    if step := next_step(choice):
        # Unwrapped, so that it can be copied.
        gap = " " if cell_len(str(step)) <= console.width else "\n  "
        said = Text.assemble(f"{step.purpose}:{gap}", (step.command, "bold"))
        console.print(said, soft_wrap=True)


def where_the_rest_is(warnings: int) -> str:
    more = f" and {counted(warnings, 'warning')}" if warnings else ""
    return f"`ctbench choose --details` adds every figure{more}."


def _that_fit(table: Candidates, width: int) -> Candidates:
    """Every question, and as many metrics as there is room for beside them."""
    first, *_ = _side_by_side(table, width)
    return replace(table, columns=[one for one in table.columns if one.is_question or one in first])


def _side_by_side(table: Candidates, width: int) -> list[list[QuestionColumn]]:
    """The columns, in groups that each fit the width."""
    room = width - sum(_first_widths(table)) - _GAP
    groups: list[list[QuestionColumn]] = [[]]
    for column in table.columns:
        if groups[-1] and sum(_GAP + _width(one) for one in (*groups[-1], column)) > room:
            groups.append([])
        groups[-1].append(column)
    return groups


def _first_widths(table: Candidates) -> tuple[int, int]:
    names, outcomes = ["Engine", *table.rows], ["Outcome", *map(table.outcome, table.rows)]
    return max(map(cell_len, names)), max(map(cell_len, outcomes))


def _width(column: QuestionColumn) -> int:
    cells = (_text(column, engine) for engine in column.cells)
    if column.is_question:
        return max(map(cell_len, (*cells, *column.title.split(), column.unit, column.bound)))
    unbroken = (*f"{column.title} {column.unit}".split(), *column.bound.split("; "))
    on_two_lines = len(column.title) // 2 + 2
    return max(*map(cell_len, (*cells, *unbroken)), on_two_lines)


def _text(column: QuestionColumn, engine: str) -> str:
    """A cell with no mark keeps the mark's room, so that the figures line up."""
    has_marks = any(cell.tone for cell in column.cells.values())
    room = "\N{NO-BREAK SPACE}" * 2 if has_marks and not column.cells[engine].tone else ""
    return column.marked(engine) + room


def _laid_out(table: Candidates) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    grid.add_column("Engine", overflow="fold")
    grid.add_column("Outcome", overflow="fold")
    for column in table.columns:
        heading = "\n".join(filter(None, (column.title, column.unit, column.bound)))
        grid.add_column(Text(heading), justify="right", width=_width(column), overflow="fold")
    for engine, status in table.rows.items():
        cells = (
            Text(_text(column, engine), _CELL_STYLES.get(column.cells[engine].tone, ""))
            for column in table.columns
        )
        style = STATUS_STYLES.get(status.tone, "") if status else "dim"
        grid.add_row(Text(engine), Text(table.outcome(engine), style), *cells)
    return grid
