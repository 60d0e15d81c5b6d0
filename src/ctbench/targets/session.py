"""Runs several targets to the end of their plans, and collects what they measured."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from ctbench.formats import planning
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan
from ctbench.hostutil.progress import ProgressLog
from ctbench.targets import Ending, Progress, Target, Timeouts
from ctbench.targets.forecast import Forecast
from ctbench.targets.qemu.guest import log_end

_POLL_S = 0.25
# Guesses for a counted guest: its boot, the share of a plan's time that is not skipped, and the
# most that a second of its work may take to emulate.
_COUNTED_BOOT_S, _COUNTED_SHARE, _BUSY_SECOND_S = 40, 0.3, 50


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
                messages.append(f"{target.name}: {outcome.cause}.\n{remedy}\n{log_end(target.log)}")
            elif outcome.status == "failed":
                messages.append(
                    f"{target.name}: the agent recorded a failure. {outcome.cause}".rstrip() + "\n"
                    f"See the logs in the failed run's folder, and {target.log}."
                )
        return messages + self.unread


def forecast(names: list[str], jobs: int, plan: Plan, counted: bool = False) -> Forecast:
    seconds = planning.estimate(plan).seconds
    if counted:
        seconds = plan.boots * _COUNTED_BOOT_S + _COUNTED_SHARE * seconds
    load = os.getloadavg()[0] if hasattr(os, "getloadavg") else 0
    slowness = max(1, (load + jobs) / (os.cpu_count() or 1))
    return Forecast(names, jobs, plan.boots, seconds, slowness)


def run(
    guests: Sequence[Target],
    plan: Plan,
    jobs: int,
    output: Path,
    progress_log: ProgressLog,
    counted: bool = False,
    estimate: Forecast | None = None,
) -> Result:
    """Boots up to `jobs` at a time. Each is collected, even after Ctrl-C."""
    # The agent may be silent for a whole measurement, which is at most a whole boot.
    silence = planning.estimate(plan).seconds / plan.boots * (_BUSY_SECOND_S if counted else 1)
    timeouts = Timeouts(next_line=Timeouts.next_line + silence)
    estimate = estimate or forecast([target.name for target in guests], jobs, plan, counted)
    waiting, result = list(guests), Result()
    active: list[tuple[Target, Progress, ExitStack]] = []
    with ExitStack() as everything:
        while waiting or active:
            progress_log.expect(estimate.seconds_left(time.monotonic()))
            if waiting and len(active) < jobs:
                target = waiting.pop(0)
                progress_log.say(f"{target.name}: starting; its log is {target.log}")
                ending = everything.enter_context(ExitStack())
                ending.callback(_collect, target, output, progress_log, result)
                active.append((target, ending.enter_context(target.run(timeouts)), ending))
                estimate.start(target.name, time.monotonic())
            for target, running, ending in list(active):
                for message in running.poll():
                    estimate.hear(target.name, message, time.monotonic())
                    progress_log.say(f"{target.name}: {message}")
                if running.outcome:
                    result.outcomes.append((target, running.outcome))
                    active.remove((target, running, ending))
                    estimate.finish(target.name)
                    ending.close()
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
