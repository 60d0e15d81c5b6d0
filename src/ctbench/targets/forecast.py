"""How long the targets still need. It starts from the plan, and learns from each finished boot."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import get_args

from ctbench.formats import cuts, planning
from ctbench.formats.plan import Plan
from ctbench.formats.progress import Progress
from ctbench.formats.results import Role

_PHASES: tuple[Role, ...] = get_args(Role)
# Guesses for a counted guest: its start, and the share of a boot's time that is not skipped.
_COUNTED_BOOT_S, _COUNTED_SHARE = 50, 0.3
# The plan's guess weighs as much as so many seconds that were seen, so one odd boot moves little.
_GUESS_WEIGHT_S = 300


@dataclass
class _Position:
    totals: dict[Role, int]  # The boots of each phase.
    phase: Role = "setup"
    done: int = 0
    since: float | None = None  # When this boot began.
    reports: bool = False
    lengths: dict[Role, list[float]] = field(default_factory=dict)

    def ahead(self) -> list[Role]:
        """The phase of each boot that is left, with the present one first."""
        phases = _PHASES[_PHASES.index(self.phase) :]
        return [phase for phase in phases for _ in range(self.totals[phase])][self.done :]


class Forecast:
    def __init__(
        self,
        plan: Plan,
        engines: Mapping[str, int],
        jobs: int,
        counted: bool = False,
        rounds: int | None = None,
    ) -> None:
        """`engines` says how many each target takes in turn. `rounds` replaces the plan's boots."""
        self._jobs, self._guesses = jobs, planning.boot_seconds(plan)
        self._seen_s = self._guessed_s = float(_GUESS_WEIGHT_S)
        if counted:
            self._guesses["measure"] = _COUNTED_BOOT_S + _COUNTED_SHARE * self._guesses["measure"]
            self._seen_s *= max(1, min(jobs, len(engines)) / (os.cpu_count() or 1))
        self._rounds = plan.boots if rounds is None else rounds
        self._targets = {
            name: _Position(
                {"setup": count, "measure": count * self._rounds, "cut": cuts.total(plan)}
            )
            for name, count in engines.items()
        }

    def update(self, name: str, progress: Progress | None, now: float) -> None:
        """Call it often, from the target's start on."""
        target = self._targets[name]
        if target.since is None:
            target.since = now
        if not progress:
            return
        phase, done = progress["phase"], progress["done"]
        target.reports, target.totals[phase] = True, progress["total"]
        if phase == "setup":  # Only now is it known how many engines an image holds.
            target.totals["measure"] = max(
                target.totals["measure"], self._rounds * progress["total"]
            )
        if (phase, done) != (target.phase, target.done):
            before, left = target.phase, len(target.ahead())
            target.phase, target.done = phase, done
            if len(target.ahead()) == left - 1:  # Or it has resumed, or checks its store.
                self._learn(target, before, now - target.since)
            target.since = now

    def finish(self, name: str, now: float) -> None:
        target = self._targets.pop(name)
        if target.since is not None and target.reports and len(target.ahead()) == 1:
            self._learn(target, target.phase, now - target.since)

    def seconds_left(self, now: float) -> float:
        lanes = [0.0] * self._jobs
        for target in self._targets.values():
            lanes[lanes.index(min(lanes))] += self._left(target, now)
        return max(lanes)

    def _learn(self, target: _Position, phase: Role, seconds: float) -> None:
        target.lengths.setdefault(phase, []).append(seconds)
        self._seen_s += seconds
        self._guessed_s += self._guesses[phase]

    def _left(self, target: _Position, now: float) -> float:
        pace = self._seen_s / self._guessed_s
        # Engines differ, so a target's own boots tell best.
        length = {
            one: fmean(target.lengths.get(one) or [pace * self._guesses[one]]) for one in _PHASES
        }
        boots = [length[phase] for phase in target.ahead()]
        spent = 0 if target.since is None else now - target.since
        if target.reports and boots:  # A boot that is late does not shorten the others.
            spent = min(spent, boots[0])
        return max(0, sum(boots) - spent)
