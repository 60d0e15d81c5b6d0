"""The rows of one root, which are its engine and that engine's variants, and whose turn it is."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from ctbench.agent import engines, paths
from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.instruments import machine
from ctbench.agent.instruments.gauges import Gauges
from ctbench.agent.lifecycle import schedule
from ctbench.agent.lifecycle.archive import Archive, PastRun, write_durably
from ctbench.agent.services.payload import Payload, variant_digests
from ctbench.agent.site import Site
from ctbench.agent.variants.trial import VariantTrial
from ctbench.agent.windows.sampler import Sampler
from ctbench.formats import cuts, results, settings
from ctbench.formats.plan import Plan
from ctbench.formats.progress import Progress
from ctbench.formats.variants import Variant, planned

# It only spares a boot from reading every row's results, which would count as its start-up time.
_NEXT = paths.STATE / "next-row.txt"
_PHASES = ("setup", "measure", "cut")


class PlannedRow:
    """It is measured `boots` times."""

    def __init__(
        self, variant: Variant, plan: Plan, folder: Path, boots: int, commands: Commands, site: Site
    ) -> None:
        self.variant, self._boots, self._site = variant, boots, site
        self.plan = planned.plan_of(plan, variant)
        self.engine = engines.load(variant.engine)(commands, variant.hardened)
        site.confine(self.engine)
        digest = variant_digests(plan, [variant])[variant.key]
        self.trial = VariantTrial(variant, digest, self.engine)
        below = Path(results.RESULTS_FOLDER, variant.row)
        self.archive = Archive(paths.STATE / below, folder / below)

    @cached_property
    def payload(self) -> Payload:
        return Payload(self.engine, self.engine.commands, self.plan)

    @cached_property
    def identity(self) -> results.Identity:
        return identify(self.plan, self.payload.digest) | {"board": self._site.board()}

    def history(self) -> list[PastRun]:
        """An edited variant starts anew."""
        digest = self.trial.digest if self.variant.name else None
        runs = self.archive.history()
        return [run for run in runs if run.header.get("variant", {}).get("digest") == digest]

    def judged_cuts(self) -> list[cuts.Cut]:
        own = (run for run in self.history() if run.header["identity"] == self.identity)
        return [run.cut for run in own if run.cut]

    def next_step(self) -> schedule.NextStep:
        plan, stored = self.plan, self.payload.is_stored
        limits = (self._boots, plan[settings.RETRIES])
        asked = partial(schedule.next_step, self.history(), self.identity, stored, *limits)
        wanted = cuts.wanted(plan, self.judged_cuts()) if cuts.total(plan) else 0
        if (step := asked(wanted)).action != "cut":
            return step
        from ctbench.agent.updates import choice  # Only now, since the agent's memory is measured.

        return asked(0) if choice.why_no_cuts(plan, self.engine.spec) else step

    def next_run(self) -> str:
        """A name for it, by which the boots that prepare it know their own notes."""
        return repr((self.variant.row, self.archive.next_counter(), self.identity))

    def bench(self, say: Callable[[str], None], cpu: results.Cpu = "real") -> Bench:
        instruments = (self.engine.commands, Gauges(), Sampler(), None)
        return Bench(self.plan, self.engine, *instruments, cpu, say, variant=self.variant)

    def failed_self_test(self) -> bool:
        own = [run for run in self.history() if run.header["identity"] == self.identity]
        return any(run.header["role"] == "setup" and run.status == "failed" for run in own[-1:])


def identify(plan: Plan, payload: str) -> results.Identity:
    return results.Identity(
        payload=payload, plan=plan.digest(), kernel=machine.kernel(), board=machine.serial_number()
    )


def noted(rows: Sequence[PlannedRow]) -> PlannedRow:
    """The one that the last boot named as the next."""
    name = _NEXT.read_text(errors="replace") if _NEXT.exists() else ""
    return next((row for row in rows if row.variant.key == name), rows[0])


def note(row: PlannedRow) -> None:
    with suppress(OSError):
        write_durably(_NEXT, row.variant.key.encode())


def due(steps: dict[PlannedRow, schedule.NextStep]) -> PlannedRow | None:
    """All are set up, then measured in turn, so that drift falls on them alike.

    One row's power cuts come together, since each boot judges the cut that ended the one before.
    """
    places = {
        row: (_PHASES.index(ahead["phase"]), ahead["done"] if ahead["phase"] == "measure" else 0)
        for row, step in steps.items()
        if (ahead := step.progress)
    }
    return min(places, key=places.__getitem__, default=None)


def progress_among(rows: Sequence[PlannedRow], row: PlannedRow, own: Progress) -> Progress:
    """Counted over all the rows, which take their turns in order."""
    if len(rows) == 1:
        return own
    place, done, total = rows.index(row), own["done"], own["total"]
    done = place * total + done if own["phase"] == "cut" else done * len(rows) + place
    stage = f"{row.variant.row}, {own['stage']}"
    return Progress(stage=stage, phase=own["phase"], done=done, total=total * len(rows))
