"""What `--budget` does for the commands that plan or measure."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _cards
from ctbench.hostutil import durations

if TYPE_CHECKING:
    from ctbench.formats.plan import Plan
    from ctbench.targets.budget_plan import BudgetPlan, TargetTraits
    from ctbench.targets.rounds import Rounds
    from ctbench.targets.session import Result

REPORT = "report.html"

option = click.option(
    "--budget",
    "budget_file",
    metavar="FILE",
    type=_cards.FILE,
    help="Measure what this budget needs. What your plan sets stays.",
)
minutes_option = click.option(
    "--minutes",
    type=click.IntRange(1),
    default=45,
    show_default=True,
    help="With --budget, the time limit. Two rounds are run in any case.",
)


def planned(
    budget_file: Path | None,
    plan: "Plan",
    source: str | None,
    *,
    is_adaptive: bool = False,
    harmless: bool = False,
) -> "tuple[Plan, BudgetPlan | None]":
    """The plan to use, and with a budget how it was chosen. `source` is the user's --plan."""
    if not budget_file:
        return plan, None
    from ctbench.analysis.budget.budget_file import read_budget
    from ctbench.analysis.ranking import sequential
    from ctbench.targets import budget_plan

    chosen = budget_plan.for_budget(
        read_budget(budget_file, may_only_prefer=True),
        plan,
        is_users=bool(source),
        boots=sequential.MOST_BOOTS if is_adaptive else 0,
        harmless=harmless,
    )
    return chosen.plan, chosen


def planned_or_own(
    budget_file: Path | None, plan: "Plan | None", source: str | None, *, is_adaptive: bool = False
) -> "tuple[Plan | None, BudgetPlan | None]":
    """With no plan and no budget, a card keeps its own plan."""
    from ctbench.formats import planning
    from ctbench.formats.plan import PRESET

    if not budget_file:
        return plan, None
    plan = plan or planning.load(PRESET.default)
    return planned(budget_file, plan, source, is_adaptive=is_adaptive)


def lines(chosen: "BudgetPlan", target: "TargetTraits") -> list[str]:
    """What was chosen and why, and what will stay open on this target."""
    from ctbench.formats import cuts, planning
    from ctbench.formats.suites import update
    from ctbench.hostutil.text import counted, joined, printable
    from ctbench.targets.budget_plan import WINDOWS

    plan = chosen.plan
    details = {name: f"windows of {plan[seconds]} s" for name, seconds in WINDOWS.items()}
    changes = joined([update.TITLES[change] for change in update.changes(plan)])
    details[update.NAME] = f"{changes}, {joined(plan[update.KINDS])}"
    if cuts.total(plan):
        details[update.NAME] += f", then {counted(cuts.total(plan), 'power cut')}"
    said = [f"For {printable(chosen.budget.path)}, ctbench runs these suites:"]
    for suite in plan[planning.SUITES]:
        keys = [key for key, needed in chosen.needs.items() if suite in needed.suites]
        detail = f" ({details[suite]})" if suite in details else ""
        said.append("  " + printable(f"{suite}{detail}, for {joined(keys, 8) or 'the plan'}"))
    if unanswered := chosen.unanswered(target):
        said += ["This will stay open:", *(f"  {printable(line)}" for line in unanswered)]
    if doubts := chosen.doubts():
        said += ["This may stay open:", *(f"  {printable(line)}" for line in doubts)]
    return said


def describe_card(chosen: "BudgetPlan", card: Path) -> None:
    """For a card that a board will run by itself."""
    from ctbench.formats import planning
    from ctbench.targets.budget_plan import TargetTraits

    target = TargetTraits(has_several_engines=_cuts_fail_on(chosen, [card]))
    time = durations.rough(planning.estimate(chosen.plan).seconds)
    for line in lines(chosen, target):
        _cards.say(line)
    _cards.say(f"{chosen.plan.boots} boots take {time} for each engine, plus any cooling.")


def suggest_choose(chosen: "BudgetPlan", card: Path) -> None:
    _cards.say(
        f"When the board is done: ctbench collect {shlex.quote(str(card))} -o results && "
        f"ctbench choose results --budget {shlex.quote(str(chosen.budget.path))}"
    )


def measuring(chosen: "BudgetPlan | None", minutes: int) -> Callable[["Rounds"], None]:
    """How guests are run: through their plans, or until the budget's answer is settled."""
    from ctbench.targets.rounds import Rounds

    return partial(_until_settled, chosen, minutes) if chosen else Rounds.run_plans


def _until_settled(chosen: "BudgetPlan", minutes: int, rounds: "Rounds") -> None:
    from ctbench.hostutil.text import counted
    from ctbench.output.answer.decision import decide
    from ctbench.targets.adaptive import AdaptiveRounds
    from ctbench.targets.budget_plan import TargetTraits

    adaptive = AdaptiveRounds(
        rounds, chosen.budget, lambda *given: decide(*given).choice, 60 * minutes
    )
    disks = [guest.disk for guest in rounds.guests.values()]
    target = TargetTraits(rounds.cpu, has_several_engines=_cuts_fail_on(chosen, disks))
    seconds = rounds.forecast.seconds_left(0)
    time = durations.rough(seconds)
    rounds.session.progress_log.expect(seconds)
    rounds.session.progress_log.print(
        *lines(chosen, target),
        f"Up to the end of round {adaptive.usual_boots} this takes {time}, "
        f"with {counted(rounds.jobs, 'guest')} at a time.",
        f"It ends once the answer is settled, or after {counted(chosen.plan.boots, 'round')}, "
        f"or after {minutes} min.",
    )
    adaptive.run()
    if rounds.session.result.is_out_of_time:
        rounds.session.progress_log.print(
            "The time is up before the answer is settled. The same command goes on from here."
        )


def end(chosen: "BudgetPlan", result: "Result", output: Path, remedy: str) -> None:
    """Answers from what was measured. The status is 1 if a guest failed, or nothing fits."""
    try:
        fits = bool(result.runs) and answer(chosen, result.runs, output)
    finally:
        _cards.exit_if(result.troubles(remedy))
    if not fits:
        raise SystemExit(1)


def answer(chosen: "BudgetPlan", runs: Sequence[Path], output: Path) -> bool:
    """Prints `choose`'s answer for these runs, and writes the report. Says whether any fits."""
    from ctbench.cli import _answer

    found = _answer.answer_for(runs, chosen.budget.path)
    click.echo()
    _answer.print_answer(found)
    _answer.write_report(found, output / REPORT)
    return bool(found.choice.fit)


def _cuts_fail_on(chosen: "BudgetPlan", cards: Sequence[Path]) -> bool:
    from ctbench.cards import roots
    from ctbench.formats import cuts

    images = [card for card in cards if not card.is_dir()] if cuts.total(chosen.plan) else []
    return any(len(roots.of_engines(image)) > 1 for image in images)
