"""`ctbench choose`."""

from pathlib import Path

import click

from ctbench.analysis.load.options import ReadOptions
from ctbench.cli import _analysis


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
    options: ReadOptions,
    budget_file: Path | None,
    output_format: str,
    earlier_paths: tuple[Path, ...],
    baseline: str | None,
    margins: _analysis.Margins,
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
    from ctbench.analysis.budget.budget_file import read_budget
    from ctbench.analysis.load.sources import load, load_earlier
    from ctbench.output import data, markdown, terminal
    from ctbench.output.answer.decision import decide

    if earlier_paths and not budget_file:
        raise click.UsageError("--against needs a --budget with a max_regression.")
    budget = read_budget(budget_file, may_only_prefer=True) if budget_file else None
    evidence = load(paths, options)
    earlier = load_earlier(earlier_paths, options, evidence)
    answer = decide(evidence, budget, baseline=baseline, earlier=earlier, margins=margins)
    if answer.choice.unmeasured:
        raise answer.choice.unmeasured

    if output_format == "table":
        terminal.print_choice(answer)
    elif output_format == "json":
        _analysis.deliver(data.choice_as_json(answer))
    else:
        _analysis.deliver(markdown.choice_as_markdown(answer))
    _analysis.show_notices(answer.choice.findings.notices)
    if not answer.choice.fit:
        raise SystemExit(1)
