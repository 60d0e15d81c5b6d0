"""The command that a reader of the answer would run next."""

import shlex
from typing import NamedTuple

from ctbench.analysis.model.engines import can_be_shipped, spec_of
from ctbench.analysis.model.runs import Run
from ctbench.analysis.ranking import alternatives
from ctbench.analysis.ranking.choice import Choice
from ctbench.formats.apps import applications
from ctbench.formats.measuring import wear
from ctbench.hostutil.text import joined, printable

_ON_A_BOARD = "ctbench flash IMAGE DEVICE"
_OVER_SSH = "ctbench ssh HOST -o DIR"


class NextCommand(NamedTuple):
    purpose: str  # The start of a sentence that the command ends.
    command: str  # What the results do not tell is a word in capitals.

    def __str__(self) -> str:
        return f"{self.purpose}: {self.command}"


def next_step(choice: Choice) -> NextCommand | None:
    runs = choice.findings.evidence.measuring_runs()
    if not choice.budget:
        return NextCommand("To choose for your device, run", "ctbench choose PATH --budget FILE")
    if winner := next(filter(can_be_shipped, choice.best), None):
        purpose = f"To write a Yocto layer for {winner}, run this in your project's folder"
        return NextCommand(purpose, _ship(choice, winner))
    if not runs:  # A samples table does not say what measured it.
        return None
    options = f"{_application(runs[-1])} --budget {_word(choice.budget.path)}"
    needs = {cause.needs for engine in choice.rivals for cause in choice.engines[engine].causes}
    if "a board" in needs:
        return NextCommand("To measure on a board, run", _ON_A_BOARD + options)
    reasons = (cause.why for engine in choice.rivals for cause in choice.engines[engine].causes)
    if any(wear.NOTHING_WRITTEN in why for why in reasons):  # The same command would end the same.
        purpose = "To measure wear, give your application a load in a plan, and run"
        budget = _word(choice.budget.path)
        return NextCommand(purpose, f"{_target(runs[-1])} --plan PLAN --budget {budget}")
    if "measuring" in needs:
        return NextCommand("To measure what is missing, run", _target(runs[-1]) + options)
    if not choice.fit and (engines := alternatives.worth_tuning(choice)):
        # A card cannot choose its next settings, so a board is tuned over SSH.
        target = _target(runs[-1]).replace(_ON_A_BOARD, _OVER_SSH)
        purpose = f"To try other settings of {joined(engines)}, run"
        return NextCommand(purpose, f"{target}{options} --tune")
    return None


def _ship(choice: Choice, engine: str) -> str:
    """A variant's settings are in the plan. Any other engine needs only the compose file."""
    runs, spec = choice.findings.evidence.measuring_runs(engine), spec_of(engine)
    row = engine.partition(" ")[0]  # Without the label of one of several configurations.
    compose = runs[-1].plan.get(applications.COMPOSE.key) if runs else None
    stack = f"--compose {_word(compose or 'FILE')}" if spec and spec.name == row else "PLAN"
    return f"ctbench ship {stack} --engine {_word(row)} -o DIR"


def _target(run: Run) -> str:
    if run.first and "visit" in run.first:
        return _OVER_SSH
    if run.reality.get("cpu") == "real":
        return _ON_A_BOARD
    is_demo = run.reality.get("system", "").startswith("Debian")
    return "ctbench demo" if is_demo else "ctbench qemu IMAGE... -o DIR"


def _application(run: Run) -> str:
    """The options that give the same application again."""
    if any(key.startswith(f"{applications.TABLE}.") for key in run.plan):
        return " --plan PLAN"
    compose = run.plan.get(applications.COMPOSE.key)
    return f" --compose {_word(compose)}" if compose else ""


def _word(value: object) -> str:
    return shlex.quote(printable(value))
