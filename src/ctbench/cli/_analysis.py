"""The arguments and options that the commands which read results share."""

import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ctbench.analysis.load.options import ReadOptions
from ctbench.formats.traits import TRAITS
from ctbench.hostutil.text import TextFormat

if TYPE_CHECKING:
    from ctbench.analysis.model.evidence import Evidence
    from ctbench.analysis.model.notice import Notice
    from ctbench.analysis.stats.margins import Margin
    from ctbench.output.tables.table import EngineTable

Command = Callable[..., None]
Margins = Sequence["Margin"]

RESULTS = click.Path(exists=True, path_type=Path)
INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


def _known_encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        "x".encode(name or "utf-8")
    except (LookupError, UnicodeError):
        raise click.BadParameter(f"{name!r} is unknown; try cp1252 or utf-16.") from None
    return name


def _parsed_margins(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> Margins:
    from ctbench.analysis.stats.margins import Margin

    return [Margin.parse(text) for text in texts]


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_known_encoding,
    help="Read text that is not UTF-8 in this encoding, such as cp1252 or utf-16.",
)
baseline_option = click.option(
    "--baseline", metavar="NAME", help="Compare the other engines with this one."
)
margin_option = click.option(
    "--margin",
    "margins",
    metavar="[METRIC=]AMOUNT",
    multiple=True,
    callback=_parsed_margins,
    help="Treat a difference below this as too small to matter, as in 5%, 2MiB or "
    "workload.cpu=0.5pp.  [default: 2% for most metrics]",
)
against_option = click.option(
    "--against",
    "earlier_paths",
    metavar="PATH",
    multiple=True,
    type=RESULTS,
    help="Compare each engine with itself in these earlier results. "
    "Repeat the option for a trend, with the oldest first.",
)
table_output_option = click.option(
    "-o", "--output", type=OUTPUT_FILE, help="Write the table here instead of printing it."
)


def format_option(*formats: str, help: str | None = None) -> Callable[[Command], Command]:
    """A table, unless the user asks for one of these."""
    choice = click.Choice(["table", *formats])
    return click.option(
        "--format", "output_format", type=choice, default="table", show_default=True, help=help
    )


def reads_results(function: Command) -> Command:
    """Adds PATH... and the options on how to read it; passes on `paths` and `options`."""

    @click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=RESULTS)
    @click.option(
        "--only-plan",
        metavar="newest|DIGEST",
        help="Use only the runs that were made with this plan.",
    )
    @click.option(
        "--allow-different",
        multiple=True,
        type=click.Choice(TRAITS),
        help="Show runs that differ in this respect side by side instead of refusing them.",
    )
    @click.option(
        "--allow-unlike", is_flag=True, help="Show runs side by side whatever they differ in."
    )
    @click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="Say which decimal mark a table uses, if a number such as 1,234 is ambiguous.",
    )
    @encoding_option
    @functools.wraps(function)
    def with_options(
        only_plan: str | None,
        allow_unlike: bool,
        allow_different: tuple[str, ...],
        decimal: str | None,
        encoding: str | None,
        **others: Any,
    ) -> None:
        # Windows gives a pipe its own code page, which cannot hold every name.
        if reconfigure := getattr(sys.stdout, "reconfigure", None):
            reconfigure(encoding="utf-8")
        options = ReadOptions(
            allow_unlike, only_plan, TextFormat(encoding, decimal), allow_different
        )
        function(options=options, **others)

    return with_options


def show_notices(notices: "Iterable[Notice]") -> None:
    from ctbench.analysis.model.notice import sentences

    warn(sentences(notices))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        click.echo(f"{click.style('Warning:', fg='yellow')} {warning}", err=True)


def show_tables(tables: "Sequence[EngineTable]", output_format: str) -> None:
    """After the rest. JSON has keys of its own for them, and CSV holds only one table."""
    from ctbench.output import markdown, terminal

    if output_format == "table":
        terminal.print_tables(tables)
    elif output_format == "markdown":
        deliver(markdown.tables_as_markdown(tables))
    elif output_format == "csv":
        for line in (line for table in tables for line in table.as_lines()):
            click.echo(line, err=True)


def show_cuts_alone(evidence: "Evidence", output_format: str) -> None:
    """Counts need no baseline and no second engine."""
    from ctbench.analysis.notices import platform
    from ctbench.output import data
    from ctbench.output.tables import engine_tables, fault_tables

    if output_format == "json":
        deliver(data.cuts_as_json(evidence))
    show_tables(
        [*engine_tables.of_update_data(evidence), *fault_tables.every(evidence)], output_format
    )
    show_notices(platform.caveats(evidence) + evidence.notices)


def refuse_overwriting(output: Path | None, inputs: Iterable[Path | None]) -> None:
    """Neither what is being read, nor anyone's results."""
    from ctbench.cards.layout import holds_results

    if not output:
        return
    given = [path for path in inputs if path]
    is_results = holds_results(output)
    is_inside = is_results and any(output.resolve().is_relative_to(p.resolve()) for p in given)
    if is_inside or (output.exists() and any(map(output.samefile, given))):
        raise click.UsageError(f"{output} is also an input. Write to another file.")
    if is_results:
        raise click.UsageError(
            f"{output} is part of a card or of a run's results. Write to another file."
        )


def deliver(text: str, output: Path | None = None) -> None:
    from ctbench.hostutil import space

    if not output:
        click.echo(text.encode(), nl=False)
    elif output.is_symlink() or (output.exists() and not output.is_file()):
        with space.blaming(output):  # Such as /dev/stdout, which cannot be replaced.
            output.write_bytes(text.encode())
    else:
        space.write_whole(output, text.encode())
