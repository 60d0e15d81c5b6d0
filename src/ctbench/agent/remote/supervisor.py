"""The measurement's service: gives each engine its turn, and in the end gives the device back."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import as_unit
from ctbench.agent.instruments import governor
from ctbench.agent.lifecycle import turn
from ctbench.agent.lifecycle.archive import write_durably
from ctbench.agent.remote import (
    cleanup,
    existing_services,
    inhibit,
    network,
    remote_paths,
    rounds,
    sshd_gate,
    systemd,
)
from ctbench.agent.remote.rounds import DeviceRounds
from ctbench.agent.selector.ledger import Slot
from ctbench.formats.remote import Order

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
    schedule = DeviceRounds(order)
    if order["reboots"]:
        _one_boot(order, schedule)
    else:
        _with_no_reboot(order, schedule)


def _one_boot(order: Order, schedule: DeviceRounds) -> None:
    if not remote_paths.HELD.exists():
        if not schedule.due:
            _restore(order)
            return
        sshd_gate.await_logout(_REPLY_S)
    elif slot := schedule.due:
        _run_turn(slot, order, schedule)
        sshd_gate.admit_host(order["household"]["doors"])
    else:
        sshd_gate.await_logout(_REPLY_S)
    inhibit.reboot(order, holding=bool(schedule.due))


def _with_no_reboot(order: Order, schedule: DeviceRounds) -> None:
    sshd_units = order["household"]["doors"]
    if schedule.due:
        inhibit.now(order)
        sshd_gate.await_logout(_REPLY_S)
    while slot := schedule.due:
        time.sleep(sshd_gate.LINGER_S)
        with ExitStack() as stack:
            stack.callback(network.put_back)
            stack.callback(cleanup.end_engines)
            network.prepare()
            _run_turn(slot, order, schedule)
        if schedule.due:
            sshd_gate.admit_host(sshd_units)
    _restore(order)


def _run_turn(slot: Slot, order: Order, schedule: DeviceRounds) -> None:
    """In a process of its own, which is as new for each engine, and may crash."""
    place = (order["seed"], slot.round, slot.position, schedule.progress(slot))
    given = turn.Turn(os.urandom(8).hex(), *place, choosing_s=0, is_rebooted=order["reboots"])
    given = given._replace(row=slot.engine)
    schedule.ledger.begin(slot, given.attempt)
    turn.give(given)
    properties = (*_AS_THE_AGENT, f"StandardOutput=append:{remote_paths.LOG}")
    options = [f"--property={one}" for one in properties]
    options += [f"--setenv={one}" for one in remote_paths.ENVIRONMENT]
    command = [*remote_paths.python("measuring"), slot.engine]
    with governor.restored():  # A turn that is killed cannot put it back itself.
        try:
            subprocess.run(
                as_unit(remote_paths.TURN_SERVICE, command, "--wait", *options), check=False
            )
        finally:
            systemd.COMMANDS.stop_units(remote_paths.TURN_SERVICE)
    schedule.close(turn.reported(Path("/"), given.attempt))


def _restore(order: Order) -> None:
    cleanup.end_engines()
    network.put_back()  # After a supervisor that was killed.
    inhibit.lift()
    sshd_gate.open_(order["household"]["doors"])
    systemd.await_start_up()
    troubles = existing_services.restart(order["household"])
    cleanup.remove_all_but_the_results()
    write_durably(
        remote_paths.ENDED, "".join(f"{' '.join(one.split())}\n" for one in troubles).encode()
    )


if __name__ == "__main__":
    main()
