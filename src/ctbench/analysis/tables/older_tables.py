"""Leaves the text of the user's application out of the failures in a table of format 1."""

import re

from ctbench.analysis.model.older_runs import withhold_private
from ctbench.formats.results import Problem

# In a sample's note, and in an engine's: "failed: 2 boots failed (kind: detail)".
_FAILURE = re.compile(r"(failed: (?:\d+ boots? failed (\())?)([\w-]+): (.*)")


def without_private(note: str) -> str:
    if not (found := _FAILURE.fullmatch(note)):
        return note
    start, bracket, kind, detail = found.groups()
    end = ")" if bracket else ""
    problem = Problem(type="problem", failure={"kind": kind, "detail": detail.removesuffix(end)})
    withhold_private([problem])
    return f"{start}{kind}: {problem['failure']['detail']}{end}"
