"""`ctbench report`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _analysis

if TYPE_CHECKING:
    from ctbench.analysis.sources import Reading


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
    reading: "Reading",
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
    """
    from ctbench.analysis.budget import read_budget
    from ctbench.analysis.choice import outcomes_of
    from ctbench.analysis.findings import analyse
    from ctbench.analysis.margins import Margin
    from ctbench.analysis.sources import load, load_earlier
    from ctbench.analysis.text import printable
    from ctbench.report.page import render

    if earlier_paths and not budget_file:
        raise click.UsageError("--against needs a --budget with a max_regression.")
    _analysis.refuse_overwriting(output, (*paths, *earlier_paths, budget_file))
    parsed_margins = [Margin.parse(margin) for margin in margins]
    budget = read_budget(budget_file, may_only_prefer=True) if budget_file else None
    evidence = load(paths, reading)
    earlier = load_earlier(earlier_paths, reading, evidence)
    findings = analyse(evidence, baseline or (budget.baseline if budget else None), parsed_margins)
    outcomes = outcomes_of(evidence, budget, findings.baseline, earlier)
    _analysis.deliver(render(findings, outcomes, printable(title), figures, budget=budget), output)
    _analysis.warn(findings.warnings)
    click.echo(f"Wrote {output}", err=True)
