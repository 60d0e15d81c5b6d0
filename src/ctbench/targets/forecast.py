"""How long the targets still need. It starts from the plan, and learns from each finished boot."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import get_args

from ctbench.formats import cuts, planning
from ctbench.formats.engines import engine_specs
from ctbench.formats.plan import Plan
from ctbench.formats.progress import Progress
from ctbench.formats.results import Role
from ctbench.hostutil import capacity

_PHASES: tuple[Role, ...] = get_args(Role)
# Guesses for a counted guest, from benchmarks/demo_cost.py: a set-up boot, any other boot's start,
# and the share of a board's time that is not skipped.
_COUNTED_SETUP_S, _COUNTED_BOOT_S, _COUNTED_SHARE = 35, 40, 0.13
_RESTING_SHARE = 0.005  # The same share, of a soak's hours.
_WITH_A_DAEMON = 2  # So many times as long, since a daemon is never quite idle.
# The plan's guess weighs as much as so many seconds that were seen, so one odd boot moves little.
_GUESS_WEIGHT_S = 300


@dataclass
class _Position:
    totals: dict[Role, int]  # The boots of each phase.
    guesses: dict[Role, float]
    phase: Role = "setup"
    done: int = 0
    since: float | None = None  # When this boot began.
    reports: bool = False
    lengths: dict[Role, list[float]] = field(default_factory=dict)
    round_ends_at: int | None = None  # Its measuring boots after the round that is under way.
    has_ended: bool = False

    def ahead(self) -> list[Role]:
        """The phase of each boot that is left, with the present one first."""
        phases = () if self.has_ended else _PHASES[_PHASES.index(self.phase) :]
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
        self._jobs = jobs
        self._seen_s = self._guessed_s = float(_GUESS_WEIGHT_S)
        if counted:
            self._seen_s *= max(1, min(jobs, len(engines)) / capacity.cores())
        self._rounds = plan.boots if rounds is None else rounds
        self._targets = {
            name: _Position(
                {"setup": count, "measure": count * self._rounds, "cut": cuts.total(plan)},
                _counted_guesses(plan, name) if counted else planning.boot_seconds(plan),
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
        phase, done, total = progress["phase"], progress["done"], progress["total"]
        target.reports = True
        if phase == "measure" and target.round_ends_at is not None:
            # The agent knows only of this round, and of the rows that take part in it.
            done += target.round_ends_at - total
        else:
            target.totals[phase] = total
        if phase == "setup" and target.round_ends_at is None:
            # Only now is it known how many engines an image holds.
            target.totals["measure"] = max(target.totals["measure"], self._rounds * total)
        if (phase, done) != (target.phase, target.done):
            before, left = target.phase, len(target.ahead())
            target.phase, target.done = phase, done
            if len(target.ahead()) == left - 1:  # Or it has resumed, or checks its store.
                self._learn(target, before, now - target.since)
            target.since = now

    def finish(self, name: str, now: float) -> None:
        target = self._targets[name]
        if target.since is not None and target.reports and len(target.ahead()) == 1:
            self._learn(target, target.phase, now - target.since)
        target.has_ended = True

    def expect(self, name: str, boots: int, power_cuts: int) -> None:
        """In place of the plan's."""
        self._targets[name].totals |= {"measure": boots, "cut": power_cuts}

    def resume(self, name: str, boots: int) -> None:
        if boots:
            self._targets[name].phase, self._targets[name].done = "measure", boots

    def begin_round(self, name: str, boots_after: int) -> None:
        target = self._targets[name]
        target.round_ends_at = boots_after
        target.totals["measure"] = max(target.totals["measure"], boots_after)

    def end_round(self, name: str, now: float) -> None:
        target = self._targets[name]
        if target.since is not None and target.reports:
            self._learn(target, target.phase, now - target.since)
            target.done += 1
        target.since, target.reports = None, False

    def boots_done(self, name: str) -> tuple[int, int]:
        """Those of every phase, and their total."""
        target = self._targets[name]
        total = sum(target.totals.values())
        return total - len(target.ahead()), total

    def longest_first(self, names: Iterable[str]) -> list[str]:
        """The order that keeps all cores busy for longest."""
        return sorted(names, key=lambda name: -self._length(self._targets[name], "measure"))

    def round_seconds(self, boots: Mapping[str, int]) -> float:
        each = (n * self._length(self._targets[name], "measure") for name, n in boots.items())
        return self._side_by_side(each)

    def seconds_left(self, now: float) -> float:
        return self._side_by_side(self._left(target, now) for target in self._targets.values())

    def _side_by_side(self, lengths: Iterable[float]) -> float:
        lanes = [0.0] * self._jobs
        for seconds in sorted(lengths, reverse=True):
            lanes[lanes.index(min(lanes))] += seconds
        return max(lanes)

    def _learn(self, target: _Position, phase: Role, seconds: float) -> None:
        target.lengths.setdefault(phase, []).append(seconds)
        self._seen_s += seconds
        self._guessed_s += target.guesses[phase]

    def _length(self, target: _Position, phase: Role) -> float:
        """Engines differ, so a target's own boots tell best."""
        pace = self._seen_s / self._guessed_s
        return fmean(target.lengths.get(phase) or [pace * target.guesses[phase]])

    def _left(self, target: _Position, now: float) -> float:
        boots = [self._length(target, phase) for phase in target.ahead()]
        spent = 0 if target.since is None else now - target.since
        if target.reports and boots:  # A boot that is late does not shorten the others.
            spent = min(spent, boots[0])
        return max(0, sum(boots) - spent)


def _counted_guesses(plan: Plan, name: str) -> dict[Role, float]:
    guesses, spec = planning.boot_seconds(plan), engine_specs().get(name)
    resting = planning.resting_seconds(plan)
    unskipped = _COUNTED_SHARE * (guesses["measure"] - resting) + _RESTING_SHARE * resting
    guesses["measure"] = _COUNTED_BOOT_S + unskipped
    guesses["setup"] = _COUNTED_SETUP_S
    weight = _WITH_A_DAEMON if spec and spec.units else 1
    return {phase: weight * seconds for phase, seconds in guesses.items()}
