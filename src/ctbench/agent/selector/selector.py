"""One boot of the selector: hears how the last root did, then picks the next or ends the card."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from ctbench.agent import paths
from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import machine
from ctbench.agent.lifecycle import boot, rows, turn
from ctbench.agent.lifecycle.archive import Archive
from ctbench.agent.lifecycle.status import Status
from ctbench.agent.selector import safety_net
from ctbench.agent.selector.disk import Disk
from ctbench.agent.selector.ledger import Ledger, Slot
from ctbench.agent.services.payload import application_checksums, variant_digests
from ctbench.formats import results, settings
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan
from ctbench.formats.variants import Variant, planned

# What the init script is to do.
Action = Literal["switch", "reboot", "poweroff", "halt"]

_LEDGER = paths.STATE / "shootout.jsonl"
_SILENT = turn.lost("it crashed, hung or lost power")


class Selector:
    def __init__(self, commands: Commands, started_s: float) -> None:
        self._commands, self._started_s, self._disk = commands, started_s, Disk(commands)
        self._status = Status(paths.CARD, "all engines", use_led=True)
        self._rows: dict[str, Variant] = {}  # By their keys, which the ledger calls engines.

    def decide(self) -> Action:
        with self._disk.boot_partition(), self._disk.own_root_writable():
            try:
                plan = boot.read_plan(paths.CARD)
            except InputError as error:
                return self._end(False, str(error), power_off=True)
            key: tuple[object, ...] = (plan.digest(), plan[settings.HARDENED], plan[settings.SEED])
            key += (application_checksums(plan), machine.serial_number())
            ledger = Ledger(_LEDGER, (*key, *variant_digests(plan).items()))
            self._rows = {row.key: row for row in planned.rows(plan, self._disk.engines)}
            seed = ledger.seed(plan[settings.SEED] or int.from_bytes(os.urandom(4)))
            self._close_last_turn(ledger, plan)
            slot = ledger.next_slot([*self._rows], seed, plan.boots, plan[settings.RETRIES])
            if not slot:
                return self._finish(ledger, plan)
            ledger.begin(slot, machine.boot_id())
        return self._hand_over(slot, seed, plan, bool(ledger.failures_in_a_row(slot.engine)))

    def _close_last_turn(self, ledger: Ledger, plan: Plan) -> None:
        if not (attempt := ledger.unanswered()):
            return
        engine = attempt["engine"]
        row = planned.row_called(plan, engine)
        assert row  # The ledger's key covers the variants.
        try:
            with self._disk.root(row.engine) as root:
                outcome = turn.reported(root, attempt["attempt"]) or _SILENT
        except StepFailed as error:
            outcome = turn.lost(f"its root cannot be mounted: {error.detail}")
        ledger.close(outcome)
        if ledger.given_up([engine], plan[settings.RETRIES]):
            tries = len(ledger.failures_in_a_row(engine))
            self._record_failure(row, plan, f"skipped after {tries} tries: {outcome['message']}")

    def _record_failure(self, row: Variant, plan: Plan, detail: str) -> None:
        self._status.say(f"{row.key} is {detail}")
        title = row.row
        archive = Archive(
            *(top / results.RESULTS_FOLDER / title for top in (paths.STATE, paths.CARD))
        )
        identity, counter = rows.identify(plan, "unknown"), archive.next_counter()
        log = archive.begin(boot.header("setup", title, counter, identity, plan, self._commands))
        log.append(
            results.Problem(type="problem", failure={"kind": "failed-root", "detail": detail})
        )
        log.append(results.End(type="end", status="failed", end_s=round(time.monotonic(), 3)))

    def _hand_over(self, slot: Slot, seed: int, plan: Plan, failed_before: bool) -> Action:
        progress = slot.progress(plan.boots, len(self._rows))
        stage, engine = progress["stage"], self._rows[slot.engine].engine
        self._status.say(f"[{stage}] switching roots")
        try:
            if failed_before:
                self._disk.mend_root(engine)
            self._disk.mount_root(engine)
        except StepFailed as error:
            self._status.say(f"[{stage}] {error.detail}")
            return "reboot"
        safety_net.arm(plan[settings.DEADLINE])
        spent = time.monotonic() - self._started_s
        place = (seed, slot.round, slot.position, progress)
        turn.give(turn.Turn(machine.boot_id(), *place, spent, row=slot.engine))
        return "switch"

    def _finish(self, ledger: Ledger, plan: Plan) -> Action:
        every = [*self._rows]
        skipped = ledger.given_up(every, plan[settings.RETRIES])
        troubles = []
        for engine in every:
            if (last := ledger.outcomes(engine)[-1])["state"] != "done":
                name = f"{engine} was skipped" if engine in skipped else engine
                troubles.append(f"{name}: {_still_true(last['message'])}")
        troubles += map(boot.incomplete_copy, self._mend_results()[:1])
        done = f"measured {plan.boots} rounds of {', '.join(every)}"
        return self._end(not troubles, "; ".join(troubles) or done, plan[settings.POWER_OFF])

    def _mend_results(self) -> list[results.Failure]:
        """A power cut may have damaged the results of an engine that has had its last turn."""
        problems = _repair_all(Path("/"))
        for engine in self._disk.engines:
            with suppress(StepFailed), self._disk.root(engine, "rw,noatime") as root:
                problems += _repair_all(root)
        return problems

    def _end(self, succeeded: bool, message: str, power_off: bool) -> Action:
        self._status.finished(succeeded, message)
        # A board that is off cannot blink, and would look done.
        return "poweroff" if power_off and (succeeded or not self._status.led) else "halt"


def _still_true(message: str) -> str:
    """The selector mends the copies itself, and says so if it cannot."""
    stale = message.startswith(boot.INCOMPLETE_COPY)
    return "a boot could write only one copy of its results" if stale else message


def _repair_all(root: Path) -> list[results.Failure]:
    copies = root / paths.STATE.relative_to("/") / results.RESULTS_FOLDER
    on_card = paths.CARD / results.RESULTS_FOLDER
    return [p for own in copies.glob("*") for p in Archive(own, on_card / own.name).repair()]
