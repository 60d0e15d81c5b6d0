"""Where things are kept. On disk, only the hook and the policy lie outside `paths.STATE`."""

import sys
from pathlib import Path

from ctbench.agent import paths

HOME = paths.STATE / "visit"
CODE = HOME / "code"
CARD = HOME / "card"
PROGRAMS = HOME / "bin"
ORDER = HOME / "order.json"
LEDGER = HOME / "ledger.jsonl"
LOG = HOME / "log.txt"
CALLED_OFF = HOME / "called-off"
ENDED = HOME / "ended.txt"  # It holds what could not be put back.
STORES = paths.STATE / "stores"
PODMANS_RUN_ROOT = paths.RUNTIME / "podman/storage"

HOOK = Path("/etc/systemd/system-generators/ctbench-visit")
BUS_POLICY = Path("/etc/dbus-1/system.d/ctbench-visit.conf")

UNITS = Path("/run/systemd/system")
SERVICE = "ctbench-visit.service"
TURN_SERVICE = "ctbench-turn.service"
UNHOOK_SERVICE = "ctbench-unhook.service"
# While these exist, the owner's engines and the SSH server cannot start.
HELD = paths.RUNTIME / "held"
SSHD_HELD = paths.RUNTIME / "shut"
POLLED = paths.RUNTIME / "knock"

# No bytecode is written, since that could land among the owner's files.
ENVIRONMENT = (f"PYTHONPATH={CODE}", "PYTHONDONTWRITEBYTECODE=1", "CTBENCH_SHARED_ROOT=1")


def python(module: str) -> list[str]:
    """A measurement keeps the code that began it, in which this package may still be `visit`."""
    package = "visit" if (CODE / "ctbench/visit").is_dir() else "agent.remote"
    return [sys.executable, "-m", f"ctbench.{package}.{module}"]
