"""Prints the answer and writes the report, for `choose`, `report` and the commands that measure."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.analysis.load.options import ReadOptions
from ctbench.cli import _analysis

if TYPE_CHECKING:
    from ctbench.analysis.compare.trend import Trend
    from ctbench.output.answer.decision import Answer

TITLE = "What each container engine costs"

details_option = click.option(
    "--details", is_flag=True, help="Also print every figure, assumption and warning."
)


def answer_for(
    paths: Sequence[Path],
    budget_file: Path | None,
    options: ReadOptions | None = None,
    *,
    earlier_paths: Sequence[Path] = (),
    baseline: str | None = None,
    margins: _analysis.Margins = (),
    only_for_a_trend: bool = False,
) -> "Answer":
    """With `only_for_a_trend`, the budget need not have a limit on the earlier results."""
    from ctbench.analysis.budget.budget_file import read_budget
    from ctbench.analysis.load.sources import load, load_earlier
    from ctbench.output.answer.decision import decide

    options = options or ReadOptions()
    budget = read_budget(budget_file, may_only_prefer=True) if budget_file else None
    evidence = load(paths, options)
    earlier = load_earlier(earlier_paths, options, evidence)
    limits = budget.limits if budget else ()
    if only_for_a_trend and all(limit.rule != "max_regression" for limit in limits):
        earlier = None
    answer = decide(evidence, budget, baseline=baseline, earlier=earlier, margins=margins)
    if answer.choice.unmeasured:
        raise answer.choice.unmeasured
    return answer


def print_answer(answer: "Answer", *, details: bool = False) -> None:
    """One screen, which counts the warnings. The details include them."""
    from ctbench.output import terminal

    if details:
        _analysis.show_notices(answer.choice.findings.notices)
    terminal.print_choice(answer, details=details)


def write_report(
    answer: "Answer",
    output: Path,
    *,
    title: str = TITLE,
    figures: Path | None = None,
    trend: "Trend | None" = None,
) -> None:
    from ctbench.hostutil.text import printable
    from ctbench.output.report.page import render

    _analysis.deliver(render(answer, printable(title), figures, trend), output)
    click.echo(f"Wrote {output}", err=True)
