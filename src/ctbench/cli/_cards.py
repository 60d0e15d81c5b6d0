"""What the commands that boot, write or collect cards share."""

import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.formats import boards

if TYPE_CHECKING:
    from ctbench.formats.plan import Plan

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
ARCHITECTURES = click.Choice(list(boards.ARCHITECTURES))

plan_option = click.option(
    "--plan",
    metavar="FILE|PRESET",
    help="A plan file, with its applications, or a preset such as smoke.  [default: the image's]",
)
compose_option = click.option(
    "--compose",
    metavar="FILE",
    type=FILE,
    multiple=True,
    help="Use this compose file; repeat to lay others over it. No plan is needed.",
)
skip_option = click.option(
    "--skip-service",
    "skip_services",
    metavar="NAME",
    multiple=True,
    help="Leave this service of the compose file out; repeat for more.",
)
architecture_option = click.option(
    "--architecture",
    type=ARCHITECTURES,
    help="The card's architecture, which the images must match.  [default: from its kernel]",
)
clock_option = click.option(
    "--clock",
    type=click.Choice(["counted", "host"]),
    help="Counted time gives CPU cost a verdict, in instructions.  [default: counted, if emulated]",
)


def load_plan(
    source: str | None, compose: Sequence[Path], skip_services: Sequence[str]
) -> "Plan | None":
    from ctbench.formats import plan, planning

    if not (source or compose or skip_services):
        return None
    return planning.load(source or plan.PRESET.default, compose, skip_services)


def plan_title(source: str | None, compose: Sequence[Path], budget: Path | None) -> str:
    return source or f"for {' and '.join(map(str, compose)) or budget}"


def say(progress: str) -> None:
    click.echo(progress, err=True)


@contextmanager
def stoppable(advice: str) -> Iterator[None]:
    """Ctrl-C, `kill` and a closed terminal all clean up, and leave with the shell's status 130."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Under nohup a hang-up is ignored, and stays so.
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        click.echo(f"Stopped. {advice}", err=True)
        raise SystemExit(130) from None
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def confirm(question: str) -> None:
    """Asks, and leaves with status 2 unless the answer is yes."""
    try:
        is_agreed = click.confirm(question, err=True)
        # A terminal ends the question's line by showing the answer. A pipe does not.
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            click.echo(err=True)
        if is_agreed:
            return
    except click.Abort:
        click.echo(err=True)
    click.echo("Nothing was changed. To go ahead without being asked, add --yes.", err=True)
    raise SystemExit(2)


def compare(runs: list[Path]) -> None:
    """Of these runs alone: their folder may hold older ones, made from another plan."""
    from ctbench.cli.compare import command

    with command.make_context("compare", ["--", *map(str, runs)]) as context:
        command.invoke(context)


def suggest_report(output: Path) -> None:
    say(f"Next: ctbench report {shlex.quote(str(output))} -o report.html")


def suggest_compare(output: Path) -> None:
    click.echo(f"Next: ctbench compare {shlex.quote(str(output))}", err=True)


def exit_if(troubles: list[str]) -> None:
    for trouble in troubles:
        click.echo(f"{click.style('Error:', fg='red')} {trouble}", err=True)
    if troubles:
        raise SystemExit(1)
