"""`ctbench flash`."""

import sys
from contextlib import ExitStack
from pathlib import Path

import click

from ctbench.cli import _budget, _cards
from ctbench.formats.errors import InputError


@click.command("flash")
@click.argument("source", metavar="IMAGE", type=_cards.FILE)
@click.argument("device", type=click.Path(readable=False, path_type=Path))
@_cards.plan_option
@_cards.compose_option
@_cards.skip_option
@_budget.option
@_cards.architecture_option
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Every refusal still holds.")
@click.option("--discard-results", is_flag=True, help="Overwrite results that were not collected.")
def command(
    source: Path,
    device: Path,
    plan: str | None,
    architecture: str | None,
    yes: bool,
    discard_results: bool,
    compose: tuple[Path, ...],
    skip_services: tuple[str, ...],
    budget_file: Path | None,
) -> None:
    """Write an image to a card or a file, verify it, and put the plan on it.

    Refuses a system disk, a mounted one, one that is too small, a card with results that have
    not been collected, and applications that would not run. Asks before it overwrites anything.

    \b
    Examples:
      ctbench flash ctbench-image-docker-raspberrypi4-64.rootfs.wic.xz /dev/sdb --plan hour
      ctbench flash ctbench-image-docker-raspberrypi4-64.rootfs.wic.xz card.img --plan my.toml
    """
    if sys.platform != "linux":
        raise InputError(
            "ctbench writes cards on Linux only.",
            "Write it with Raspberry Pi Imager, then edit ctbench/ctbench.toml on the card.",
        )
    from ctbench.applications import fitting
    from ctbench.cards import blockmap, flashing, image, target
    from ctbench.hostutil import programs

    loaded = _cards.load_plan(plan, compose, skip_services)
    loaded, for_budget = _budget.planned_or_own(budget_file, loaded, plan)
    image.boot_extent(source)  # Refuses what is no image, such as the .bmap.
    if device.exists() and device.samefile(source):
        raise InputError("This is the image itself.", "Name a card, or another file.", device)
    programs.require("bmaptool")
    chosen = target.examine(device)
    if not discard_results:
        target.require_collected(chosen)
    blocks = blockmap.of(source)
    target.require_room(chosen, blocks.image_size)
    with ExitStack() as stack:
        with _cards.stoppable("Nothing was changed."):
            added = stack.enter_context(fitting.fitted(loaded, [source], _cards.say, architecture))
        if for_budget:
            _budget.describe_card(for_budget, source)
        if chosen.size and not yes:
            _cards.confirm(f"Erase everything on {device} ({chosen.description})?")
        # Preparing and asking may have taken long, and cards get swapped and mounted.
        if target.examine(device) != chosen:
            raise InputError("It changed while ctbench was waiting.", "Run this again.", device)
        with _cards.stoppable("A card that was partly written must be flashed again."):
            flashing.flash(source, blocks, chosen, loaded.text if loaded else None, added.files)
    with_plan = (
        f"the plan {_cards.plan_title(plan, compose, budget_file)}"
        if loaded
        else "the image's own plan"
    )
    click.echo(f"{device}: written and verified, with {with_plan}")
    if for_budget:
        _budget.suggest_choose(for_budget, device)
