"""One QEMU process, watched through its console until the agent's last line."""

import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ctbench.cards import contents, fat
from ctbench.formats import card
from ctbench.targets import Ending, Status, Timeouts
from ctbench.targets.card import Card
from ctbench.targets.qemu.counting import Counter, counter_for
from ctbench.targets.qemu.stopwatch import Stopwatch

_LAST_LINES: dict[str, Status] = {card.LAST_LINE_DONE: "done", card.LAST_LINE_FAILED: "failed"}
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The journal puts a time and a name before the line.
_AGENT_LINE = re.compile(rf"(?<![\w-]){re.escape(card.CONSOLE_PREFIX)}.*")
_FAILURE = re.compile(r"\] failed: (.*)")
# A card with several roots retries one that fails, so a few panics in a row are not yet a loop.
_PANICS_IN_A_LOOP = 10
_WIDTH = 200


@dataclass(frozen=True)
class Guest(Card):
    """A card, with the QEMU command that boots it."""

    command: list[str]
    log: Path
    counted: bool = False

    def put(self, plan: str, applications: contents.Applications | None = None) -> None:
        """With no checks: the card is a copy that nothing else uses."""
        contents.put(fat.BootPartition(self.disk), plan, applications)

    def run(self, timeouts: Timeouts) -> AbstractContextManager["Console"]:
        return started(self, timeouts)


class Console:
    """A started guest. Call `poll` until `outcome` is set."""

    def __init__(
        self,
        process: subprocess.Popen[bytes],
        log: BinaryIO,
        timeouts: Timeouts,
        tend: Callable[[], object] = dict,
    ) -> None:
        self.process, self._tend, self._stopwatch = process, tend, Stopwatch(process.pid)
        self._failure = ""
        self.outcome: Ending | None = None
        self._log, self._timeouts = log, timeouts
        self._unfinished_line = b""
        self._verdict: Status | None = None
        self._heard = False
        self._panics = 0
        self._wait(timeouts.first_line)

    def poll(self) -> list[str]:
        """Returns what the agent has said since the last call, without the prefix."""
        self._tend()
        exit_status = self.process.poll()
        *lines, self._unfinished_line = (self._unfinished_line + self._log.read()).split(b"\n")
        said = [message for line in lines if (message := self._hear(plain(line)))]
        overdue = self._stopwatch.read() > self._deadline
        if self._verdict:
            if exit_status is not None or overdue:
                cause = self._failure if self._verdict == "failed" else ""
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

    def _hear(self, line: str) -> str | None:
        if "Kernel panic - not syncing" in line and "---[ end" not in line:
            self._panics += 1
        if not (match := _AGENT_LINE.search(line)):
            return None
        self._heard, self._panics = True, 0
        if not self._failure and (failure := _FAILURE.search(line)):
            self._failure = failure[1]  # Later ones often only follow from the first.
        for last_line, status in _LAST_LINES.items():
            if match[0].startswith(last_line):
                self._verdict = status
        self._wait(self._timeouts.power_off if self._verdict else self._timeouts.next_line)
        return match[0].removeprefix(card.CONSOLE_PREFIX)

    def _wait(self, seconds: float) -> None:
        self._allowed, self._deadline = seconds, self._stopwatch.read() + seconds


@contextmanager
def started(guest: Guest, timeouts: Timeouts) -> Iterator[Console]:
    """Runs QEMU, adding its console to the guest's log. QEMU does not outlive the context."""
    with guest.log.open("ab") as console, guest.log.open("rb") as reader, ExitStack() as stack:
        reader.seek(console.tell())
        counter = stack.enter_context(counter_for(guest.disk)) if guest.counted else Counter()
        process = subprocess.Popen(
            [*guest.command, *(counter.options if guest.counted else ())],
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
            pass_fds=counter.descriptors,
        )
        try:
            yield Console(process, reader, timeouts, counter.keep_cached)
        finally:
            try:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(10)
            finally:
                process.kill()
                process.wait()


def plain(line: bytes) -> str:
    """A line of a console or log, without anything that would steer the user's terminal."""
    return _TERMINAL_CODES.sub("", line.decode(errors="replace")).rstrip()


def log_end(log: Path, lines: int = 25) -> str:
    """The last lines of a log, ready to follow an error message."""
    text = [line[:_WIDTH] for line in map(plain, log.read_bytes().splitlines()) if line][-lines:]
    if not text:
        return f"{log} is empty."
    return "\n  | ".join([f"The end of {log}:", *text])
