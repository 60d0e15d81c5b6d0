"""`ctbench choose`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _analysis

if TYPE_CHECKING:
    from ctbench.analysis.load.sources import ReadOptions


@click.command("choose")
@_analysis.reads_results
@click.option(
    "--budget",
    "budget_file",
    type=_analysis.INPUT_FILE,
    help="The limits, required facts and order of preference, in TOML.",
)
@_analysis.format_option("json", "markdown")
@_analysis.against_option
@_analysis.baseline_option
@_analysis.margin_option
def command(
    paths: tuple[Path, ...],
    reading: "ReadOptions",
    budget_file: Path | None,
    output_format: str,
    earlier_paths: tuple[Path, ...],
    baseline: str | None,
    margins: tuple[str, ...],
) -> None:
    """Say which engines fit, and which is best. Exit with 1 when none fits.

    PATH is a results folder, a mounted card, an image file or a samples table. With no budget,
    an engine is beaten if it is behind another in one deciding metric and ahead in none.

    \b
    A budget looks like this:
      prefer = ["workload.memory_corrected", "storage.total"]
      [[limit]]
      metric = "storage.total"
      max = "300 MiB"

    \b
    Examples:
      ctbench choose results
      ctbench choose results --budget budget.toml --format json
    """
    from rich.console import Console

    from ctbench.analysis.budget.budget_file import read_budget
    from ctbench.analysis.load.sources import load, load_earlier
    from ctbench.analysis.stats.margins import Margin
    from ctbench.output import data, markdown, terminal
    from ctbench.output.answer.decision import answer

    if earlier_paths and not budget_file:
        raise click.UsageError("--against needs a --budget with a max_regression.")
    parsed_margins = [Margin.parse(margin) for margin in margins]
    budget = read_budget(budget_file, may_only_prefer=True) if budget_file else None
    evidence = load(paths, reading)
    earlier = load_earlier(earlier_paths, reading, evidence)
    said = answer(evidence, budget, baseline=baseline, earlier=earlier, margins=parsed_margins)
    if said.choice.unmeasured:
        raise said.choice.unmeasured

    if output_format == "table":
        terminal.print_choice(said, Console(highlight=False))
    elif output_format == "json":
        _analysis.deliver(data.choice_as_json(said))
    else:
        _analysis.deliver(markdown.choice_as_markdown(said))
    _analysis.show_notices(said.choice.findings.notices)
    if not said.choice.fit:
        raise SystemExit(1)
