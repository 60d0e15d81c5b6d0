"""`ctbench compare`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _analysis

if TYPE_CHECKING:
    from ctbench.analysis.sources import Reading


@click.command("compare")
@_analysis.reads_results
@_analysis.baseline_option
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv", "markdown"]),
    default="table",
    show_default=True,
    help="JSON and CSV hold every metric.",
)
@click.option("--all", "everything", is_flag=True, help="Show every metric, not the deciding few.")
@click.option(
    "--metric", "patterns", metavar="NAME", multiple=True, help="Show this one; * matches any text."
)
@_analysis.margin_option
def command(
    paths: tuple[Path, ...],
    reading: "Reading",
    baseline: str | None,
    output_format: str,
    everything: bool,
    patterns: tuple[str, ...],
    margins: tuple[str, ...],
) -> None:
    """Say what each engine costs over the baseline, and how sure that is.

    PATH is a results folder, a mounted card, an image file or a samples table.

    \b
    Examples:
      ctbench compare results
      ctbench compare results --baseline lxc --metric 'idle.*' --margin 2MiB
      ctbench compare samples.csv --format json
    """
    from rich.console import Console

    from ctbench.analysis import facts, metrics
    from ctbench.analysis.findings import analyse
    from ctbench.analysis.margins import Margin
    from ctbench.analysis.output import data, markdown, terminal
    from ctbench.analysis.sources import load

    parsed_margins = [Margin.parse(margin) for margin in margins]
    findings = analyse(load(paths, reading), baseline, parsed_margins)
    if patterns:
        shown = findings.of(metrics.named(findings.metrics, patterns))
    elif everything or output_format in ("json", "csv"):
        shown = findings.of(findings.metrics)
    else:
        shown = findings.of(findings.deciding)

    isolation = facts.by_engine(findings.evidence.runs, facts.ISOLATION)
    if output_format == "table":
        console = Console(highlight=False)
        terminal.print_comparison(findings, shown, console)
        if everything or not shown:
            terminal.print_isolation(isolation, console)
    elif output_format == "json":
        _analysis.deliver(data.as_json(findings, shown), None)
    elif output_format == "markdown":
        _analysis.deliver(markdown.as_markdown(findings, shown), None)
    else:
        _analysis.deliver(data.as_csv(shown), None)
        _analysis.warn(findings.caveats)
    _analysis.warn(findings.warnings)
    if not shown and not isolation:
        raise SystemExit(1)
