"""`ctbench export`."""

from pathlib import Path

import click

from ctbench.analysis.load.options import ReadOptions
from ctbench.cli import _analysis


@click.command("export")
@_analysis.reads_results
@_analysis.table_output_option
def command(paths: tuple[Path, ...], options: ReadOptions, output: Path | None) -> None:
    """Print results as a samples table: CSV with a row for each metric and iteration.

    PATH is a results folder, a mounted card, an image file or a samples table.

    \b
    Example:
      ctbench export results -o samples.csv
    """
    from ctbench.analysis.load.sources import load
    from ctbench.analysis.notices import platform
    from ctbench.output.samples import as_samples_table

    _analysis.refuse_overwriting(output, paths)
    evidence = load(paths, options)
    _analysis.deliver(as_samples_table(evidence), output)
    _analysis.show_notices(platform.caveats(evidence) + evidence.notices)
