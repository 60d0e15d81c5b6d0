"""A choice for the terminal, as Markdown and as JSON."""

import json

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ctbench.analysis.model.notice import sentences
from ctbench.analysis.ranking.choice import Choice
from ctbench.output import lifetime, markdown
from ctbench.output.answer import provenance
from ctbench.output.answer.answer import Answer
from ctbench.output.answer.scoreboard import Score, Scoreboard, ScoreColumn, scoreboard
from ctbench.output.answer.sentences import fates
from ctbench.output.terminal import print_sheets

FORMAT = 1

_STYLES = {"best": "bold green", "undecided": "yellow", "out": "red"}


def as_json(said: Answer) -> str:
    choice = said.choice
    every = fates(choice)
    document = {
        "format": FORMAT,
        "answer": str(said),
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
            [figure.metric.name for figure in contest.figures] for contest in choice.basis
        ],
        "device": lifetime.of_device(choice),
        "cuts": lifetime.of_cuts(choice.findings.evidence),
        "baseline": choice.baseline,
        "platform": choice.findings.platform,
        "warnings": sentences(choice.findings.caveats + choice.findings.notices),
    }
    return json.dumps(document, indent=2) + "\n"


def as_markdown(said: Answer) -> str:
    choice, board = said.choice, scoreboard(said.choice)
    rows = []
    for engine, fate in board.rows.items():
        word, why = (fate.word, "; ".join(fate.reasons)) if fate else ("", "")
        rows.append([engine, word, *(_cell(one.scores[engine]) for one in board.columns), why])
    header = ["Engine", "Outcome", *map(_heading, board.columns), "Why"]
    blocks = (
        f"**{markdown.escaped(said.sentence)}** {markdown.escaped(' '.join(said.notes))}".strip(),
        markdown.table(header, rows, range(2, len(header) - 1)),
        markdown.escaped(_key(board)),
        markdown.notes([*_context(choice, board), *sentences(choice.findings.notices)]),
    )
    return markdown.document(blocks) + markdown.sheets_as_markdown(said.sheets)


def print_choice(said: Answer, console: Console) -> None:
    choice, board = said.choice, scoreboard(said.choice)
    console.print(Text(said.sentence, "bold"))
    if said.notes:
        console.print(Text(" ".join(said.notes)))

    room = console.width - max(map(cell_len, board.rows), default=0) - 2
    for columns in _side_by_side(board.columns, room):
        table = Table("", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column in columns:
            table.add_column(Text(_heading(column)), justify="right", width=_width(column))
        for engine in board.rows:
            table.add_row(Text(engine), *(_styled(column.scores[engine]) for column in columns))
        console.print("", table)
    if key := _key(board):
        console.print(Text(key, "dim"))

    outcomes = Table.grid(padding=(0, 2))
    for engine, fate in board.rows.items():
        if fate:
            word = Text(fate.word, _STYLES.get(fate.tone, ""))
            outcomes.add_row(Text(engine), word, Text("\n".join(fate.reasons), overflow="fold"))
    console.print("", outcomes)
    print_sheets(said.sheets, console)
    console.print()
    for line in _context(choice, board):
        console.print(Text(line, "dim"))


def _key(board: Scoreboard) -> str:
    scores = [score for column in board.columns for score in column.scores.values()]
    parts = {
        "Totals, with the overhead in brackets.": any(score.overhead for score in scores),
        "* is ahead of some that fit, and behind none.": any(score.leads for score in scores),
    }
    return " ".join(part for part, applies in parts.items() if applies)


def _context(choice: Choice, board: Scoreboard) -> list[str]:
    findings = choice.findings
    measured = "; ".join([findings.platform, *provenance.describe(findings)])
    return [f"Measured: {measured}.", *sentences(findings.caveats), *board.left_out]


def _side_by_side(columns: list[ScoreColumn], room: int) -> list[list[ScoreColumn]]:
    groups: list[list[ScoreColumn]] = []
    for column in columns:
        if not groups or sum(_width(one) + 3 for one in (*groups[-1], column)) > room:
            groups.append([])
        groups[-1].append(column)
    return groups


def _width(column: ScoreColumn) -> int:
    return max(map(cell_len, (*map(_cell, column.scores.values()), *_heading(column).split())))


def _heading(column: ScoreColumn) -> str:
    direction = "higher is better" if column.higher_is_better else ""
    about = ", ".join(filter(None, (column.unit, direction)))
    return f"{column.title} ({about})" if about else column.title


def _cell(score: Score) -> str:
    overhead = f" ({score.overhead})" if score.overhead else ""
    return f"{'* ' if score.leads else ''}{score.total}{overhead}"


def _styled(score: Score) -> Text:
    return Text(_cell(score), "red" if score.is_over else "green" if score.leads else "")
