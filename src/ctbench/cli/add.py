"""`ctbench add`."""

from pathlib import Path

import click

from ctbench.cli import _budget, _cards
from ctbench.formats.errors import InputError


@click.command("add")
@click.argument("target", type=click.Path(exists=True, readable=False, path_type=Path))
@click.option("--plan", metavar="FILE", help="The plan that names the applications.")
@_cards.compose_option
@_cards.skip_option
@_budget.option
@_cards.architecture_option
@click.option(
    "--remove-old-first",
    is_flag=True,
    help="If the old and the new application do not fit together, remove the old one first.",
)
def command(
    target: Path,
    plan: str | None,
    architecture: str | None,
    remove_old_first: bool,
    compose: tuple[Path, ...],
    skip_services: tuple[str, ...],
    budget_file: Path | None,
) -> None:
    """Put a plan and its applications on a mounted card, a device or an image file.

    Each image is prepared and checked against the card before anything is written.
    Applications that the plan does not name are removed; results stay.

    \b
    Examples:
      ctbench add /media/me/BOOT --plan examples/mosquitto/ctbench.toml
      ctbench add card.img --compose compose.yaml
    """
    from ctbench.applications import fitting, preparation
    from ctbench.cards import contents, files
    from ctbench.cards.files import MountedPartition
    from ctbench.hostutil import space

    loaded = _cards.load_plan(plan, compose, skip_services)
    loaded, for_budget = _budget.planned_or_own(budget_file, loaded, plan)
    if not loaded:
        raise click.UsageError("Missing option '--plan', '--compose' or '--budget'.")
    boot = files.writable(target)
    if isinstance(boot, MountedPartition):
        rewritten = (boot.folder / contents.APPLICATIONS).resolve()
        for source in preparation.sources_of(loaded).values():
            if source.resolve().is_relative_to(rewritten):
                cause = "This archive lies in the folder that is about to be rewritten."
                raise InputError(cause, "Move it off the card, and mend the plan's image.", source)
    with (
        _cards.stoppable("The card has its old plan and applications, or the new ones."),
        fitting.fitted(loaded, [target], _cards.say, architecture) as prepared,
    ):
        # Preparing may have taken long, and desktops mount cards.
        boot = files.writable(target)
        try:
            contents.put(boot, loaded.text, prepared.files, keep_old=not remove_old_first)
        except contents.NoRoomForBoth as room:
            raise InputError(
                f"The new application needs {space.gb(room.needed)} beside the old one, and "
                f"{space.gb(room.free)} are free. Nothing was changed.",
                "Add --remove-old-first. If that is interrupted, the card has no application "
                "until you run it again.",
                target,
            ) from None
    for name, manifest in prepared.manifests.items():
        click.echo(f"{name}: {manifest.architecture}, {space.gb(manifest.unpacked_bytes)} unpacked")
    for name, origin in prepared.stacked.stack.origins.items() if prepared.stacked else ():
        click.echo(f"{name}: {origin}")
    click.echo(f"{target}: has the plan {_cards.plan_title(plan, compose, budget_file)}")
    if for_budget:
        _budget.describe_card(for_budget, target)
        _budget.suggest_choose(for_budget, target)
