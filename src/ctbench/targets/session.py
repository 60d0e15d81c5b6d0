"""Runs several targets, to the end of their plans or for some boots, and collects their results."""

import time
from collections.abc import Iterable, Mapping, Sequence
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
    """Each mapping is by the target's name."""

    outcomes: dict[str, tuple[Target, Ending]] = field(default_factory=dict)
    collected: dict[str, list[Path]] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)
    is_out_of_time: bool = False

    @property
    def runs(self) -> list[Path]:
        return [run for runs in self.collected.values() for run in runs]

    def add(self, target: Target, ending: Ending) -> None:
        """A later round may leave out the row that failed, and its good end hides nothing."""
        if ending.status != "done" or target.name not in self.outcomes:
            self.outcomes[target.name] = target, ending

    @property
    def complete(self) -> bool:
        """Whether every plan ended, well or not, and every card was collected."""
        endings = (ending for _, ending in self.outcomes.values())
        return not self.unread and all(ending.status != "broken" for ending in endings)

    def troubles(self, remedy: str) -> list[str]:
        """A message for each target that did not end well; `remedy` is for a breakdown."""
        messages = []
        for target, outcome in self.outcomes.values():
            if outcome.status == "broken":
                messages.append(
                    f"{target.name}: {outcome.cause}.\n{remedy}\n{logs.tail(target.log)}"
                )
            elif outcome.status == "failed":
                messages.append(
                    f"{target.name}: the agent recorded a failure. {outcome.cause}".rstrip() + "\n"
                    f"See the logs in the failed run's folder, and {target.log}."
                )
        return [*messages, *self.unread.values()]


class Session:
    def __init__(
        self,
        targets: Sequence[Target],
        plan: Plan,
        jobs: int,
        output: Path,
        progress_log: ProgressLog,
        counted: bool = False,
        forecast: Forecast | None = None,
    ) -> None:
        """Where the targets' plans differ, `plan` is the longest."""
        self.targets: Mapping[str, Target] = {target.name: target for target in targets}
        self.progress_log, self.result = progress_log, Result()
        self.forecast = forecast or Forecast(plan, dict.fromkeys(self.targets, 1), jobs, counted)
        self._jobs, self._output = jobs, output
        # The agent may be silent for a whole measurement, which is at most a whole boot.
        silence = planning.estimate(plan).seconds / plan.boots * (_BUSY_SECOND_S if counted else 1)
        self._timeouts = Timeouts(next_line=Timeouts.next_line + silence)

    def run(self, names: Iterable[str] | None = None, is_a_round: bool = False) -> Result:
        """Takes these targets, or all, to the end of the plans that they have, in this order.

        Each is collected, even after Ctrl-C. In a round only trouble gets a line of its own.
        """
        waiting = list(self.targets if names is None else names)
        active: dict[str, tuple[Watcher, ExitStack]] = {}
        stages: dict[str, str] = {}
        for name in waiting:
            self.show(name, "waiting")
        with ExitStack() as everything:
            while waiting or active:
                self.progress_log.expect(self.forecast.seconds_left(time.monotonic()))
                if waiting and len(active) < self._jobs:
                    target = self.targets[waiting.pop(0)]
                    self.show(target.name, "starting")
                    if not is_a_round:
                        self.progress_log.note(f"{target.name}: starting; its log is {target.log}")
                    cleanup = everything.enter_context(ExitStack())
                    cleanup.callback(self.collect, target.name, is_quiet=is_a_round)
                    watcher = cleanup.enter_context(target.run(self._timeouts))
                    active[target.name] = watcher, cleanup
                for name, (watcher, cleanup) in list(active.items()):
                    outcome = self._follow(name, watcher)
                    stage = logs.plain(watcher.progress["stage"]) if watcher.progress else ""
                    if not is_a_round and stage != stages.get(name, ""):
                        stages[name] = stage
                        self.progress_log.note(f"{name}: {stage or 'ending'}")
                    if outcome:
                        self.result.add(self.targets[name], outcome)
                        del active[name]
                        ending = self.forecast.end_round if is_a_round else self.forecast.finish
                        ending(name, time.monotonic())
                        self.show(name, outcome.status)
                        cleanup.close()
                time.sleep(_POLL_S)
        return self.result

    def show(self, name: str, words: str) -> None:
        self.progress_log.bar(name, words, *self.forecast.boots_done(name))

    def collect(self, name: str, is_quiet: bool = False) -> None:
        try:
            collected = self.targets[name].collect(self._output)
        except InputError as error:
            # One damaged card must not stop the others.
            self.result.unread[name] = f"{name}: nothing was collected. {error}"
            return
        self.result.collected[name] = collected.runs
        for line in collected.warnings:
            self.progress_log.say(f"{name}: {line}")
        if not is_quiet:
            self.progress_log.note(f"{name}: {collected.summary()}")

    def _follow(self, name: str, watcher: Watcher) -> Ending | None:
        said, outcome = watcher.poll(), watcher.outcome
        while watcher.alerts:
            self.progress_log.say(f"{name}: {watcher.alerts.pop(0)}")
        self.forecast.update(name, watcher.progress, time.monotonic())
        if said:
            self.show(name, said[-1])
        return outcome
