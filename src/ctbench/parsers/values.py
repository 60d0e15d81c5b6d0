"""What the parsers share."""

import math
import re
from collections.abc import Mapping

from ctbench.formats.errors import InputError, shortened
from ctbench.formats.results import Better, Kind, Value

Values = dict[str, Value]

# Tools that follow the locale print a decimal comma; none of them groups digits.
NUMBER = r"\d{1,20}(?:[.,]\d{1,20})?"

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


class ToolRun(Values):
    """Values, with what else the output tells of the run that they come from."""

    doubt = ""  # What the user should know of it.
    ends: tuple[str, ...] = ()  # This end of a connection and the other, which may report it too.

    def __init__(self, found: Values, settings: Mapping[str, object]) -> None:
        """`settings` change the values but not their names. None is one that is not known."""
        super().__init__(found)
        self.settings = {key: str(value) for key, value in settings.items() if value is not None}


def settings_in(text: str, patterns: Mapping[str, str]) -> dict[str, str | None]:
    """Each pattern's first group, or None where it does not match."""
    matches = {key: re.search(pattern, text, re.M) for key, pattern in patterns.items()}
    return {key: match[1] if match else None for key, match in matches.items()}


def plain(text: str) -> str:
    """Without what a terminal log or a paste adds: colours, other line ends, indentation."""
    return "\n".join(" ".join(line.split()) for line in _COLOUR.sub("", text).splitlines()) + "\n"


def number(text: str) -> float:
    return float(text.replace(",", "."))


def measured(value: float, unit: str, kind: Kind, better: Better = "lower") -> Value:
    if not math.isfinite(value) or value < 0 or (unit == "%" and value > 100):
        reason = f"{value:.3g} {unit} is impossible" if math.isfinite(value) else "it is no number"
        return missing(reason, unit, kind, better)
    return {"unit": unit, "better": better, "kind": kind, "value": value}


def rate(value: float, unit: str) -> Value:
    return measured(value, unit, "rate", "higher")


def missing(reason: str, unit: str, kind: Kind = "rate", better: Better = "higher") -> Value:
    return {"unit": unit, "better": better, "kind": kind, "missing": reason}


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def sections(text: str, start: str) -> list[tuple[int, str]]:
    """The text cut before each line that matches `start`, each part with its line number."""
    starts = [match.start() for match in re.finditer(start, text, re.M)]
    found, line, previous = [], 1, 0
    for begin, end in zip(starts, [*starts[1:], len(text)], strict=False):
        line += text.count("\n", previous, begin)
        found.append((line, text[begin:end]))
        previous = begin
    return found


def refuse_errors(tool: str, text: str, pattern: str) -> None:
    """Raises if `pattern` matches the start of a line."""
    if match := re.search(rf"^(?:{pattern}).*", text, re.M):
        raise reported(tool, match[0], line_at(text, match.start()))


def reported(tool: str, message: str, line: int | None = None) -> InputError:
    words = "".join(character for character in shortened(message) if character.isprintable())
    return InputError(
        f"{tool} reported an error: {words}", "Fix that, and run the tool again.", None, line
    )


def foreign(tool: str, lacking: str, command: str) -> InputError:
    cause = f"this is not the output of {tool}: it has no {lacking}"
    return InputError(cause, f"Save all that `{command}` prints.")


def unfinished(tool: str, line: int | None) -> InputError:
    cause = f"this run of {tool} is cut short or damaged"
    return InputError(cause, "Run it to its end, or remove it from the file.", None, line)
