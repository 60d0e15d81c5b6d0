"""The `ctbench` command. Each subcommand is a module here that defines `command`.

Those modules import what is slow inside the function, so that `--help` answers at once.
"""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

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

    def main(self, *args: Any, **kwargs: Any) -> Any:
        sys.stdout = _checking_writes(sys.stdout)
        return super().main(*args, **kwargs)

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        with _plain_errors():  # --help and --version print here.
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with _plain_errors():
            return super().invoke(ctx)


def _checking_writes(stdout: TextIO | None) -> TextIO:
    """An output that raises an error whenever some of what it is given cannot be written."""
    if stdout is None:  # Closed, so Python would print nothing and say nothing.
        return os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", encoding="utf-8")
    # Under PYTHONUNBUFFERED, Python drops the rest of a write that a full disk took only part of.
    if isinstance(getattr(stdout, "buffer", None), io.FileIO):
        line_by_line = 1
        return os.fdopen(
            stdout.fileno(), "w", line_by_line, stdout.encoding, stdout.errors, closefd=False
        )
    return stdout


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        try:
            yield
        finally:
            _flush_output()
    except InputError as error:
        raise _Refusal(str(error)) from error
    except BrokenPipeError:
        raise
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        remedy = "Check the path, its permissions and the free space."
        raise _Refusal(f"{place}{error.strerror or error}\n{remedy}") from error
    except MemoryError:
        remedy = "Give fewer or smaller files at a time."
        raise _Refusal(f"There is not enough memory for this input.\n{remedy}") from None


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError as error:
        # Python would try the rest again on leaving, and then change the exit status.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        error.filename = "standard output"
        raise


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ctbench")
def main() -> None:
    """Say what each container engine costs, and how sure that is.

    \b
    Example:
      ctbench demo -o results
      ctbench compare results
    """
