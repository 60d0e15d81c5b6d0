"""Where logs are kept, and how large their rotation lets them become."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ctbench.agent.commands import Commands

# journald gives its limits in a message with this ID, whenever it opens a journal.
_JOURNAL_USAGE = "MESSAGE_ID=ec387f577b844b8fa948f33cad9a75e6"
JOURNAL_IN_RAM, JOURNAL_ON_FLASH = Path("/run/log/journal"), Path("/var/log/journal")
# Docker's `local` driver has these defaults, as has the cache of a driver that sends logs away.
_ROTATED = {"max-size": "20m", "max-file": "5"}


class LogFiles(NamedTuple):
    path: Path
    cap_mib: float | None  # None where nothing rotates them.


def of_container(inspected: Mapping[str, Any], data_root: Path) -> LogFiles | None:
    """From what Docker or Podman says of it. None where its log is the journal, or is dropped."""
    config = inspected["HostConfig"]["LogConfig"]
    driver, options = config["Type"], config.get("Config") or {}
    if driver in ("none", "journald", "passthrough"):
        return None
    if config.get("Path"):  # Podman's is one file, which it empties when it is full.
        return LogFiles(Path(config["Path"]), _mib(config.get("Size", "")) or None)
    if driver != "json-file":
        options = _ROTATED | (options if driver == "local" else {})
    cap = _mib(options.get("max-size", "")) * int(options.get("max-file", 1))
    return LogFiles(data_root / "containers" / inspected["Id"], cap or None)


def journal_cap_mib(commands: Commands, folder: Path) -> float:
    """Zero if journald has not said it."""
    lines = commands.run("journalctl", "--boot", "--quiet", "--output=json", _JOURNAL_USAGE)
    said = (json.loads(line) for line in lines.splitlines())
    caps = [int(one["LIMIT"]) for one in said if one["JOURNAL_PATH"].startswith(str(folder))]
    return caps[-1] / 2**20 if caps else 0


def _mib(size: str) -> float:
    """Such as 10m or 1.5MB. Taken as binary, which is the larger reading; -1 is no limit."""
    match = re.fullmatch(r"([\d.]+) ?([kmgt]?)i?b?", size.lower())
    return float(match[1]) * 1024.0 ** (" kmgt".index(match[2] or " ") - 2) if match else 0
