"""`ctbench report`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _analysis

if TYPE_CHECKING:
    from ctbench.analysis.load.sources import ReadOptions


@click.command("report")
@_analysis.reads_results
@click.option(
    "-o", "--output", required=True, type=_analysis.OUTPUT_FILE, help="The page to write."
)
@click.option("--title", default="What each container engine costs", help="The page's heading.")
@click.option(
    "--figures",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also save each figure in this folder, as SVG and PNG.",
)
@click.option(
    "--budget", "budget_file", type=_analysis.INPUT_FILE, help="Choose by this, as `choose` does."
)
@_analysis.against_option
@_analysis.baseline_option
@_analysis.margin_option
def command(
    paths: tuple[Path, ...],
    reading: "ReadOptions",
    output: Path,
    title: str,
    figures: Path | None,
    budget_file: Path | None,
    earlier_paths: tuple[Path, ...],
    baseline: str | None,
    margins: tuple[str, ...],
) -> None:
    """Write the choice and its evidence as one HTML page that needs no network.

    PATH is a results folder, a mounted card, an image file or a samples table.

    \b
    Examples:
      ctbench report results -o report.html
      ctbench report results -o report.html --budget budget.toml --figures figures
      ctbench report results -o report.html --against results-1.3 --against results-1.4
    """
    from ctbench.analysis.budget.budget_file import read_budget
    from ctbench.analysis.compare.trend import follow
    from ctbench.analysis.load.sources import load, load_earlier
    from ctbench.analysis.stats.margins import Margin
    from ctbench.hostutil.text import printable
    from ctbench.output.answer.decision import answer
    from ctbench.output.report.page import all_notices, render

    _analysis.refuse_overwriting(output, (*paths, *earlier_paths, budget_file))
    parsed_margins = [Margin.parse(margin) for margin in margins]
    budget = read_budget(budget_file, may_only_prefer=True) if budget_file else None
    evidence = load(paths, reading)
    earlier = load_earlier(earlier_paths, reading, evidence)
    trend = follow(evidence, parsed_margins) if earlier else None
    if not budget or all(limit.rule != "max_regression" for limit in budget.limits):
        earlier = None
    said = answer(evidence, budget, baseline=baseline, earlier=earlier, margins=parsed_margins)
    if said.choice.unmeasured:
        raise said.choice.unmeasured
    _analysis.deliver(render(said, printable(title), figures, trend), output)
    _analysis.show_notices(all_notices(said, trend))
    click.echo(f"Wrote {output}", err=True)
