"""Gathers what tools print into a suite's reading. What went wrong never becomes a number."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ctbench.agent.services.tool_exec import Shell
from ctbench.formats.errors import InputError
from ctbench.formats.measuring.metrics import Measure, MetricSpec, value
from ctbench.formats.results import Reading, Value

Parser = Callable[[str], list[dict[str, Value]]]


class ToolOutput(NamedTuple):
    """A tool's values, or why there are none."""

    runs: list[dict[str, Value]]
    error: str = ""

    def pick(self, ending: str, measure: Measure, scale: float = 1) -> Value:
        """The mean of the values whose names end so."""
        found = [one for run in self.runs for name, one in run.items() if name.endswith(ending)]
        if not found:
            return measure.lacking(self.error or f"the tool printed no {ending.strip('.')}")
        if gap := next((one["missing"] for one in found if "missing" in one), None):
            return measure.lacking(gap)
        return measure.of(scale * sum(one["value"] for one in found) / len(found))


class ToolResults:
    def __init__(self) -> None:
        self.values: dict[str, Value] = {}
        self._raw: dict[str, object] = {}
        self._throttled: set[str] = set()
        self._start = time.monotonic()

    def run(
        self,
        title: str,
        shell: Shell,
        command: list[str],
        parse: Parser,
        seconds: float,
        folder: Path | None = None,
        obstacle: str = "",
    ) -> ToolOutput:
        """With an `obstacle` nothing runs, and that is why its values are missing."""
        if obstacle:
            return ToolOutput([], obstacle)
        shell.begin(command, seconds, folder)
        return self.finish(title, shell, parse)

    def finish(self, title: str, shell: Shell, parse: Parser) -> ToolOutput:
        reply = shell.finish()
        self._throttled |= shell.throttled
        self._raw[title] = reply.output
        if reply.error:
            return ToolOutput([], reply.error)
        try:
            return ToolOutput(parse(reply.output))
        except InputError as error:
            return ToolOutput([], error.cause)

    def take(self, metric: MetricSpec, printed: ToolOutput, ending: str, scale: float = 1) -> None:
        self.values[metric.name] = printed.pick(ending, metric.measure, scale)

    def compare_with(self, lacking: str, other: str) -> None:
        """Sets the missing metrics that start with `lacking` against those with `other`."""
        for name, one in self.values.items():
            if name.startswith(lacking) and other + name.removeprefix(lacking) in self.values:
                one["compare_with"] = other + name.removeprefix(lacking)

    def reading(self) -> Reading:
        window = [round(self._start, 3), round(time.monotonic(), 3)]
        reading = Reading(values=self.values, window_s=window, raw=self._raw)
        if self._throttled:
            reading["throttled"] = sorted(self._throttled)
        return reading


def own_json(text: str) -> list[dict[str, Value]]:
    """For our own tools, whose last line is a JSON object; `pick` gives the units."""
    numbers = json.loads(text.splitlines()[-1]).items()
    return [{name: value(n, "", "count") for name, n in numbers if not isinstance(n, str)}]
