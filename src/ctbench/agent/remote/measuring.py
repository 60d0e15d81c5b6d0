"""One engine's turn: the agent's work for a boot, on the owner's system."""

import re
import sys

from ctbench.agent import failures
from ctbench.agent.engines import Engine
from ctbench.agent.engines._private import PrivateStore
from ctbench.agent.lifecycle import boot, turn
from ctbench.agent.lifecycle.archive import Archive, RunLog
from ctbench.agent.lifecycle.status import Status
from ctbench.agent.remote import mounts, network, remote_paths, rounds, sandbox, systemd
from ctbench.agent.remote.background_load import WatchedLog
from ctbench.agent.site import Site
from ctbench.formats import results
from ctbench.formats.apps import applications
from ctbench.formats.plan import Plan
from ctbench.formats.remote import Order
from ctbench.formats.variants import planned

_NOBODY = 65534  # The apps suite runs its servers so.


class _ExistingSystem(Site):
    def __init__(self, order: Order) -> None:
        self._order = order

    def confine(self, engine: Engine) -> None:
        setup = self._order["setups"].get(engine.name)
        private = PrivateStore(
            stores=remote_paths.STORES,
            settings=sandbox.SETTINGS,
            settings_files=setup["files"] if setup else {},
            wrappers=remote_paths.PROGRAMS,
            enter_sandbox=sandbox.entering(),
            write_units=systemd.write,
            make_spare_bridge=network.make_spare_bridge,
        )
        engine.use_private_store(private)

    def board(self) -> str:
        return self._order["board"]

    def begin(self, archive: Archive, header: results.Header) -> RunLog:
        existing = self._order["household"]
        header["visit"] = results.SshRun(rebooted=self._order["reboots"], held=existing["held"])
        return WatchedLog(archive.begin(header), existing["doors"])


def main(row: str) -> None:
    order, given = rounds.read_order(), turn.read()
    assert given
    status = Status(remote_paths.CARD, row, use_led=False)
    try:
        plan = boot.read_plan(remote_paths.CARD)
        variant = planned.row_called(plan, row)
        assert variant
        mounts.name_accounts(_accounts(planned.plan_of(plan, variant)))
        sandbox.make()  # For the baseline too, so that its cost is in no engine's overhead.
        outcome = boot.follow(
            plan, remote_paths.CARD, variant.engine, status, given, _ExistingSystem(order)
        )
    except Exception as error:
        outcome = boot.BootEnd("failed", "{kind}: {detail}".format_map(failures.describe(error)))
    turn.report(given, *outcome)
    status.say(outcome.message)


def _accounts(plan: Plan) -> list[tuple[int, int]]:
    users = (re.fullmatch(r"(\d+)(?::(\d+))?", one.user) for one in applications.services(plan))
    return [(_NOBODY, _NOBODY), *((int(one[1]), int(one[2] or 0)) for one in users if one)]


if __name__ == "__main__":
    main(sys.argv[1])
