"""The choice of a guest's clock."""

import click

option = click.option(
    "--clock",
    type=click.Choice(["counted", "host"]),
    help="Counted time gives CPU cost a verdict, in instructions.  [default: counted, if emulated]",
)
