"""`ctbench power`: meters and their logs."""

import functools
import json
import math
import signal
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ctbench.cli._analysis import (
    INPUT_FILE,
    OUTPUT_FILE,
    RESULTS,
    Command,
    deliver,
    encoding_option,
    format_option,
    warn,
)
from ctbench.hostutil.text import TextFormat

if TYPE_CHECKING:
    from ctbench.power.logs.header import LogOptions


class _Number(click.types.FloatParamType):
    """Unlike click's FloatRange, it refuses `nan`."""

    name = "number"

    def __init__(self, low: float, high: float) -> None:
        self.low, self.high = low, high

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not self.low <= number <= self.high:
            self.fail(f"{value} is not between {self.low:g} and {self.high:g}.", param, ctx)
        return number


_POSITIVE = _Number(1e-9, 1e9)


def _units_by_column(
    ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    from ctbench.power.logs.columns import parse_unit

    for pair in pairs:
        name, _, unit = pair.rpartition("=")
        if not name or not parse_unit(unit):
            raise click.BadParameter(f"{pair!r} is not like 1=ms, 2=mW, A0=V or Current=uA.")
    return {name: unit for name, _, unit in (pair.rpartition("=") for pair in pairs)}


def _reads_a_log(function: Command) -> Command:
    """Adds FILE and the options on how to read it; passes on `file` and `options`."""

    @click.argument("file", type=INPUT_FILE)
    @click.option(
        "--column",
        "columns",
        metavar="NAME=UNIT",
        multiple=True,
        callback=_units_by_column,
        help="Read this column in this unit, as in 1=ms or A0=V. Columns are counted from 1.",
    )
    @click.option("--volts", type=_POSITIVE, help="Assume this supply voltage if the log has none.")
    @click.option(
        "--power-factor",
        type=_Number(0.01, 1),
        help="Assume this power factor for a log of mains volts and amps. Direct current has 1.",
    )
    @click.option(
        "--rate",
        type=_POSITIVE,
        help="Assume this many samples per second if the log has no times.",
    )
    @click.option(
        "--max-gap",
        type=_POSITIVE,
        metavar="SECONDS",
        help="Treat a longer time between samples as a gap.  [default: from the log]",
    )
    @click.option(
        "--resolution",
        type=_POSITIVE,
        metavar="MILLIWATTS",
        help="The smallest change that the meter can show.  [default: from the log]",
    )
    @click.option(
        "--decimal",
        type=click.Choice(["point", "comma"]),
        help="Say which decimal mark the log uses, if a number such as 1,234 is ambiguous.",
    )
    @click.option(
        "--date-order",
        type=click.Choice(["dmy", "mdy", "ymd"]),
        help="Give the order of day, month and year, if a date such as 05/06/2026 is ambiguous.",
    )
    @encoding_option
    @functools.wraps(function)
    def with_options(
        columns: dict[str, str],
        volts: float | None,
        power_factor: float | None,
        rate: float | None,
        max_gap: float | None,
        resolution: float | None,
        decimal: str | None,
        date_order: str | None,
        encoding: str | None,
        **others: Any,
    ) -> None:
        from ctbench.power.logs.header import LogOptions

        step_w = resolution and resolution / 1000
        text_format = TextFormat(encoding, decimal)
        options = LogOptions(
            columns, volts, rate, max_gap, step_w, text_format, date_order, power_factor
        )
        function(options=options, **others)

    return with_options


@click.group()
def command() -> None:
    """Record a power meter, summarise its log, or attach the log to results.

    \b
    Example:
      ctbench power summary meter.csv
      ctbench power attach meter.csv results
    """


@command.command()
@_reads_a_log
@format_option("json")
def summary(file: Path, options: "LogOptions", output_format: str) -> None:
    """Print a log's mean power, energy and gaps.

    FILE comes from `ctbench power record`, FNIRSI, RD, Joulescope, Monsoon or sigrok, or is any
    table with a time and either watts or volts and amps.

    \b
    Example:
      ctbench power summary meter.csv --format json
    """
    _print_summary(file, options, output_format)


@command.command("attach")
@_reads_a_log
@click.argument("paths", metavar="RESULTS...", nargs=-1, required=True, type=RESULTS)
@click.option(
    "--offset",
    type=_Number(-1e12, 1e12),
    metavar="SECONDS",
    help="Align one boot by hand. Its kernel started this long after the log's first sample.",
)
@click.option(
    "--drift",
    type=_Number(-1e5, 1e5),
    metavar="PPM",
    help="Say how much faster the log's clock runs than the board's. This needs --offset.",
)
@format_option("json")
def attach_log(
    file: Path,
    options: "LogOptions",
    paths: tuple[Path, ...],
    offset: float | None,
    drift: float | None,
    output_format: str,
) -> None:
    """Find each boot in a log and add its power to the results.

    The boots are found by their markers, so the plan needs `markers = true` under [power].
    Each gets a power.jsonl beside its records, which stay as they are.

    \b
    Example:
      ctbench power attach meter.csv results
      ctbench power attach meter.csv results/docker/0002-1f0c9a7e --offset 12.5
    """
    from ctbench.output.attach import as_json, as_text
    from ctbench.power.alignment import Alignment
    from ctbench.power.attach import attach, find_runs, require_alignable
    from ctbench.power.logs.meter_log import read_log

    if drift is not None and offset is None:
        raise click.UsageError("--drift goes with --offset; markers show the drift themselves.")
    by_hand = None if offset is None else Alignment(offset, drift or 0.0)
    runs = find_runs(paths)
    require_alignable(runs, by_hand)
    outcome = attach(read_log(file, options), runs, by_hand)
    _print(output_format, as_json(outcome), as_text(outcome))
    warn(outcome.warnings)


@command.command()
@click.argument("file", type=OUTPUT_FILE)
@click.option("--host", required=True, metavar="ADDRESS", help="The LabJack's name or IP address.")
@click.option("--port", type=click.IntRange(1, 65535), default=502, show_default=True)
@click.option("--shunt-milliohm", type=_POSITIVE, required=True, help="The shunt's resistance.")
@click.option(
    "--supply-channel",
    type=click.IntRange(0, 13),
    default=0,
    show_default=True,
    help="The analog input (AIN) on the board's side of the shunt.",
)
@click.option(
    "--shunt-channel",
    type=click.IntRange(0, 12),
    default=2,
    show_default=True,
    help="The even-numbered input on the supply's side of the shunt. "
    "The next input must be on the board's side.",
)
@click.option(
    "--shunt-range",
    type=click.Choice(["0.01", "0.1", "1", "10"]),
    default="0.1",
    show_default=True,
    help="The largest voltage drop across the shunt, in volts.",
)
@click.option(
    "--rate",
    type=_POSITIVE,
    default=20,
    show_default=True,
    help="Take this many samples per second.",
)
@click.option(
    "--seconds", type=_POSITIVE, help="Stop after this many seconds.  [default: at Ctrl-C]"
)
@format_option("json")
def record(
    file: Path,
    host: str,
    port: int,
    shunt_milliohm: float,
    supply_channel: int,
    shunt_channel: int,
    shunt_range: str,
    rate: float,
    seconds: float | None,
    output_format: str,
) -> None:
    """Log a LabJack T7 to a new FILE, over the network.

    Every sample is saved as it comes. A dropped connection is marked as a gap and tried again.

    \b
    Example:
      ctbench power record meter.csv --host 192.0.2.7 --shunt-milliohm 20
    """
    from ctbench.power import recorder
    from ctbench.power.labjack import LabJack, Wiring

    if not host.strip():
        raise click.UsageError("--host is empty; give the LabJack's name or IP address.")
    if shunt_channel % 2:
        raise click.UsageError("--shunt-channel must be even: a T7 pairs 0 with 1, 2 with 3.")
    if supply_channel in (shunt_channel, shunt_channel + 1):
        raise click.UsageError("--supply-channel must not be one of the shunt's two.")
    wiring = Wiring(shunt_milliohm / 1000, supply_channel, shunt_channel, float(shunt_range))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(LabJack(host, port, wiring)) as meter:
        tell = functools.partial(click.echo, err=True)
        recorder.record(meter, file, rate, seconds or math.inf, tell)
    _print_summary(file, None, output_format)


def _print_summary(file: Path, options: "LogOptions | None", output_format: str) -> None:
    from ctbench.power.logs.meter_log import read_log
    from ctbench.power.summary import as_text, summarise

    result = summarise(read_log(file, options))
    _print(output_format, result, as_text(result))
    warn(result["warnings"])


def _print(output_format: str, data: object, text: str) -> None:
    deliver((json.dumps(data, indent=2) if output_format == "json" else text) + "\n")
