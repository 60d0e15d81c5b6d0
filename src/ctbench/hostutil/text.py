"""Reading users' files, and keeping their words harmless."""

import csv
import difflib
import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ctbench.formats.errors import InputError, shortened

SIZE_LIMIT = 64 * 2**20

# Control characters drive terminals and break XML; direction overrides reorder what is read.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class TextFormat:
    """What the user says of a file where the file itself cannot."""

    encoding: str | None = None
    decimal: str | None = None


def read_limited(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(SIZE_LIMIT + 1)
    if len(data) > SIZE_LIMIT:
        cause = f"the file is larger than the limit of {SIZE_LIMIT // 2**20} MiB"
        raise InputError(cause, "Check that it is the right file, or split it.", path)
    return data


def read_text(path: Path, encoding: str | None = None, hint: str = "") -> str:
    try:
        return read_limited(path).decode(encoding or "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"this is not {encoding or 'UTF-8'} text"
        raise InputError(cause, f"Save it as UTF-8{hint}.", path, line) from None


def csv_cells(line: str, delimiter: str) -> list[str]:
    """Of one line, which may be no CSV at all."""
    return next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True), [])


def aligned(rows: Sequence[Sequence[str]], figures: Container[int] = ()) -> list[str]:
    """The lines of a plain table. The columns in `figures` are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = [">" if place in figures else "<" for place in range(len(widths))]
    forms = [f"{side}{width}" for side, width in zip(sides, widths, strict=True)]
    return ["  ".join(map(format, row, forms)).rstrip() for row in rows]


def printable(text: object) -> str:
    """One line that a terminal shows as it is."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(str(text).split()))


def quoted(text: str) -> str:
    return f'"{printable(shortened(text, 60))}"'


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def joined(names: Sequence[str], most: int = 4) -> str:
    """As a sentence lists them, with "and" before the last."""
    if len(names) > most:
        names = [*names[: most - 2], f"{len(names) - most + 2} others"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def sentence(words: str) -> str:
    """With a full stop, and a capital unless it starts with a name such as `idle.cpu`."""
    is_word = words.partition(" ")[0].isalpha()
    words = words[:1].upper() + words[1:] if is_word else words
    return words if words.endswith((".", "?")) else f"{words}."


def in_a_sentence(title: str) -> str:
    """Without its capital, unless that belongs to a word such as RAM."""
    return title[:1].lower() + title[1:] if title[1:2].islower() else title


def clauses(*parts: str) -> str:
    """Those that are not empty, as one line."""
    return "; ".join(filter(None, parts))


def suggestion(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`."""
    known = list(known)
    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {listed(known, 12)}."
