"""`ctbench report`."""

from pathlib import Path

import click

from ctbench.analysis.load.options import ReadOptions
from ctbench.cli import _analysis, _answer


@click.command("report")
@_analysis.reads_results
@click.option(
    "-o", "--output", required=True, type=_analysis.OUTPUT_FILE, help="The page to write."
)
@click.option("--title", default=_answer.TITLE, help="The page's heading.")
@click.option(
    "--figures",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also save each figure in this folder, as SVG and PNG.",
)
@click.option(
    "--budget",
    "budget_file",
    type=_analysis.INPUT_FILE,
    help="Choose by this budget, as `choose` does.",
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
    from ctbench.analysis.compare.trend import trend_of
    from ctbench.output.report.page import all_notices

    _analysis.refuse_overwriting(output, (*paths, *earlier_paths, budget_file))
    answer = _answer.answer_for(
        paths,
        budget_file,
        options,
        earlier_paths=earlier_paths,
        baseline=baseline,
        margins=margins,
        only_for_a_trend=True,
    )
    trend = trend_of(answer.choice.findings.evidence, margins) if earlier_paths else None
    _analysis.show_notices(all_notices(answer, trend))
    _answer.write_report(answer, output, title=title, figures=figures, trend=trend)
