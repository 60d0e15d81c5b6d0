"""Runs several targets to the end of their plans, and collects what they measured."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ctbench.formats import planning
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan
from ctbench.hostutil.progress import ProgressLog
from ctbench.targets import logs
from ctbench.targets.forecast import Forecast
from ctbench.targets.protocol import Ending, Target, Timeouts, Watcher

_POLL_S = 0.25
# The most that a second of a counted guest's work may take to emulate.
_BUSY_SECOND_S = 50


@dataclass
class Result:
    outcomes: list[tuple[Target, Ending]] = field(default_factory=list)
    runs: list[Path] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        """Whether every plan ended, well or not, and every card was collected."""
        return not self.unread and all(outcome.status != "broken" for _, outcome in self.outcomes)

    def troubles(self, remedy: str) -> list[str]:
        """A message for each target that did not end well; `remedy` is for a breakdown."""
        messages = []
        for target, outcome in self.outcomes:
            if outcome.status == "broken":
                messages.append(
                    f"{target.name}: {outcome.cause}.\n{remedy}\n{logs.tail(target.log)}"
                )
            elif outcome.status == "failed":
                messages.append(
                    f"{target.name}: the agent recorded a failure. {outcome.cause}".rstrip() + "\n"
                    f"See the logs in the failed run's folder, and {target.log}."
                )
        return messages + self.unread


def run(
    targets: Sequence[Target],
    plan: Plan,
    jobs: int,
    output: Path,
    progress_log: ProgressLog,
    counted: bool = False,
    forecast: Forecast | None = None,
) -> Result:
    """Boots up to `jobs` at a time. Each is collected, even after Ctrl-C."""
    # The agent may be silent for a whole measurement, which is at most a whole boot.
    silence = planning.estimate(plan).seconds / plan.boots * (_BUSY_SECOND_S if counted else 1)
    timeouts = Timeouts(next_line=Timeouts.next_line + silence)
    forecast = forecast or Forecast(plan, {one.name: 1 for one in targets}, jobs, counted)
    waiting, result = list(targets), Result()
    active: list[tuple[Target, Watcher, ExitStack]] = []
    with ExitStack() as everything:
        while waiting or active:
            progress_log.expect(forecast.seconds_left(time.monotonic()))
            if waiting and len(active) < jobs:
                target = waiting.pop(0)
                progress_log.say(f"{target.name}: starting; its log is {target.log}")
                cleanup = everything.enter_context(ExitStack())
                cleanup.callback(_collect, target, output, progress_log, result)
                active.append((target, cleanup.enter_context(target.run(timeouts)), cleanup))
            for target, watcher, cleanup in list(active):
                for message in watcher.poll():
                    progress_log.say(f"{target.name}: {message}")
                forecast.update(target.name, watcher.progress, time.monotonic())
                if watcher.outcome:
                    result.outcomes.append((target, watcher.outcome))
                    active.remove((target, watcher, cleanup))
                    forecast.finish(target.name, time.monotonic())
                    cleanup.close()
            time.sleep(_POLL_S)
    return result


def _collect(target: Target, output: Path, progress_log: ProgressLog, result: Result) -> None:
    try:
        collected = target.collect(output)
    except InputError as error:
        # One damaged card must not stop the others.
        result.unread.append(f"{target.name}: nothing was collected. {error}")
        return
    result.runs += collected.runs
    for line in (*collected.warnings, collected.summary()):
        progress_log.say(f"{target.name}: {line}")
