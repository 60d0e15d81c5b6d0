"""`ctbench ssh`."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _budget, _cards, _tune
from ctbench.formats.errors import InputError
from ctbench.formats.remote import ENGINES, rows

if TYPE_CHECKING:
    from ctbench.formats.plan import Plan
    from ctbench.targets.budget_plan import BudgetPlan
    from ctbench.targets.session import Result
    from ctbench.targets.ssh.device import SshTarget
    from ctbench.targets.ssh.flow import Preflight, SshOptions, User
    from ctbench.targets.ssh.rpc_client import RpcClient

_GOES_ON = (
    "A measurement that has begun goes on without this computer. The same command, with the "
    "device's present address, picks it up; --restore ends it."
)


@click.command("ssh")
@click.argument("hosts", metavar="HOST...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=_cards.FOLDER,
    default="results",
    show_default=True,
    help="Write each device's results into a subfolder of this one.",
)
@click.option(
    "--engine",
    "engines",
    type=click.Choice(list(ENGINES), case_sensitive=False),
    multiple=True,
    help="Measure this one against the baseline; repeat for more.  [default: all that are found]",
)
@click.option(
    "--plan",
    metavar="FILE|PRESET",
    help="The plan to follow.  [default: three boots of a few minutes]",
)
@_cards.compose_option
@_cards.skip_option
@_budget.option
@_tune.option
@click.option(
    "--check", is_flag=True, help="Change nothing; say what is missing, or would be done."
)
@click.option(
    "--restore", is_flag=True, help="Collect and end a measurement, and remove all of it."
)
@click.option("--no-reboot", is_flag=True, help="A quick look: one round, and no verdicts.")
@click.option("-y", "--yes", is_flag=True, help="Reboot it and stop its containers without asking.")
@click.option("-F", "--ssh-config", type=_cards.FILE, help="Use this in place of ~/.ssh/config.")
def command(
    hosts: tuple[str, ...],
    output: Path,
    engines: tuple[str, ...],
    plan: str | None,
    compose: tuple[Path, ...],
    skip_services: tuple[str, ...],
    check: bool,
    restore: bool,
    no_reboot: bool,
    yes: bool,
    ssh_config: Path | None,
    budget_file: Path | None,
    tune: bool,
) -> None:
    """Measure the engines on a running device, and leave it as it was.

    HOST is whatever ssh takes. ctbench says what it will do and asks, reboots the device for each
    engine and round, collects, removes what it brought, and compares.

    \b
    Examples:
      ctbench ssh pi@gateway --check
      ctbench ssh pi@gateway -o results
      ctbench ssh pi@gateway ssh://root@192.0.2.7:2222 --engine docker --compose compose.yaml
      ctbench ssh pi@gateway --restore
    """
    from ctbench.formats import planning
    from ctbench.targets.ssh import flow
    from ctbench.targets.ssh.device import UNFINISHED_FILE
    from ctbench.targets.ssh.link import SshConnection

    if check and restore:
        raise click.UsageError("--check changes nothing, and --restore does. Give one of them.")
    if tune and (no_reboot or len({*hosts}) > 1):
        raise click.UsageError("--tune needs verdicts from one device: one HOST, and reboots.")
    loaded = planning.load(plan or str(flow.PLAN), compose, skip_services)
    loaded, for_budget = _budget.planned(budget_file, loaded, plan, harmless=True)
    if not restore:
        flow.require_harmless(loaded)
    user = flow.User(_cards.say, _ask_password if sys.stdin.isatty() else None)
    may_be_measuring = restore or any(output.glob(f"{'*/*' if tune else '*'}/{UNFINISHED_FILE}"))
    with _cards.stoppable(_GOES_ON), ExitStack() as files:
        links = (SshConnection(host, ssh_config) for host in dict.fromkeys(hosts))
        clients = (flow.reach(link, user, may_be_measuring) for link in links)
        if restore:
            _restore(clients, loaded, output)
            return
        options = flow.SshOptions(loaded, list(engines), not no_reboot, output)
        if tune:
            _tune_device(next(clients), options, user, for_budget, check, yes)
            return
        preflights = [flow.preflight(client, options, user, files) for client in clients]
        if for_budget:
            _describe(for_budget, check)
        devices = _agreed(preflights, check, yes)
        result = _run(devices, loaded, output)
    try:
        are_good = [_conclude(device, for_budget) for device in devices]
    finally:
        _cards.exit_if(result.troubles(_GOES_ON))
    if for_budget and not all(are_good):
        raise SystemExit(1)


def _tune_device(
    client: "RpcClient",
    options: "SshOptions",
    user: "User",
    for_budget: "BudgetPlan | None",
    check: bool,
    yes: bool,
) -> None:
    """Each stage is a measurement of its own, after which the device is given back."""
    from ctbench.targets.ssh import flow

    def measure(plan: "Plan", output: Path) -> "Result":
        nonlocal yes
        with ExitStack() as files:
            staged = replace(options, plan=plan, output=output)
            preflight = flow.preflight(client, staged, user, files)
            if not yes:
                preflight.lines.append("  Then:      the same again, for the settings that helped")
            devices, yes = _agreed([preflight], check, yes), True
            return _run(devices, plan, output)

    _tune.run(options.plan, options.engines, for_budget, options.output, measure, _GOES_ON)


def _describe(for_budget: "BudgetPlan", check: bool) -> None:
    from ctbench.targets.budget_plan import TargetTraits

    for line in _budget.lines(for_budget, TargetTraits(is_owners_system=True)):
        click.echo(line, err=not check)


def _ask_password(question: str) -> str:
    return str(click.prompt(question, hide_input=True, err=True))


def _agreed(preflights: list["Preflight"], check: bool, yes: bool) -> list["SshTarget"]:
    """Leaves unless every device is ready, and the user wants to go ahead."""
    for line in (line for preflight in preflights for line in preflight.lines):
        click.echo(line, err=not check)
    devices = [preflight.device for preflight in preflights if preflight.device]
    if len(devices) < len(preflights):
        _cards.say("Nothing was changed.")
        raise SystemExit(1 if check else 2)
    if len({device.folder for device in devices}) < len(devices):
        cause = "Two of these hosts are one device, or copies that nothing tells apart."
        raise InputError(cause, "Name each device once, and give a copy a host name of its own.")
    if check:
        click.echo("Nothing is missing, and nothing was changed.")
        raise SystemExit(0)
    if not yes and any(preflight.interrupts for preflight in preflights):
        _cards.confirm("Go ahead?")
    return devices


def _run(devices: list["SshTarget"], plan: "Plan", output: Path, measures: bool = True) -> "Result":
    from ctbench.hostutil.progress import ProgressLog
    from ctbench.targets.forecast import Forecast
    from ctbench.targets.session import Session

    engines = {device.name: len(rows(device.order)) for device in devices}
    rounds = devices[0].order["rounds"] if measures else 0
    forecast = Forecast(plan, engines, len(devices), rounds=rounds)
    with ProgressLog() as progress_log:
        return Session(devices, plan, len(devices), output, progress_log, forecast=forecast).run()


def _restore(clients: Iterable["RpcClient"], plan: "Plan", output: Path) -> None:
    from ctbench.targets.ssh import flow

    devices = [device for one in clients if (device := flow.to_restore(one, output, _cards.say))]
    result = _run(devices, plan, output, measures=False) if devices else None
    _cards.exit_if(result.troubles("Run the same command again.") if result else [])
    for device in devices:
        _cards.say(f"{device.name}: the measurement has ended, and ctbench is removed.")


def _conclude(device: "SshTarget", for_budget: "BudgetPlan | None") -> bool:
    """Says whether there was something to show, and with a budget whether an engine fits."""
    if not device.outcome or device.outcome.status == "broken":
        return False
    click.echo(f"\n{device.name}, in {device.folder}:\n")
    try:
        runs = device.collect(device.folder).runs
        if for_budget:
            return _budget.answer(for_budget, runs, device.folder)
        _cards.compare(runs)
    except (InputError, click.UsageError, SystemExit) as error:  # The others' still follow.
        _cards.say(f"There is nothing to compare. {error if isinstance(error, InputError) else ''}")
        return False
    _cards.suggest_report(device.folder)
    return True
