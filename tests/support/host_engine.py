"""A stand-in for an engine: plain processes of this computer, so that suites meet real tools."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from ctbench.agent.commands import Commands
from ctbench.agent.engines import Engine
from ctbench.agent.services.containers import PYTHON
from ctbench.formats.engines import baseline


class _Processes:
    def __init__(self):
        self.running = {}

    def begin(self, name, command):
        self.running[name] = subprocess.Popen(list(map(str, command)), start_new_session=True)

    def end(self, *names):
        for process in filter(None, (self.running.pop(name, None) for name in names)):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class WithoutSystemd(Commands):
    def __init__(self, seconds):
        super().__init__(seconds)
        self.processes = _Processes()

    def run(self, *command, **options):
        """Leaves this computer's addresses alone."""
        return "" if command[0] == "ip" else super().run(*command, **options)

    def start_unit(self, unit, command, *options):
        self.processes.begin(unit, command)

    def stop_units(self, *units):
        self.processes.end(*units)


class HostEngine(Engine):
    spec = baseline.SPEC
    stores = ()

    def take_in(self, archive, image):
        raise NotImplementedError

    def describe(self):
        return {}

    def start(self, container):
        command = [sys.executable if word == PYTHON else word for word in container.service.command]
        self.commands.processes.begin(container.name, command)

    def stop(self, containers):
        self.commands.processes.end(*(container.name for container in containers))

    def is_running(self, container):
        return self.commands.processes.running[container.name].poll() is None

    def log(self, container, lines=12):
        return ""
