"""`ctbench demo`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _budget, _cards, _tune
from ctbench.targets.demo.packages import DEFAULT_ENGINES, OF_ENGINES

if TYPE_CHECKING:
    from ctbench.formats.plan import Plan
    from ctbench.targets.session import Result

_NOTICE = (
    "These are Debian's engines, measured in a QEMU guest on this computer. It is not a Pi.\n"
    "Sizes are those of Debian's packages, and a Yocto image is smaller."
)
_REMEDY = "Run the same command again to retry from there, or add --fresh to start anew."


@click.command("demo")
@click.option(
    "-o",
    "--output",
    type=_cards.FOLDER,
    default="results/demo",
    show_default=True,
    help="Write the results and console logs to this folder.",
)
@click.option("-y", "--yes", is_flag=True, help="Install missing host packages without asking.")
@click.option(
    "--engine",
    "engines",
    type=click.Choice(list(OF_ENGINES), case_sensitive=False),
    multiple=True,
    help=f"Boot this one; repeat for more.  [default: {', '.join(DEFAULT_ENGINES)}]",
)
@click.option("--all-engines", is_flag=True, help="Boot every engine, from a larger guest.")
@click.option(
    "--plan",
    metavar="FILE|PRESET",
    help="The plan to follow.  [default: smoke, with one iteration]",
)
@_cards.compose_option
@_cards.skip_option
@_budget.option
@_budget.minutes_option
@_tune.option
@click.option(
    "--architecture",
    type=click.Choice(["amd64", "arm64"]),
    help="The guests' architecture.  [default: this computer's, or as in `plan` with --compose]",
)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    help="Run this many guests at a time.  [default: by the cores]",
)
@click.option("--mirror", metavar="URL", envvar="CTBENCH_MIRROR", help="Another Debian mirror.")
@click.option("--kvm/--no-kvm", default=True, help="Use KVM if it works.  [default: kvm]")
@_cards.clock_option
@click.option(
    "--memory",
    type=click.IntRange(256),
    default=1024,
    show_default=True,
    help="Each guest's RAM, in MiB.",
)
@click.option("--fresh", is_flag=True, help="Do not go on from an interrupted demo.")
@click.option("--shell", is_flag=True, help="Measure nothing; open a root shell in a guest.")
def command(
    output: Path,
    yes: bool,
    engines: tuple[str, ...],
    all_engines: bool,
    plan: str | None,
    jobs: int | None,
    mirror: str | None,
    kvm: bool,
    clock: str | None,
    memory: int,
    fresh: bool,
    shell: bool,
    compose: tuple[Path, ...],
    skip_services: tuple[str, ...],
    architecture: str | None,
    budget_file: Path | None,
    minutes: int,
    tune: bool,
) -> None:
    """Compare Debian's engines in QEMU, with no Yocto build and no board.

    Makes a small guest once, boots it for each engine, collects the results and compares them.

    \b
    Examples:
      ctbench demo
      ctbench demo --compose compose.yaml --budget device.toml
      ctbench demo --yes -o results --engine baseline --engine lxc --plan smoke
      ctbench demo --all-engines --plan examples/mosquitto/ctbench.toml
      ctbench demo --architecture arm64 --compose compose.yaml
    """
    from ctbench.formats import planning
    from ctbench.hostutil.progress import ProgressLog
    from ctbench.targets.demo import host

    # Refuses Windows before the imports below would fail there.
    host.architecture()
    from ctbench.applications import preparation
    from ctbench.applications.architecture import of_stack
    from ctbench.formats.apps import applications
    from ctbench.targets.demo import base, flow

    loaded = planning.load(plan or str(flow.PLAN), compose, skip_services)
    loaded, for_budget = _budget.planned(budget_file, loaded, plan, is_adaptive=not tune)
    chosen = _engines([*engines, *OF_ENGINES] if all_engines else engines, loaded, tune)
    for_images = preparation.PROGRAMS if applications.needs_preparing(loaded) else ()
    if loaded[applications.COMPOSE] and not architecture:
        _install_missing(for_images, yes)
        architecture = of_stack(loaded)
        _cards.say(f"The guests are {architecture}, as in `plan`; --architecture names another.")
    guest = host.architecture(architecture)
    _install_missing((*for_images, *guest.further_programs), yes)

    options = flow.DemoOptions(
        chosen,
        loaded,
        output,
        mirror or base.MIRROR,
        jobs,
        kvm,
        fresh,
        clock,
        memory,
        guest.debian,
        bool(for_budget) and not tune,
    )
    if shell:
        click.echo("Booting a throwaway guest. Leave it with poweroff, or Ctrl-A X.", err=True)
        flow.shell(options)
        return

    def measure(plan: "Plan", output: Path) -> "Result":
        until = _budget.measuring(None if tune else for_budget, minutes)
        with _cards.stoppable("The same command goes on from here."), ProgressLog() as progress_log:
            return flow.run(replace(options, plan=plan, output=output), progress_log, until)

    if tune:
        _tune.run(loaded, chosen, for_budget, output, measure, _REMEDY)
        _cards.say(_NOTICE)
        return
    result = measure(loaded, output)
    if for_budget:
        click.echo(f"\n{_NOTICE}")
        _budget.end(for_budget, result, output, _REMEDY)
        return
    try:
        if result.complete and "baseline" in chosen and len(chosen) > 1:
            click.echo(f"\n{_NOTICE}\n")
            _cards.compare(result.runs)
    finally:
        _cards.exit_if(result.troubles(_REMEDY))
    _cards.suggest_report(output)


def _engines(named: Sequence[str], plan: "Plan", tune: bool) -> list[str]:
    """Unless any are named, the usual ones and those of the plan's variants."""
    from ctbench.formats.engines import engine_specs
    from ctbench.formats.variants import planned

    usual = [one for one in DEFAULT_ENGINES if not tune or engine_specs()[one].tuning.catalogue]
    varied = [one.engine for one in planned.variants(plan) if one.engine in OF_ENGINES]
    chosen = dict.fromkeys(named or ["baseline", *usual, *varied])
    if with_rows := [engine for engine in chosen if tune or planned.rows(plan, [engine])]:
        return with_rows
    cause = f"The key only names no row of {', '.join(chosen)}."
    raise plan.error(planned.ONLY.key, cause, "Give --engine for the rows that it names.")


def _install_missing(programs: tuple[str, ...], yes: bool) -> None:
    from ctbench.targets.demo import host

    if packages := host.missing_packages(*programs):
        click.echo(f"The demo needs these packages: {' '.join(packages)}", err=True)
        if not yes:
            _cards.confirm("Install them with apt-get?")
        host.install(packages)
