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
      ctbench report results -o report.html --against results-1.3 --against results-1.4
    """
    from ctbench.analysis.budget import read_budget
    from ctbench.analysis.choice import outcomes_of
    from ctbench.analysis.findings import analyse, has_overheads
    from ctbench.analysis.margins import Margin
    from ctbench.analysis.notices import sentences
    from ctbench.analysis.sources import load, load_earlier
    from ctbench.analysis.text import printable
    from ctbench.analysis.trend import follow
    from ctbench.report.page import render, render_alone, render_trend

    _analysis.refuse_overwriting(output, (*paths, *earlier_paths, budget_file))
    parsed_margins = [Margin.parse(margin) for margin in margins]
    budget = read_budget(budget_file, may_only_prefer=True) if budget_file else None
    evidence = load(paths, reading)
    earlier = load_earlier(earlier_paths, reading, evidence)
    trend = follow(evidence, parsed_margins) if earlier else None
    if not budget or all(limit.rule != "max_regression" for limit in budget.limits):
        earlier = None
    baseline = baseline or (budget.baseline if budget else None)
    if (trend or evidence.cut_runs) and not baseline and not has_overheads(evidence):
        outcomes = outcomes_of(evidence, budget, None, earlier)
        if trend:
            page = render_trend(trend, outcomes, printable(title), figures, budget=budget)
        else:
            page = render_alone(evidence, outcomes, printable(title), budget)
        warnings = sentences((trend or evidence).notices)
    else:
        findings = analyse(evidence, baseline, parsed_margins)
        outcomes = outcomes_of(evidence, budget, findings.baseline, earlier)
        page = render(findings, outcomes, printable(title), figures, budget=budget, trend=trend)
        warnings = findings.warnings
    _analysis.deliver(page, output)
    _analysis.warn(warnings)
    click.echo(f"Wrote {output}", err=True)
