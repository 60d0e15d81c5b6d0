"""What `--tune` does for the commands that measure."""

import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ctbench.cli import _budget, _cards

if TYPE_CHECKING:
    from ctbench.analysis.ranking.choice import Choice
    from ctbench.formats.plan import Plan
    from ctbench.targets.budget_plan import BudgetPlan
    from ctbench.targets.session import Result

# It names the runs of a stage that has ended, until the last stage has too.
_FINISHED = "stage-finished.json"

option = click.option(
    "--tune", is_flag=True, help="Try the engines' known settings, and keep those that help."
)


def run(
    plan: "Plan",
    engines: Iterable[str],
    for_budget: "BudgetPlan | None",
    output: Path,
    measure: Callable[["Plan", Path], "Result"],
    remedy: str,
) -> None:
    """`measure` runs a plan into a folder. With no `engines`, the target's are tuned."""
    from ctbench.analysis.load.sources import load
    from ctbench.formats.errors import InputError
    from ctbench.hostutil.text import joined
    from ctbench.output.answer.decision import decide
    from ctbench.output.tuning import lines
    from ctbench.targets import tuning

    stages: dict[Path, list[Path]] = {}

    def stage(staged: "Plan", folder: Path) -> "Choice":
        _cards.say(f"Tuning: {tuning.STAGES[folder.name]}, into {folder}")
        runs = stages[folder] = _measured(staged, folder, measure, remedy)
        return decide(load(runs), for_budget.budget if for_budget else None).choice

    offered = tuning.catalogues(engines)
    found = tuning.tune(plan, offered, output, stage) if offered else []
    for folder in stages:
        (folder / _FINISHED).unlink()
    if not found:
        known = joined([*tuning.catalogues()])
        raise InputError("None of these engines has settings to try.", f"--tune is for {known}.")
    for tuned in found:
        click.echo("\n".join(["", *lines(tuned)]))
    folder, runs = stages.popitem()
    if for_budget and folder.name == tuning.CONFIRMATION:
        _budget.answer(for_budget, runs, folder)
    else:
        _cards.suggest_report(folder)
    _cards.exit_if([f"{one.default.row} failed: {one.failure}" for one in found if one.failure])


def _measured(
    plan: "Plan", folder: Path, measure: Callable[["Plan", Path], "Result"], remedy: str
) -> list[Path]:
    """A setting that fails is a finding, so only a breakdown ends the tuning."""
    note, digest = folder / _FINISHED, hashlib.sha256(plan.text.encode()).hexdigest()
    try:
        runs = [folder / name for name in json.loads(note.read_bytes())[digest]]
        if all(map(Path.is_dir, runs)):
            _cards.say(f"An interrupted command finished this stage. To repeat it, delete {note}.")
            return runs
    except (OSError, ValueError, KeyError, TypeError):
        pass
    result = measure(plan, folder)
    if not result.complete:
        _cards.exit_if(result.troubles(remedy))
    note.write_text(json.dumps({digest: [str(run.relative_to(folder)) for run in result.runs]}))
    return result.runs
