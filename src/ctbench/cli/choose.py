"""`ctbench choose`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _analysis

if TYPE_CHECKING:
    from ctbench.analysis.sources import Reading


@click.command("choose")
@_analysis.reads_results
@click.option(
    "--budget",
    "budget_file",
    type=_analysis.INPUT_FILE,
    help="The limits, required facts and order of preference, in TOML.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "markdown"]),
    default="table",
    show_default=True,
)
@_analysis.against_option
@_analysis.baseline_option
@_analysis.margin_option
def command(
    paths: tuple[Path, ...],
    reading: "Reading",
    budget_file: Path | None,
    output_format: str,
    earlier_paths: tuple[Path, ...],
    baseline: str | None,
    margins: tuple[str, ...],
) -> None:
    """Say which engines fit, and which is best. Exit with 1 when none fits.

    PATH is a results folder, a mounted card, an image file or a samples table. With no budget,
    the best are those that no other engine beats in every deciding metric.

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

    from ctbench.analysis.budget import read_budget
    from ctbench.analysis.choice import choose, outcomes_of
    from ctbench.analysis.findings import BASELINE_NAMES, analyse
    from ctbench.analysis.margins import Margin
    from ctbench.analysis.notices import Notice
    from ctbench.analysis.output.choice import as_json, as_markdown, print_choice
    from ctbench.analysis.sources import load, load_earlier
    from ctbench.formats.errors import InputError

    if earlier_paths and not budget_file:
        raise click.UsageError("--against needs a --budget with a max_regression.")
    parsed_margins = [Margin.parse(margin) for margin in margins]
    budget = read_budget(budget_file, may_only_prefer=True) if budget_file else None
    evidence = load(paths, reading)
    earlier = load_earlier(earlier_paths, reading, evidence)

    baseline = baseline or (budget.baseline if budget else None)
    names = [engine.casefold() for engine in evidence.engines]
    if len(names) < 2 and evidence.cut_runs:
        _analysis.show_cuts_alone(evidence, output_format)
        raise InputError("one engine leaves nothing to choose", "Hold it to a budget with check.")
    has_baseline = bool(baseline) or len(names) < 2 or any(n in BASELINE_NAMES for n in names)
    if not has_baseline:
        evidence.notices.append(
            Notice(f"There is no baseline, so margins are shares of {min(names)}'s figures")
        )
    findings = analyse(evidence, baseline if has_baseline else min(names), parsed_margins)
    outcomes = outcomes_of(evidence, budget, findings.baseline if has_baseline else None, earlier)
    choice = choose(findings, outcomes, budget, has_baseline=has_baseline)

    if output_format == "table":
        print_choice(choice, Console(highlight=False))
    else:
        _analysis.deliver((as_json if output_format == "json" else as_markdown)(choice), None)
    _analysis.warn(findings.warnings)
    if not choice.fit:
        raise SystemExit(1)
