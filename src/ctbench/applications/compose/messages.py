"""Passes on those of Compose's messages that hold only names. Others may quote a secret."""

import re

from ctbench.formats.errors import shortened

# Each match holds only Compose's own words, and names of files, services, keys and variables.
_SAFE = (
    r"validating [^\n]*",
    r"dependency cycle detected: [\w. >-]+",
    r'service "[\w.-]+" (?:depends on|refers to) undefined [a-z]+ "?[\w.-]+"?',
    r'service "[\w.-]+" has neither an image nor a build context specified',
    r"invalid interpolation format for [\w.\[\]-]+",
    r"error while interpolating [\w.\[\]-]+(?:: required variable \w+ is missing a value)?",
    r"failed to read \S+: line \d+(?:: unterminated quoted value|: unexpected character)?",
    r"env file \S+ not found",
    r"'services\[[\w.-]+\][\w.]*'(?: invalid command line string)?",
    r"yaml: line \d+|go-yaml load error in [a-z ()]+ at L\d+\.C\d+",
)
_CHECK = "`docker compose config`"


def refusal(said: str) -> tuple[str, str]:
    """The cause and the remedy."""
    text = "\n".join(line for line in said.splitlines() if "level=warning" not in line)
    found = (re.search(f"^(?:{pattern})", text, re.MULTILINE) for pattern in _SAFE)
    words = next((match[0] for match in found if match), "")
    remedy = f"Run {_CHECK} for its whole message, which may quote a secret, and mend that."
    if "cycle" in words:
        remedy = "Take one of these out of depends_on, so that one service can start first."
    return (
        f"Compose refuses it: {shortened(words, 1000)}" if words else "Compose refuses it.",
        remedy,
    )


def notes(said: str) -> list[str]:
    """Even the name of a variable that is not set may be the end of a password with a $ in it."""
    warnings = [
        one for one in re.findall(r'level=warning msg="(.*)"', said) if "obsolete" not in one
    ]
    unset = [one for one in warnings if "variable is not set" in one]
    found = []
    if unset:
        found.append(
            f"Warning: a variable is not set, and is taken as empty; {_CHECK} names it. "
            "To mean a $ itself, write $$."
        )
    if len(warnings) > len(unset):
        found.append(f"Compose warns of something in the file; {_CHECK} shows it.")
    return found
