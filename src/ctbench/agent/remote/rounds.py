"""How far a measurement has got, from its order and its ledger."""

import json
from typing import cast

from ctbench.agent.lifecycle import turn
from ctbench.agent.remote import remote_paths, systemd
from ctbench.agent.selector.ledger import Ledger, Slot
from ctbench.formats.progress import Progress
from ctbench.formats.remote import BASELINE, Order, State, rows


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


class DeviceRounds:
    """Round 0 sets each engine up, and calibrates."""

    def __init__(self, order: Order) -> None:
        self._order, self.ledger = order, Ledger(remote_paths.LEDGER, order["key"])

    @property
    def due(self) -> Slot | None:
        """None at the end. With no baseline, nothing else is worth the owner's time."""
        order = self._order
        if remote_paths.CALLED_OFF.exists() or BASELINE in self._given_up():
            return None
        engines, seed = rows(order), order["seed"]
        return self.ledger.next_slot(engines, seed, order["rounds"], order["retries"])

    def progress(self, slot: Slot) -> Progress:
        return slot.progress(self._order["rounds"], len(rows(self._order)))

    def close(self, report: turn.Report | None = None) -> None:
        """Ends the turn that was begun, if any. With no report, it was lost."""
        self.ledger.close(report or turn.lost("it was cut short"))

    def troubles(self) -> list[str]:
        skipped, found = self._given_up(), []
        for engine in rows(self._order):
            for last in self.ledger.outcomes(engine)[-1:]:
                if engine in skipped:
                    found.append(f"{engine} was skipped: {last['message']}")
                elif last["state"] == "failed":
                    found.append(f"{engine}: {last['message']}")
        return found

    def _given_up(self) -> list[str]:
        return self.ledger.given_up(rows(self._order), self._order["retries"])
