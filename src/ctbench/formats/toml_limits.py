"""Bounds on a TOML file, checked before it is parsed: tomllib itself has none."""

import re
from pathlib import Path

from ctbench.formats.errors import InputError

SIZE_LIMIT = 2**20
NESTING_LIMIT = 16
WORD_LIMIT = 200

# Each may lack its end, so that no text is scanned twice.
_TEXT_OR_COMMENT = (
    r'(?s)"""(?:\\.?|[^\\])*?(?:"{3,5}|\Z)|"(?:\\.|[^"\\\n])*+"?'
    r"|'''.*?(?:'{3,5}|\Z)|'[^'\n]*'?|#[^\n]*"
)


def read(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(SIZE_LIMIT + 1)
    if len(data) > SIZE_LIMIT:
        cause = f"The file is larger than the limit of {SIZE_LIMIT // 2**20} MiB."
        raise InputError(cause, "Check that it is the right file.", path)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise InputError("The file is not UTF-8.", "Save it again as UTF-8.", path) from None


def require_within(source: str, path: Path) -> None:
    """Brackets cost tomllib its stack, and a dotted key the square of its length."""
    bare = re.sub(_TEXT_OR_COMMENT, lambda found: "\n" * found[0].count("\n"), source)
    depth = dots = 0
    for found in re.finditer(rf"[][{{}}.,=\n]|\b\w{{{WORD_LIMIT + 1}}}", bare):
        mark = found[0]
        depth += (mark in "[{") - (mark in "]}")
        dots = dots + 1 if mark == "." else 0
        if len(mark) > 1:
            cause = f"A number or key is longer than the limit of {WORD_LIMIT} characters."
        elif max(depth, dots) > NESTING_LIMIT:
            cause = f"This is nested deeper than the limit of {NESTING_LIMIT} levels."
        else:
            continue
        line = bare.count("\n", 0, found.start()) + 1
        raise InputError(cause, 'Write key = value, with text in "straight quotes".', path, line)
