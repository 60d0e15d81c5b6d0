"""One QEMU process, watched through its console until the agent's last line."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ctbench.cards import collection, contents, fat
from ctbench.formats import card
from ctbench.formats.progress import Progress
from ctbench.formats.results import RESULTS_FOLDER
from ctbench.targets import logs
from ctbench.targets.protocol import Ending, Timeouts, Verdict
from ctbench.targets.qemu.counting import Counter, counter_for
from ctbench.targets.qemu.stopwatch import Stopwatch

_LAST_LINES: dict[str, Verdict] = {card.LAST_LINE_DONE: "done", card.LAST_LINE_FAILED: "failed"}
# The journal puts a time and a name before the line.
_AGENT_LINE = re.compile(rf"(?<![\w-]){re.escape(card.CONSOLE_PREFIX)}.*")
# A card with several roots retries one that fails, so a few panics in a row are not yet a loop.
_PANICS_IN_A_LOOP = 10


@dataclass(frozen=True)
class Guest:
    """A card, with the QEMU command that boots it."""

    name: str
    disk: Path
    command: list[str]
    log: Path
    counted: bool = False

    def put(self, plan: str, applications: contents.Applications | None = None) -> None:
        """With no checks: the card is a copy that nothing else uses."""
        contents.put(fat.BootPartition(self.disk), plan, applications)

    def set_plan(self, plan: str) -> None:
        """Its applications stay."""
        contents.put_plan(fat.BootPartition(self.disk), plan)

    def has_results(self) -> bool:
        return fat.BootPartition(self.disk).has(f"{card.FOLDER}/{RESULTS_FOLDER}")

    @contextmanager
    def run(self, timeouts: Timeouts) -> Iterator["Console"]:
        """Runs QEMU, adding its console to the log. QEMU does not outlive the context."""
        with self.log.open("ab") as console, self.log.open("rb") as reader, ExitStack() as stack:
            reader.seek(console.tell())
            counter = stack.enter_context(counter_for(self.disk)) if self.counted else Counter()
            process = subprocess.Popen(
                [*self.command, *(counter.options if self.counted else ())],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
                pass_fds=counter.descriptors,
            )
            stack.callback(_stop, process)
            yield Console(process, reader, timeouts, counter)

    def collect(self, output: Path) -> collection.Collected:
        return collection.collect(self.disk, output)


class Console:
    """A started guest. Call `poll` until `outcome` is set."""

    def __init__(
        self, process: subprocess.Popen[bytes], log: BinaryIO, timeouts: Timeouts, counter: Counter
    ) -> None:
        self.process, self._counter, self._stopwatch = process, counter, Stopwatch(process.pid)
        self._failure = self._last_message = ""
        self.progress: Progress | None = None
        self.outcome: Ending | None = None
        self.alerts: list[str] = []
        self._log, self._timeouts = log, timeouts
        self._unfinished_line = b""
        self._verdict: Verdict | None = None
        self._heard = False
        self._panics = 0
        self._wait(timeouts.first_line)

    def poll(self) -> list[str]:
        """Returns what the agent has said since the last call, without the prefix."""
        self._counter.keep_cached()
        exit_status = self.process.poll()
        *lines, self._unfinished_line = (self._unfinished_line + self._log.read()).split(b"\n")
        texts = (logs.plain(line.decode(errors="replace")).rstrip() for line in lines)
        said = [message for text in texts if (message := self._read(text))]
        overdue = self._stopwatch.read() > self._deadline
        if self._verdict:
            if exit_status is not None or overdue:
                cause = (self._failure or self._last_message) if self._verdict == "failed" else ""
                self.outcome = Ending(self._verdict, cause)
        elif exit_status:
            self.outcome = Ending("broken", f"QEMU ended with status {exit_status}")
        elif exit_status == 0:
            self.outcome = Ending("broken", "the guest stopped before its plan ended")
        elif self._panics >= (_PANICS_IN_A_LOOP if self._heard else 1):
            self.outcome = Ending("broken", "the kernel panicked")
        elif overdue:
            what = "said nothing more for" if self._heard else "did not start within"
            self.outcome = Ending("broken", f"the agent {what} {self._allowed:.0f} s")
        return said

    def _read(self, line: str) -> str | None:
        if "Kernel panic - not syncing" in line and "---[ end" not in line:
            self._panics += 1
        if progress := logs.progress_in(line):
            self.progress = progress
            self.alerts += logs.alerts_in(progress)
            # Later failures often only follow from the first.
            self._failure = self._failure or logs.plain(progress.get("failure", ""))
            return None
        if not (match := _AGENT_LINE.search(line)):
            return None
        self._heard, self._panics = True, 0
        message = match[0].removeprefix(card.CONSOLE_PREFIX)
        for last_line, status in _LAST_LINES.items():
            if match[0].startswith(last_line):
                self._verdict = status
        if not self._verdict:
            self._last_message = message
        self._wait(self._timeouts.power_off if self._verdict else self._timeouts.next_line)
        return message

    def _wait(self, seconds: float) -> None:
        self._allowed, self._deadline = seconds, self._stopwatch.read() + seconds


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
    finally:
        process.kill()
        process.wait()
