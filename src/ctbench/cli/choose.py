"""`ctbench choose`."""

from pathlib import Path

import click

from ctbench.analysis.load.options import ReadOptions
from ctbench.cli import _analysis, _answer


@click.command("choose")
@_analysis.reads_results
@click.option(
    "--budget",
    "budget_file",
    type=_analysis.INPUT_FILE,
    help="Choose by the device, limits and preferences in this TOML file.",
)
@_answer.details_option
@_analysis.format_option("json", "markdown")
@_analysis.against_option
@_analysis.baseline_option
@_analysis.margin_option
def command(
    paths: tuple[Path, ...],
    options: ReadOptions,
    budget_file: Path | None,
    details: bool,
    output_format: str,
    earlier_paths: tuple[Path, ...],
    baseline: str | None,
    margins: _analysis.Margins,
) -> None:
    """Say which engines fit, and which is best. Exit with 1 when none fits.

    PATH is a results folder, a mounted card, an image file or a samples table. The answer takes
    one screen, and ends with the command to run next. With no budget,
    an engine is beaten if another is better in one of the main metrics and worse in none.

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
    from ctbench.output import data, markdown

    if earlier_paths and not budget_file:
        raise click.UsageError("--against needs a --budget with a max_regression.")
    answer = _answer.answer_for(
        paths, budget_file, options, earlier_paths=earlier_paths, baseline=baseline, margins=margins
    )
    if output_format == "table":
        _answer.print_answer(answer, details=details)
    else:
        as_text = data.choice_as_json if output_format == "json" else markdown.choice_as_markdown
        _analysis.deliver(as_text(answer))
        _analysis.show_notices(answer.choice.findings.notices)
    if not answer.choice.fit:
        raise SystemExit(1)
