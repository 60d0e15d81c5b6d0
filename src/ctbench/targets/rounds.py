"""Boots guests in rounds: the host raises each card's count of boots by one at a time.

A row is an engine or one of its variants, under the name that its results are filed by.
"""

import os
import random
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ctbench.analysis.model import host_rounds
from ctbench.analysis.model.runs import Run, load_run
from ctbench.formats import cuts, planning, settings
from ctbench.formats.engines import engine_names
from ctbench.formats.plan import Plan, Setting
from ctbench.formats.results import Cpu, RoundPosition
from ctbench.formats.variants import planned
from ctbench.hostutil.progress import ProgressLog
from ctbench.targets import plan_edits
from ctbench.targets.forecast import Forecast
from ctbench.targets.qemu.guest import Guest
from ctbench.targets.session import Session

_Values = dict[Setting[Any], object]


class Rounds:
    """All its state is on the cards and in the results, so it goes on after any interruption."""

    def __init__(
        self,
        guests: Sequence[Guest],
        plans: Mapping[str, Plan],
        jobs: int,
        output: Path,
        progress_log: ProgressLog,
        cpu: Cpu,
    ) -> None:
        """`plans` are those that the cards hold, by the guests' names."""
        self.guests = {guest.name: guest for guest in guests}
        self.plans, self.cpu, self.jobs = dict(plans), cpu, min(jobs, len(guests))
        self.given_up: set[str] = set()  # Rows that did not get a boot that they were asked for.
        # Only a card's agent can tell whether its runs are of the application that it has now.
        self._to_confirm: set[str] = set()
        self._runs: dict[str, list[Run]] = {name: [] for name in self.guests}
        longest = max(plans.values(), key=lambda plan: planning.estimate(plan).seconds)
        counts = {name: len(self.rows(name)) for name in self.guests}
        self.forecast = Forecast(longest, counts, jobs, cpu == "counted")
        self.session = Session(
            guests, longest, jobs, output, progress_log, cpu == "counted", self.forecast
        )
        self._seed = longest[settings.SEED] or int.from_bytes(os.urandom(4))

    @property
    def runs(self) -> list[Run]:
        """Those of the present plans, as of the last round."""
        return [run for runs in self._runs.values() for run in runs]

    @property
    def boots(self) -> dict[str, int]:
        """The measuring boots that each row has."""
        measured = [run.engine for run in self.runs if _is_measured(run)]
        return {row: measured.count(row) for name in self.guests for row in self.rows(name)}

    def rows(self, name: str) -> list[str]:
        """Before its first boot, only a guest's name tells what it holds."""
        named = planned.rows(self.plans[name], [name]) if name in engine_names() else []
        seen = [run.engine for run in self._runs[name]]
        return list(dict.fromkeys([*(one.row for one in named), *seen])) or [name]

    def run_plans(self) -> None:
        """Takes every guest to the end of its plan; in turns, unless the clock cannot drift."""
        if self.cpu == "counted" or len(self.guests) == 1:
            self.session.run(self.forecast.longest_first(self.guests))
            return
        self.resume()
        for number in range(1, max(plan.boots for plan in self.plans.values()) + 1):
            due = [name for name, plan in self.plans.items() if number <= plan.boots]
            self.boot(number, [row for name in due for row in self.rows(name)])
        self.cut(self.boots)

    def resume(self) -> None:
        """Learns what the cards hold from an earlier command. Call it before `boot`."""
        for name, guest in self.guests.items():
            if guest.has_results():
                self.session.collect(name, is_quiet=True)
                self._read(name)
                self._to_confirm.update(self.rows(name))
                self.forecast.resume(name, self._total(name, {}))
        self._seed = next(
            (run.host_round["seed"] for run in self.runs if run.host_round), self._seed
        )

    def boot(self, number: int, rows: Iterable[str]) -> None:
        """One round, for those of these rows that have fewer measuring boots than `number`."""
        boots = self.boots
        due = [row for row in rows if boots[row] < number or row in self._to_confirm]
        due = [row for row in due if row not in self.given_up]
        self._to_confirm -= set(due)
        if not due:
            return
        names = self._guests_of(due)
        if self.cpu == "counted":
            names = self.forecast.longest_first(names)
        else:
            names = random.Random(f"{self._seed} {number}").sample(sorted(names), len(names))
        in_order = [row for name in names for row in self.rows(name) if row in due]
        self.session.progress_log.note(f"round {number}: {', '.join(in_order)}")
        for name in names:
            self.forecast.begin_round(name, self._total(name, dict.fromkeys(due, number)))
        known = {run.folder for run in self.runs}
        values: _Values = {settings.BOOTS: number, **dict.fromkeys(cuts.COUNTS, 0)}
        try:
            self._run(dict.fromkeys(names, values), due)
        finally:
            if self.cpu != "counted":
                self._record_order(names, number, known)
        self.given_up.update(row for row in due if self.boots.get(row, 0) < number)

    def cut(self, rows: Iterable[str]) -> None:
        """Makes the power cuts that the plans ask for, for these rows, and no further boot."""
        due, boots = [row for row in rows if row not in self.given_up], self.boots
        values: dict[str, _Values] = {
            name: {settings.BOOTS: min(boots[row] for row in self.rows(name) if row in due)}
            for name in self._guests_of(due)
            if cuts.total(self.plans[name])
        }
        if values:
            self.session.progress_log.note(f"power cuts: {', '.join(due)}")
            self._run(values, due)

    def expect(self, wanted: Mapping[str, int], cut: Collection[str]) -> None:
        """Tells the forecast how many boots rows are likely to get, and which get power cuts."""
        for name, plan in self.plans.items():
            count = cuts.total(plan) * sum(row in cut for row in self.rows(name))
            self.forecast.expect(name, self._total(name, wanted), count)

    def round_seconds(self, rows: Collection[str]) -> float:
        counts = {name: sum(row in rows for row in self.rows(name)) for name in self.guests}
        return self.forecast.round_seconds(counts)

    def _total(self, name: str, wanted: Mapping[str, int]) -> int:
        boots = self.boots
        return sum(max(boots[row], wanted.get(row, 0)) for row in self.rows(name))

    def _guests_of(self, rows: Collection[str]) -> list[str]:
        return [name for name in self.guests if any(row in rows for row in self.rows(name))]

    def _run(self, values: Mapping[str, _Values], rows: Collection[str]) -> None:
        """None of these values is in a plan's digest, so all the runs stay comparable."""
        try:
            for name, own in values.items():
                plan = self.plans[name]
                own = {**own, settings.POWER_OFF: True}
                only = [r for r in self.rows(name) if r in rows and planned.row_called(plan, r)]
                if only and planned.variants(plan):  # An older image knows neither key.
                    own[planned.ONLY] = only
                self.guests[name].set_plan(plan_edits.changed(plan, own).text)
            outcomes = self.session.run(values, is_a_round=True).outcomes
        finally:
            for name in values:
                self.guests[name].set_plan(self.plans[name].text)
                self._read(name)
        broken = (name for name in values if outcomes[name][1].status == "broken")
        self.given_up.update(row for name in broken for row in self.rows(name))

    def _read(self, name: str) -> None:
        """A kept card may also hold runs of an earlier plan, application or variant."""
        collected, digest = self.session.result.collected, self.plans[name].digest()
        every = sorted(map(load_run, collected.get(name, ())), key=lambda run: run.counter)
        of_plan = [
            run
            for run in every
            if run.identity.get("plan", digest) == digest
            if not run.first or planned.is_current(self.plans[name], run.first.get("variant"))
        ]
        latest = {run.engine: _subject(run) for run in of_plan if _subject(run)}
        self._runs[name] = [
            run for run in of_plan if _subject(run) in (None, latest.get(run.engine))
        ]
        collected[name] = [run.folder for run in self._runs[name]]

    def _record_order(self, names: list[str], number: int, known: set[Path]) -> None:
        for position, name in enumerate(names, start=1):
            place = RoundPosition(seed=self._seed, round=number, position=position)
            for run in self._runs[name]:
                if run.folder not in known and run.first and not run.place:
                    host_rounds.write(run.folder, place)


def _subject(run: Run) -> object:
    """What it measured, if it got as far as to say."""
    if not run.first or run.root_failed:
        return None
    return run.identity, run.first.get("variant")


def _is_measured(run: Run) -> bool:
    return bool(run.first) and not (run.is_setup or run.is_cut or run.status == "interrupted")
