"""The visit's service: gives each engine its turn, and in the end gives the device back."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from ctbench.agent import governor, paths, turn
from ctbench.agent.archive import write_durably
from ctbench.agent.commands import as_unit
from ctbench.formats.visits import Order
from ctbench.shootout.ledger import Slot
from ctbench.visit import door, hold, household, network, places, rounds, systemd, traces
from ctbench.visit.rounds import Rounds

# As in ctbench-agent.service, which says why.
_AS_THE_AGENT = (
    "OOMScoreAdjust=-900",
    "OOMPolicy=continue",
    "WatchdogSec=600",
    "TimeoutStopSec=20",
)
_REPLY_S = 10


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    paths.RUNTIME.mkdir(exist_ok=True)
    order = rounds.read_order()
    progress = Rounds(order)
    if order["reboots"]:
        _one_boot(order, progress)
    else:
        _with_no_reboot(order, progress)


def _one_boot(order: Order, progress: Rounds) -> None:
    if not places.HELD.exists():
        if not progress.due:
            _go_home(order)
            return
        door.await_leaving(_REPLY_S)
    elif slot := progress.due:
        _take(slot, order, progress)
        door.receive(order["household"]["doors"])
    else:
        door.await_leaving(_REPLY_S)
    hold.reboot(order, holding=bool(progress.due))


def _with_no_reboot(order: Order, progress: Rounds) -> None:
    doors = order["household"]["doors"]
    if progress.due:
        hold.now(order)
        door.await_leaving(_REPLY_S)
    while slot := progress.due:
        time.sleep(door.LINGER_S)
        with ExitStack() as cleanup:
            cleanup.callback(network.put_back)
            cleanup.callback(traces.end_engines)
            network.prepare()
            _take(slot, order, progress)
        if progress.due:
            door.receive(doors)
    _go_home(order)


def _take(slot: Slot, order: Order, progress: Rounds) -> None:
    """In a process of its own, which is as new for each engine, and may crash."""
    place = (order["seed"], slot.round, slot.position, progress.stage(slot))
    given = turn.Turn(os.urandom(8).hex(), *place, choosing_s=0, is_rebooted=order["reboots"])
    progress.begin(slot)
    turn.give(given)
    properties = (*_AS_THE_AGENT, f"StandardOutput=append:{places.LOG}")
    options = [f"--property={one}" for one in properties]
    options += [f"--setenv={one}" for one in places.ENVIRONMENT]
    command = [*places.python("measuring"), slot.engine]
    with governor.restored():  # A turn that is killed cannot put it back itself.
        try:
            subprocess.run(as_unit(places.TURN_SERVICE, command, "--wait", *options), check=False)
        finally:
            systemd.COMMANDS.stop_units(places.TURN_SERVICE)
    progress.close(turn.reported(Path("/"), given.attempt))


def _go_home(order: Order) -> None:
    traces.end_engines()
    network.put_back()  # After a supervisor that was killed.
    hold.lift()
    door.open_(order["household"]["doors"])
    systemd.await_start_up()
    troubles = household.bring_back(order["household"])
    traces.remove_all_but_the_results()
    write_durably(places.ENDED, "".join(f"{' '.join(one.split())}\n" for one in troubles).encode())


if __name__ == "__main__":
    main()
