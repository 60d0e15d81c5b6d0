"""The demo's Debian guest, for tests of the agent against real engines.

    def test_a_dead_daemon_is_recorded(tmp_path):
        with guest.card("docker", tmp_path, files=guest.unit("saboteur", "...")) as card:
            assert card.boot().status == "failed"
            records = card.records()

A test that boots one is marked `@guest.needed`. To try a command in a guest by hand:

    python tests/support/guest.py docker 'systemctl start docker; docker info'
"""

import functools
import json
import os
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from ctbench.cards import collection
from ctbench.cards.fat import BootPartition
from ctbench.formats import planning
from ctbench.formats.results import RECORDS_FILE
from ctbench.hostutil.progress import ProgressLog
from ctbench.targets import logs
from ctbench.targets.demo import base, guests, host, overlay
from ctbench.targets.protocol import Timeouts
from ctbench.targets.qemu.guest import Guest

SHORT_PLAN = """preset = "smoke"
boots = 1
iterations = 1

[idle]
seconds = 3

[workload]
seconds = 5
"""
_WANTED = os.environ.get("CTBENCH_TEST_GUEST")


def _why_not():
    if _WANTED not in ("1", "long"):
        return "boots a Debian guest, which takes minutes: run scripts/test --guest"
    if sys.platform != "linux":
        return "the Debian guest is made on Linux only"
    missing = host.missing_packages()
    return missing and f"the Debian guest needs {' '.join(missing)}"


needed = pytest.mark.skipif(bool(_why_not()), reason=_why_not() or "")
long = pytest.mark.skipif(_WANTED != "long", reason="takes many boots: run scripts/test --long")


@functools.cache
def _system(packages=()):
    with ProgressLog() as progress_log:
        system = base.ensure(
            base.cached(packages), progress_log, os.environ.get("CTBENCH_MIRROR", base.MIRROR)
        )
    return system, system.machine(kvm=True)


@dataclass
class Card:
    guest: Guest
    results: Path

    @property
    def boot_partition(self):
        """For reading and writing between boots."""
        return BootPartition(self.guest.disk)

    def boot(self, cut_power_at=None, seconds_later=0, timeouts=None):
        """Boots until the plan ends, and returns the outcome.

        With `cut_power_at`, QEMU is killed `seconds_later` than the first of the agent's lines
        that holds this text, and the result is None.
        """
        with self.guest.run(timeouts or Timeouts(next_line=600)) as running:
            while not running.outcome:
                time.sleep(0.1)
                said = running.poll()
                if cut_power_at is not None and any(cut_power_at in line for line in said):
                    time.sleep(seconds_later)
                    running.process.kill()
                    return None
            return running.outcome

    def console(self):
        return logs.plain(self.guest.log.read_bytes().decode(errors="replace"))

    def records(self):
        """Collects the card, and returns the records of all its runs in order."""
        runs = sorted(collection.collect(self.guest.disk, self.results).runs)
        lines = [line for run in runs for line in (run / RECORDS_FILE).read_bytes().splitlines()]
        return [json.loads(line) for line in lines if line.endswith(b'"}')]


@contextmanager
def card(
    engine, folder, plan=SHORT_PLAN, files=None, kernel_arguments=(), applications=None, packages=()
):
    """A fresh card. `files` go into its root: bytes or an `overlay.Link`, by absolute path.

    The console log and the results stay in `folder`; the card, of about 1 GB, does not.
    """
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        factory = guests.GuestFactory(*_system(packages), Path(scratch))
        root_files = {**overlay.agent(), **(files or {})}
        factory.make_card(engine, plan, root_files, applications=applications)
        log = folder / f"{engine}.console.log"
        yield Card(factory.guest(engine, log, *kernel_arguments), folder / "results")


def unit(name, script, before_agent=False):
    """The files that run a shell script at each boot: beside the agent, or to its end before."""
    order = "Before=ctbench-agent.service" if before_agent else ""
    text = f"""[Unit]
After=ctbench-compile.service
{order}

[Service]
Type={"oneshot" if before_agent else "exec"}
ExecStart=/usr/local/bin/{name}
StandardOutput=tty
StandardError=tty
"""
    return {
        f"/usr/local/bin/{name}": f"#!/bin/sh\n{script}\n".encode(),
        **overlay.enabled(f"{name}.service", text.encode()),
    }


def output_of(script, engine, folder, plan=SHORT_PLAN, **options):
    """Runs a shell script as root in a guest whose agent is not started; returns the console."""
    wrapped = f"(\n{script}\n)\necho; echo 'ctbench: finished: done'; systemctl poweroff --force"
    files = {
        **unit("script", wrapped),
        f"{overlay.UNITS}/multi-user.target.wants/ctbench-agent.service": overlay.Link("/dev/null"),
    }
    with card(engine, folder, plan, files, **options) as booted:
        booted.boot(timeouts=Timeouts(first_line=1800))
        return booted.console()


if __name__ == "__main__":
    engine, script, *plan = sys.argv[1:]
    text = planning.load(plan[0]).text if plan else SHORT_PLAN
    with tempfile.TemporaryDirectory() as scratch:
        print(output_of(script, engine, Path(scratch), text))
