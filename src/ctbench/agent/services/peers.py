"""The one process outside the containers that plays whatever they talk to."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.commands import Commands, Word
from ctbench.agent.deadlines import wait_for
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import processes
from ctbench.workloads import tally

# Killed outright: it has nothing to save, and a load that ignores SIGTERM would hold it for 90 s.
_PROPERTIES = ("--property=OOMScoreAdjust=-900", "--property=KillSignal=SIGKILL")


@contextmanager
def serving(commands: Commands, *options: Word) -> Iterator[None]:
    """Runs `ctbench-peer` with these options, and with every tally at zero."""
    empty_folder(paths.TALLIES)
    command = [sys.executable, "-m", "ctbench.agent.peer", "--tallies", paths.TALLIES, *options]
    unit = (f"--setenv=PYTHONPATH={Path(__file__).parents[3]}", *_PROPERTIES)
    try:
        commands.start_unit(processes.PEERS_UNIT, command, *unit)
        if not wait_for(lambda: total("peers_ready"), commands.seconds, interval=0.02):
            log = commands.unit_log(processes.PEERS_UNIT)
            raise StepFailed("missing-peer", f"the peers on the device did not start: {log}")
        yield
    finally:
        commands.stop_units(processes.PEERS_UNIT)


def count(name: str) -> tally.Count:
    return tally.read(paths.TALLIES, name)


def total(name: str) -> int:
    return count(name).total


def empty_folder(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
