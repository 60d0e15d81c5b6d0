"""The `ctbench` command. Each subcommand is a module here that defines `command`.

Those modules import what is slow inside the function, so that `--help` answers at once.
"""

import importlib
import os
import pkgutil
import sys
from typing import Any

import click

from ctbench.formats.errors import InputError
from ctbench.version import __version__


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.rstrip("_") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"{__name__}.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _Refusal(str(error)) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            _forget_unwritten_output()
            place = f"{error.filename}: " if error.filename else ""
            remedy = "Check the path, its permissions and the free space."
            raise _Refusal(f"{place}{error.strerror or error}\n{remedy}") from error
        except MemoryError:
            remedy = "Give fewer or smaller files at a time."
            raise _Refusal(f"There is not enough memory for this input.\n{remedy}") from None


def _forget_unwritten_output() -> None:
    """Python would try it again on leaving, and then change the exit status."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ctbench")
def main() -> None:
    """Say what each container engine costs, and how sure that is.

    \b
    Example:
      ctbench demo -o results
      ctbench compare results
    """
