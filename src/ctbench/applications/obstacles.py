"""Gathers all that keeps an application from running, so that the user hears of it at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import indent

from ctbench.formats.errors import InputError


class Obstacles:
    def __init__(self) -> None:
        self._errors: dict[str, InputError] = {}

    def add(self, error: InputError) -> None:
        self._errors.setdefault(str(error), error)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """An InputError ends the block, and is kept for later."""
        try:
            yield
        except InputError as error:
            self.add(error)

    def raise_if_any(self, file: Path) -> None:
        errors = list(self._errors.values())
        if len(errors) == 1:
            raise errors[0]
        if errors:
            told = (
                f"{one.cause}\n{one.remedy}" if one.file == file else str(one) for one in errors
            )
            listed = "\n".join(f"-{indent(text, '  ')[1:]}" for text in told)
            raise InputError(f"There are {len(errors)} obstacles.", listed, file)
