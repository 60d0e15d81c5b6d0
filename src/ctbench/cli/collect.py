"""`ctbench collect`."""

from pathlib import Path

import click

from ctbench.cli import _analysis, _cards
from ctbench.formats.errors import InputError


@click.command("collect")
@click.argument("source", type=click.Path(exists=True, readable=False, path_type=Path))
@click.option(
    "-o", "--output", type=_cards.FOLDER, required=True, help="Add the results to this folder."
)
def command(source: Path, output: Path) -> None:
    """Copy the results from a mounted card, a device or an image file.

    SOURCE is only read. Collecting again adds what is new, and overwrites nothing that differs.

    \b
    Examples:
      ctbench collect /media/me/BOOT -o results
      ctbench collect E:\\ -o results
      ctbench collect card.img -o results
    """
    from ctbench.cards import collection

    collected = collection.collect(source, output)
    _analysis.warn(collected.warnings)
    if not collected.runs:
        remedy = "Give the boot partition of a card that has been booted, its device or its image."
        raise InputError("There are no runs here.", remedy, source)
    click.echo(f"{output}: {collected.summary()}")
    _cards.suggest_compare(output)
