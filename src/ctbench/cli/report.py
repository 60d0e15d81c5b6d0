"""`ctbench report`."""

from pathlib import Path

import click

from ctbench.analysis.load.options import ReadOptions
from ctbench.cli import _analysis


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
    options: ReadOptions,
    output: Path,
    title: str,
    figures: Path | None,
    budget_file: Path | None,
    earlier_paths: tuple[Path, ...],
    baseline: str | None,
    margins: _analysis.Margins,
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
    from ctbench.analysis.compare.trend import trend_of
    from ctbench.analysis.load.sources import load, load_earlier
    from ctbench.hostutil.text import printable
    from ctbench.output.answer.decision import decide
    from ctbench.output.report.page import all_notices, render

    _analysis.refuse_overwriting(output, (*paths, *earlier_paths, budget_file))
    budget = read_budget(budget_file, may_only_prefer=True) if budget_file else None
    evidence = load(paths, options)
    earlier = load_earlier(earlier_paths, options, evidence)
    trend = trend_of(evidence, margins) if earlier else None
    if not budget or all(limit.rule != "max_regression" for limit in budget.limits):
        earlier = None
    answer = decide(evidence, budget, baseline=baseline, earlier=earlier, margins=margins)
    if answer.choice.unmeasured:
        raise answer.choice.unmeasured
    _analysis.deliver(render(answer, printable(title), figures, trend), output)
    _analysis.show_notices(all_notices(answer, trend))
    click.echo(f"Wrote {output}", err=True)
