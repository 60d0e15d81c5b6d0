"""`ctbench compare`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.analysis.load.options import ReadOptions
from ctbench.cli import _analysis

if TYPE_CHECKING:
    from ctbench.analysis.compare.trend import Trend


@click.command("compare")
@_analysis.reads_results
@_analysis.baseline_option
@_analysis.against_option
@_analysis.format_option("json", "csv", "markdown", help="JSON and CSV hold every metric.")
@click.option(
    "--all", "everything", is_flag=True, help="Show every metric, and not only the main ones."
)
@click.option(
    "--metric",
    "patterns",
    metavar="NAME",
    multiple=True,
    help="Show this metric. A * in the name matches any text.",
)
@_analysis.margin_option
def command(
    paths: tuple[Path, ...],
    options: ReadOptions,
    baseline: str | None,
    earlier_paths: tuple[Path, ...],
    output_format: str,
    everything: bool,
    patterns: tuple[str, ...],
    margins: _analysis.Margins,
) -> None:
    """Say what each engine costs over the baseline, and how sure that is.

    PATH is a results folder, a mounted card, an image file or a samples table. With --against,
    each engine is compared with itself in earlier results, and no baseline is needed.

    \b
    Examples:
      ctbench compare results
      ctbench compare results --baseline lxc --metric 'idle.*' --margin 2MiB
      ctbench compare samples.csv --format json
      ctbench compare results --against results-1.3 --against results-1.4
    """
    from ctbench.analysis.budget import cuts
    from ctbench.analysis.compare.findings import NO_OVERHEADS, analyse, has_overheads
    from ctbench.analysis.compare.trend import trend_of
    from ctbench.analysis.load.sources import load, load_earlier
    from ctbench.analysis.model import metrics
    from ctbench.analysis.notices import facts
    from ctbench.formats.errors import InputError
    from ctbench.output import data, markdown, terminal
    from ctbench.output.tables import engine_tables, fault_tables, growth_table

    if baseline and earlier_paths:
        raise click.UsageError(
            "--against compares each engine with itself, so leave out --baseline."
        )
    evidence = load(paths, options)
    if load_earlier(earlier_paths, options, evidence):
        _show_trend(trend_of(evidence, margins), output_format, everything, patterns)
        _analysis.show_tables(fault_tables.every(evidence), output_format)
        return
    counts = fault_tables.every(evidence)
    if counts and not baseline and not has_overheads(evidence):
        evidence.notices.append(NO_OVERHEADS)
        _analysis.show_cuts_alone(evidence, output_format)
        return
    findings = analyse(evidence, baseline, margins)
    if len(findings.engines) < 2:
        cause = f"there is nothing to compare with {findings.baseline}"
        raise InputError(cause, "Give the results of at least one more engine.")
    if patterns:
        of_boots = [one for one in patterns if not (counts and cuts.is_named(one))]
        shown = findings.of(metrics.named(findings.metrics, of_boots))
        counts = counts if len(of_boots) < len(patterns) else []
    elif everything or output_format in ("json", "csv"):
        shown = findings.of(findings.metrics)
    else:
        shown = findings.of(findings.deciding)

    isolation = facts.by_engine(findings.evidence.runs, facts.ISOLATION)
    if output_format == "table":
        terminal.print_comparison(findings, shown)
        if everything or not shown:
            terminal.print_isolation(isolation)
    elif output_format == "json":
        _analysis.deliver(data.as_json(findings, shown))
    elif output_format == "markdown":
        _analysis.deliver(markdown.as_markdown(findings, shown))
    else:
        _analysis.deliver(data.as_csv(shown))
        _analysis.show_notices(findings.caveats)
    if not patterns and output_format != "csv":
        writes = engine_tables.of_writes(evidence) if everything else []
        lifetime = [*engine_tables.of_update_data(evidence), *growth_table.of_soak(evidence)]
        _analysis.show_tables([*writes, *lifetime], output_format)
    _analysis.show_tables(counts, output_format)
    _analysis.show_notices(findings.notices)
    if not shown and not isolation and not counts:
        raise SystemExit(1)


def _show_trend(
    trend: "Trend", output_format: str, everything: bool, patterns: tuple[str, ...]
) -> None:
    from ctbench.analysis.model import metrics
    from ctbench.output import data, markdown, terminal

    chosen = trend.metrics if everything or output_format in ("json", "csv") else trend.deciding
    shown = trend.of(metrics.named(trend.metrics, patterns) or chosen)
    if output_format == "table":
        terminal.print_trend(trend, shown)
    elif output_format == "json":
        _analysis.deliver(data.trend_as_json(trend, shown))
    elif output_format == "markdown":
        _analysis.deliver(markdown.trend_as_markdown(trend, shown))
    else:
        _analysis.deliver(data.trend_as_csv(trend, shown))
        _analysis.show_notices(trend.caveats)
    _analysis.show_notices(trend.notices)
