"""How far a measurement has got, from its order and its ledger."""

import json
from typing import cast

from ctbench.agent.remote import remote_paths, systemd
from ctbench.agent.selector.ledger import Ledger, Slot
from ctbench.formats.remote import BASELINE, Order, State


def read_order() -> Order:
    return cast(Order, json.loads(remote_paths.ORDER.read_bytes()))


def state() -> State:
    if not remote_paths.ORDER.exists():
        return "absent"
    (service,) = systemd.show([remote_paths.SERVICE], "ActiveState", "Job")
    if service["ActiveState"] not in ("inactive", "failed") or service["Job"]:
        return "running"
    if remote_paths.ENDED.exists():
        return "ended"
    return "running" if systemd.is_stopping() else "paused"


class Rounds:
    """Round 0 sets each engine up, and calibrates."""

    def __init__(self, order: Order) -> None:
        self._order, self._ledger = order, Ledger(remote_paths.LEDGER, order["key"])

    @property
    def due(self) -> Slot | None:
        """None at the end. With no baseline, nothing else is worth the owner's time."""
        order = self._order
        if remote_paths.CALLED_OFF.exists() or BASELINE in self._given_up():
            return None
        engines, seed = order["engines"], order["seed"]
        return self._ledger.next_slot(engines, seed, order["rounds"], order["retries"])

    def stage(self, slot: Slot) -> str:
        name = f"round {slot.round}/{self._order['rounds']}" if slot.round else "setup"
        return f"{name}, {slot.engine} {slot.position}/{len(self._order['engines'])}"

    def begin(self, slot: Slot) -> None:
        self._ledger.add("attempt", engine=slot.engine, round=slot.round)

    def close(self, outcome: dict[str, object] | None = None) -> None:
        """Ends the turn that was begun, if any. With no outcome, it was lost."""
        if attempt := self._ledger.unanswered():
            said = outcome or {"state": "lost", "message": "it was cut short", "complete": False}
            self._ledger.add("outcome", engine=attempt["engine"], round=attempt["round"], **said)

    def troubles(self) -> list[str]:
        skipped, found = self._given_up(), []
        for engine in self._order["engines"]:
            for last in self._ledger.of("outcome", engine)[-1:]:
                if engine in skipped or last["state"] == "failed":
                    found.append(
                        f"{engine}{' was skipped' * (engine in skipped)}: {last['message']}"
                    )
        return found

    def _given_up(self) -> list[str]:
        return self._ledger.given_up(self._order["engines"], self._order["retries"])
