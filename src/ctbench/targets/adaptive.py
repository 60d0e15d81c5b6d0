"""Spends boots where they decide: rounds go on until the budget's answer is settled."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ctbench.analysis.budget import measurements
from ctbench.analysis.budget.budget_file import Budget
from ctbench.analysis.load.sources import load
from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.ranking import sequential
from ctbench.analysis.ranking.choice import Choice
from ctbench.targets.rounds import Rounds

USUAL_BOOTS = 3  # What estimates count on.

Judge = Callable[[Evidence, Budget], Choice]


class AdaptiveRounds:
    def __init__(self, rounds: Rounds, budget: Budget, judge: Judge, seconds: float) -> None:
        """No round begins that would end after `seconds`, but for those that any verdict needs."""
        self._rounds, self._budget, self._judge = rounds, budget, judge
        self._deadline = time.monotonic() + seconds
        self._most = min(plan.boots for plan in rounds.plans.values())
        self._told: set[str] = set()
        self.usual_boots = min(USUAL_BOOTS, self._most)
        rounds.resume()
        rounds.expect(dict.fromkeys(rounds.boots, self.usual_boots), cut=rounds.boots)

    def run(self) -> None:
        """Power cuts cost a boot each, so they wait until boots have ruled out whom they can."""
        rounds, budget = self._rounds, self._budget
        rounds.boot(1, rounds.boots)
        by_boots = [limit for limit in budget.limits if not measurements.is_about_cuts(limit)]
        if choice := self._settle(replace(budget, limits=by_boots)):
            rounds.cut(row for row in sequential.candidates(choice) if row in rounds.boots)
            if len(by_boots) < len(budget.limits):
                self._settle(budget)

    def _settle(self, budget: Budget) -> Choice | None:
        """Returns the last look; None if there is no engine to choose."""
        rounds = self._rounds
        while any(rounds.boots.values()):
            evidence = load([run.folder for run in rounds.runs])
            if all(map(evidence.is_baseline, evidence.engines)):
                break
            choice = sequential.look(partial(self._judge, evidence, budget))
            self._tell_who_is_out(choice)
            # More boots would not undo a failure.
            failed = {run.engine for run in evidence.measuring_runs() if run.status == "failed"}
            boots = {r: n for r, n in rounds.boots.items() if r not in failed | rounds.given_up}
            wanted = sequential.next_boots(choice, boots, self._most)
            likely = {row: max(count, self.usual_boots) for row, count in wanted.items()}
            rounds.expect(likely, cut=sequential.candidates(choice))
            if not wanted or not self._boot_in_time(wanted):
                return choice
        return None

    def _boot_in_time(self, wanted: dict[str, int]) -> bool:
        rounds = self._rounds
        for number in range(1, max(wanted.values()) + 1):
            due = [row for row in wanted if rounds.boots[row] < number <= wanted[row]]
            is_late = time.monotonic() + rounds.round_seconds(due) > self._deadline
            if due and is_late and number > sequential.FEWEST_BOOTS:
                rounds.session.result.is_out_of_time = True
                return False
            rounds.boot(number, due)
        return True

    def _tell_who_is_out(self, choice: Choice) -> None:
        for engine in choice.having("ruled out"):
            if engine not in self._told:
                self._told.add(engine)
                why = choice.engines[engine].reasons[0]
                self._rounds.session.progress_log.say(
                    f"{engine} is ruled out. {why[:1].upper()}{why[1:]}"
                )
