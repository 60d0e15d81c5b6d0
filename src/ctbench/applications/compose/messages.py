"""Passes on those of Compose's messages that hold only names. Others may quote a secret."""

import re
from pathlib import Path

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
_ENV_EXAMPLES = (".env?*", "*.env.*", "env.*", "example.env", "sample.env", "default.env")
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


def unset_variables(said: str, text: str, folder: Path) -> list[str]:
    """Sentences about them. `text` is that of the compose files, which lie in `folder`."""
    unset = dict.fromkeys(re.findall(r'The \\?"(\w+)\\?" variable is not set', said))
    named = [name for name in unset if _is_meant_as_variable(name, text)]
    found = []
    if named:
        found.append(f"These variables are not set, and are taken as empty: {', '.join(named)}.")
    if len(named) < len(unset):
        found.append(
            f"A $ is followed by a name that is not set, and is taken as empty; {_CHECK} names it. "
            "To mean a $ itself, write $$."
        )
    is_required = "is missing a value" in said
    if (named or is_required) and not (folder / ".env").exists():
        examples = (file.name for pattern in _ENV_EXAMPLES for file in sorted(folder.glob(pattern)))
        start = next((f"; start from a copy of {name}" for name in examples), "")
        found.append(f"There is no .env beside the compose file{start}.")
    return found


def _is_meant_as_variable(name: str, text: str) -> bool:
    """Any other may be the end of a password with a $ in it."""
    is_a_word = name.isupper() and re.search(rf"""[\s"'=:/]\${name}\b""", text)
    return bool(is_a_word or re.search(rf"\$\{{{name}\b", text))


def other_warnings(said: str) -> list[str]:
    warnings = re.findall(r'level=warning msg="(.*)"', said)
    harmless = re.compile("obsolete|deprecated|variable is not set")
    if all(map(harmless.search, warnings)):
        return []
    return [f"Compose warns of something in the file; {_CHECK} shows it."]
