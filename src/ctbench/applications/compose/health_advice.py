"""A compose file that spaces out another's health checks, to measure what they cost."""

import json
from collections.abc import Sequence
from pathlib import Path

from ctbench.applications.compose.keys import seconds
from ctbench.applications.compose.project import Project

USUAL_SECONDS = 30  # Docker's default interval.


def fewer_checks(files: Sequence[Path], skipped: Sequence[str]) -> str:
    """To be laid over `files`. It is empty if no service is checked more often than usual."""
    checks = {
        n: one.get("healthcheck") or {} for n, one in Project(files, skipped).services.items()
    }
    frequent = [
        f"  {json.dumps(name)}:\n    healthcheck:\n      interval: {USUAL_SECONDS}s\n"
        for name, check in checks.items()
        if 0 < seconds(check.get("interval")) < USUAL_SECONDS and not check.get("disable")
    ]
    return "".join(["services:\n", *frequent]) if frequent else ""
