"""`ctbench plan`"""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from ctbench.cli import _analysis, _budget, _cards
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan
from ctbench.hostutil import durations
from ctbench.hostutil.text import counted

_USUAL_FREE_MIB = 768


@click.command()
@click.argument("source", metavar="FILE", required=False)
@_cards.compose_option
@_cards.skip_option
@_budget.option
@click.option(
    "--architecture",
    type=_cards.ARCHITECTURES,
    help="The images' architecture.  [default: arm64, unless they are for amd64 alone]",
)
@click.option("--keys", is_flag=True, help="Also list every key with the value that it will have.")
@click.option(
    "--ram",
    type=click.IntRange(16),
    default=1024,
    show_default=True,
    help="The board's RAM, in MiB.",
)
@click.option(
    "--free", type=click.IntRange(0), help=f"MiB free on each root.  [default: {_USUAL_FREE_MIB}]"
)
def command(
    source: str | None,
    keys: bool,
    ram: int,
    free: int | None,
    compose: tuple[Path, ...],
    skip_services: tuple[str, ...],
    architecture: str | None,
    budget_file: Path | None,
) -> None:
    """Check a plan, and print the time and space it will take.

    FILE may also be a preset's name: smoke, hour, small, study, gateway, lee, morabito or babar.
    For a compose file it also finds the images, and tells what each engine cannot honour.

    \b
    Examples:
      ctbench plan /media/BOOT/ctbench/ctbench.toml
      ctbench plan --compose compose.yaml --budget device.toml
    """
    from ctbench.formats import planning, settings
    from ctbench.formats.apps import applications
    from ctbench.formats.suites import disk, workload
    from ctbench.formats.variants import planned

    if source and source.lower().endswith((".yaml", ".yml")):
        compose, source = (Path(source), *compose), None
    plan = _cards.load_plan(source, compose, skip_services)
    plan, for_budget = _budget.planned_or_own(budget_file, plan, source)
    if not plan:
        raise click.UsageError("Missing argument 'FILE'.")
    of_stack = []
    if plan[applications.COMPOSE]:
        from ctbench.applications.compose import preview

        with _cards.stoppable("Nothing was changed."):
            free_mib = _USUAL_FREE_MIB if free is None else free
            of_stack = preview.lines(plan, architecture, free_mib, _cards.say)
    estimate = planning.estimate(plan)
    rate = plan[workload.RATE]
    of_workloads = {
        "Workloads": f"{rate:g} messages a second each" if rate else "flat out",
        "Serial peer": plan[workload.PORT],
        "Database": plan[workload.URL],
    }
    has_workloads = "workload" in plan[planning.SUITES] or not applications.is_named(plan)
    iterations = counted(plan[settings.ITERATIONS], "iteration")
    result_mib = max(0.1, estimate.result_bytes / 2**20)
    rows = {
        "Boots": f"one to set up, then {plan.boots} with {iterations} each",
        "Suites": ", ".join(plan[planning.SUITES]),
        **(of_workloads if has_workloads else {}),
        "Time": f"{durations.rough(estimate.seconds)} an engine, plus any cooling",
        "Space": f"about {result_mib:.1f} MiB an engine on the boot partition",
        "Digest": plan.digest(),
    }
    if variants := planned.variants(plan):
        rows["Variants"] = f"{', '.join(one.row for one in variants)}; each counts as an engine"
    needed = disk.needed_mib(plan, ram) if "disk" in plan[planning.SUITES] else 0
    if needed:
        rows["Disk suite"] = f"{needed} MiB free on each root, on a board with {ram} MiB of RAM"
    if "update" in plan[planning.SUITES]:
        rows |= _of_updates(plan)
    for name, said in rows.items():
        click.echo(f"{name:<13}{said}")
    for line in of_stack:
        click.echo(line)
    if for_budget:
        from ctbench.targets.budget_plan import TargetTraits

        click.echo("\n".join(["", *_budget.lines(for_budget, TargetTraits())]))
    if keys:
        click.echo()
        for key, value in plan.public().items():
            click.echo(f"{key} = {json.dumps(value)}")
        for variant in variants:
            shown = {"engine": f'"{variant.engine}"', **planned.record(variant, "")["keys"]}
            for key, value in shown.items():
                click.echo(f"variant.{variant.name}.{key} = {value}")
    remedy = f"Build with CTBENCH_FREE_MIB above {needed}, or lower size_mib below [disk]."
    if free is not None and needed > free:
        raise InputError(f"The disk suite needs {needed} MiB, not {free}.", remedy, source)
    if free is None and needed > _USUAL_FREE_MIB:
        _analysis.warn([f"an image has {_USUAL_FREE_MIB} MiB free by default. {remedy}"])
    _analysis.warn(_absent_archives(plan))
    if plan.boots == 1:
        _analysis.warn(["one boot gives no interval and no verdict; use 3 or more."])


def _of_updates(plan: Plan) -> dict[str, str]:
    from ctbench.formats import cuts
    from ctbench.formats.apps import applications
    from ctbench.formats.suites import update

    changes = ", ".join(update.TITLES[change] for change in update.changes(plan))
    rows = {"Updates": f"to {plan[applications.NEXT]}" if plan[applications.NEXT] else changes}
    if count := cuts.total(plan):
        rows["Power cuts"] = f"{count}; they can ruin a card, so use a spare one"
    return rows


def _absent_archives(plan: Plan) -> Iterator[str]:
    """No error, since an archive may be built later. A card has it in prepared form."""
    from ctbench.applications.preparation import source_of
    from ctbench.formats.apps import applications

    for name in applications.with_archives(plan):
        prepared = (applications.manifest_path(name), applications.archive_path(name))
        if not all((plan.path.parent / file).is_file() for file in prepared):
            try:
                source_of(plan, name)
            except InputError as error:
                yield str(error)
