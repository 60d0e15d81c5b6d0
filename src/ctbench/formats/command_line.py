"""The options of a program on the device, where argparse would hold 2 MiB from Python 3.14 on.

getopt reads a sound command line. argparse is loaded only to give help, or to refuse one.
"""

import getopt
import sys
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from ctbench.version import __version__

if TYPE_CHECKING:
    import argparse


class Option(NamedTuple):
    name: str
    metavar: str  # Empty for one that takes no value.
    help: str | None = None
    convert: Callable[[str], object] = str
    default: object = None
    repeats: bool = False
    group: str = ""

    @property
    def when_absent(self) -> object:
        return [] if self.repeats else self.default if self.metavar else False


class CommandLine(NamedTuple):
    program: str
    description: str
    example: str
    options: Sequence[Option]

    def parse(self, words: Sequence[str] | None = None) -> SimpleNamespace:
        words = list(sys.argv[1:] if words is None else words)
        try:
            return self._read(words)
        except (getopt.GetoptError, ValueError):
            return SimpleNamespace(**vars(self.parser().parse_args(words)))

    def refuse(self, reason: str) -> NoReturn:
        self.parser().error(reason)

    def parser(self) -> "argparse.ArgumentParser":
        import argparse

        parser = argparse.ArgumentParser(
            self.program, description=self.description, epilog=f"Example: {self.example}"
        )
        parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
        titles = dict.fromkeys(option.group for option in self.options if option.group)
        groups = {title: parser.add_argument_group(title) for title in titles}
        for option in self.options:
            how: dict[str, Any] = {"action": "store_true"}
            if option.metavar:
                action = "append" if option.repeats else "store"
                how = {"action": action, "type": option.convert, "metavar": option.metavar}
            groups.get(option.group, parser).add_argument(
                f"--{option.name}", help=option.help, default=option.when_absent, **how
            )
        return parser

    def _read(self, words: list[str]) -> SimpleNamespace:
        known = {f"--{option.name}": option for option in self.options}
        names = [f"{one.name}=" if one.metavar else one.name for one in self.options]
        given, others = getopt.getopt(words, "", names)
        if others or "--" in words or any(text.startswith("-") for _, text in given):
            raise ValueError(words)
        values: dict[str, Any] = {flag: option.when_absent for flag, option in known.items()}
        for flag, text in given:
            value = known[flag].convert(text) if known[flag].metavar else True
            values[flag] = [*values[flag], value] if known[flag].repeats else value
        return SimpleNamespace(**{flag[2:].replace("-", "_"): one for flag, one in values.items()})
