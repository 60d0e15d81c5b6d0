"""The one error that users are shown in place of a traceback, and how a long cause is cut."""

from os import PathLike


class InputError(Exception):
    """Something the user gave cannot be used; says where, why and what to do."""

    def __init__(
        self,
        cause: str,
        remedy: str,
        file: str | PathLike[str] | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(cause, remedy, file, line)
        self.cause, self.remedy, self.file, self.line = cause, remedy, file, line

    def __str__(self) -> str:
        place = ", ".join(
            str(part) for part in (self.file, self.line and f"line {self.line}") if part
        )
        return f"{place + ': ' if place else ''}{self.cause}\n{self.remedy}"


def shortened(words: str, most: int = 300) -> str:
    """Cuts out the middle: a program says first what it was doing, and last why it failed."""
    if len(words) <= most:
        return words
    start = most // 3
    return f"{words[:start]}…{words[start + 1 - most :]}"
