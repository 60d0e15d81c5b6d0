"""`ctbench ship`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _cards
from ctbench.formats.errors import InputError

if TYPE_CHECKING:
    from ctbench.applications.ship.recipes import ShippedLayer
    from ctbench.formats.plan import Plan
    from ctbench.formats.variants import Variant


@click.command("ship")
@click.argument("plan", required=False)
@click.option(
    "--engine",
    metavar="NAME",
    required=True,
    help="docker, balena, podman, lxc or nspawn, or a variant's row such as docker-lean.",
)
@click.option("-o", "--output", required=True, type=_cards.FOLDER, help="A new or empty folder.")
@_cards.compose_option
@_cards.skip_option
@click.option(
    "--architecture",
    type=_cards.ARCHITECTURES,
    default="arm64",
    show_default=True,
    help="The product's architecture.",
)
@click.option("--name", help="How its units and folders are named.  [default: the project's name]")
@click.option(
    "--secret",
    metavar="NAME",
    multiple=True,
    help="Keep this variable or file out of the layer too; repeat for more.",
)
@click.option(
    "--public",
    metavar="NAME",
    multiple=True,
    help="Write this variable or file into the layer: it is no secret. Repeat for more.",
)
def command(
    plan: str | None,
    engine: str,
    output: Path,
    compose: tuple[Path, ...],
    skip_services: tuple[str, ...],
    architecture: str,
    name: str | None,
    secret: tuple[str, ...],
    public: tuple[str, ...],
) -> None:
    """Write a Yocto layer that runs a plan's compose file under one engine.

    The layer has the engine's packages and settings, the kernel's options, the images, and the
    units that start the stack at boot. It holds nothing of ctbench, and no secret.

    \b
    Examples:
      ctbench ship examples/gateway/ctbench.toml --engine podman -o meta-gateway
      ctbench ship --compose compose.yaml --engine nspawn -o meta-product
    """
    from ctbench.applications import preparation
    from ctbench.applications.ship import layer
    from ctbench.formats.apps import applications

    if name is not None and not layer.NAME.fullmatch(name):
        expected = "Give up to 14 small letters and digits, starting with a letter."
        raise click.BadParameter(expected, param_hint="--name")
    if both := sorted({*secret} & {*public}):
        raise click.UsageError(f"Both --secret and --public name {both[0]}.")
    if not (loaded := _cards.load_plan(plan, compose, skip_services)):
        raise click.UsageError("Missing argument 'PLAN' or option '--compose'.")
    if not (files := preparation.compose_files(loaded)):
        remedy = 'Add compose = "compose.yaml" to the plan, or give --compose.'
        raise InputError("The plan names no compose file, which is what is shipped.", remedy, plan)
    variant = _row(loaded, engine)
    files += [loaded.path.parent / variant.compose] if variant.compose else []
    layer.require_unused(output)
    request = layer.Request(variant, architecture, name or "", secret, public)
    with (
        _cards.stoppable("The layer is not complete."),
        preparation.prepared(loaded, architecture, _cards.say, compose=files) as prepared,
    ):
        assert prepared.stacked
        services = applications.amended(loaded, prepared.stacked.stack.services)
        written = layer.write(prepared.stacked, services, request, output)
    _describe(written, output)


def _row(plan: "Plan", name: str) -> "Variant":
    from ctbench.formats.engines import engine_specs
    from ctbench.formats.variants import planned

    covered = [one.name for one in engine_specs().values() if one.yocto_packages is not None]
    variant = planned.row_called(plan, name)
    if variant and variant.engine in covered:
        return variant
    rows = [*covered, *(one.key for one in planned.variants(plan) if one.engine in covered)]
    cause = f"ctbench writes no layer for {name}." if variant else f"There is no engine {name}."
    remedy = f"Name one of: {', '.join(rows)}."
    if not variant and name.partition("-")[0] in covered:
        remedy += " To ship a variant, give a plan that has its [variant.NAME] table."
    raise InputError(cause, remedy)


def _describe(written: "ShippedLayer", output: Path) -> None:
    for difference in written.differences:
        _cards.say(f"Warning: {difference}.")
    for path in written.copied_once:
        _cards.say(
            f"{path} is copied at the first boot and never replaced, because a service may write "
            "to it. Mount it with :ro to have each release bring its own."
        )
    click.echo(
        f"{output}: has the recipe {written.stack.layout.package}, for {written.variant.row}"
    )
    if written.left_out:
        click.echo("These count as secrets. They are not in the layer, and each device needs them:")
        for one in written.left_out:
            click.echo(f"  {one.name}, in {one.file}: {one.reason}")
        click.echo("If one is no secret, add --public with its name.")
    _cards.say(f"Next: follow {output / 'README.md'}")
