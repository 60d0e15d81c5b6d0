"""`ctbench import`."""

from pathlib import Path

import click

from ctbench.cli import _analysis
from ctbench.parsers import TOOLS


@click.command("import")
@click.argument("tool", metavar="TOOL", type=click.Choice(list(TOOLS), case_sensitive=False))
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_analysis.INPUT_FILE)
@click.option("--engine", metavar="NAME", required=True, help="The engine that the tool ran under.")
@click.option("--boot", metavar="NAME", help="Say that all these files come from one boot.")
@click.option("--prefix", metavar="NAME", default="", help="Put this before each metric's name.")
@_analysis.encoding_option
@_analysis.table_output_option
def command(
    tool: str,
    files: tuple[Path, ...],
    engine: str,
    boot: str | None,
    prefix: str,
    encoding: str | None,
    output: Path | None,
) -> None:
    """Print a benchmark tool's saved output as a samples table.

    TOOL is sysbench, iperf3, netperf, bonnie++, mbw, stream, mpstat, free or ab.

    \b
    Example:
      ctbench import iperf3 native-*.json --engine baseline -o baseline.csv
      ctbench import iperf3 docker-*.json --engine docker -o docker.csv
      ctbench compare baseline.csv docker.csv
    """
    from ctbench.analysis.tables.tool_output import import_files
    from ctbench.output.samples import as_samples_table

    if not engine.strip():
        raise click.BadParameter("It needs a name, such as docker.", param_hint="--engine")
    _analysis.refuse_overwriting(output, files)
    evidence = import_files(tool, files, engine, boot=boot, prefix=prefix, encoding=encoding)
    _analysis.deliver(as_samples_table(evidence), output)
    _analysis.show_notices(evidence.notices)
