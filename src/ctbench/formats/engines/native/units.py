"""The syntax of systemd's unit files, in which a user's text stays text."""

import re
from collections.abc import Iterable, Sequence

_PLAIN = re.compile(r"[\w@%+=:,./!-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_WIDTH = 80
NEXT_LINE = " \\\n    "

Lines = Iterable[str]


def text(**sections: Lines) -> str:
    """Each section with its lines, which must be escaped already. An empty one is left out."""
    filled = ((name, "".join(f"{line}\n" for line in lines)) for name, lines in sections.items())
    return "\n".join(f"[{name}]\n{lines}" for name, lines in filled if lines)


def escaped(properties: Lines) -> list[str]:
    """For a file. They are as `systemd-run` takes them, which expands no specifier."""
    return [_without_controls(one).replace("%", "%%") for one in properties]


def quoted(word: object) -> str:
    """One word of a command."""
    plain = str(word)
    if not _PLAIN.fullmatch(plain):
        plain = plain.replace("\\", "\\\\").replace('"', '\\"')
        plain = f'"{_without_controls(plain)}"'
    return plain.replace("%", "%%").replace("$", "$$")


def command(key: str, *words: object, may_fail: bool = False) -> str:
    return f"{key}={'-' if may_fail else ''}{wrapped([*map(quoted, words)], _WIDTH - len(key))}"


def wrapped(words: Sequence[str], width: int = _WIDTH) -> str:
    """On one line if they fit, or else with a line for each long option. A shell reads it too."""
    if len(" ".join(words)) <= width:
        return " ".join(words)
    starts = (NEXT_LINE if word.lstrip("\"'").startswith("--") else " " for word in words[1:])
    return words[0] + "".join(start + word for start, word in zip(starts, words[1:], strict=True))


def device(path: str) -> str:
    """The name of a node's unit."""
    escapes = re.sub(rb"[^\w/.:]", lambda found: b"\\x%02x" % ord(found[0]), path[1:].encode())
    return f"{escapes.decode().replace('/', '-')}.device"


def _without_controls(value: str) -> str:
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", value)
