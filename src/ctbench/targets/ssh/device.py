"""A device as a target. It measures by itself; this follows it, collects, and tidies up."""

import base64
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from ctbench.cards import collection
from ctbench.cards.collection import Collected
from ctbench.formats import card, records, rpc
from ctbench.formats.errors import InputError
from ctbench.formats.progress import Progress
from ctbench.formats.remote import News, Order
from ctbench.formats.results import RECORDS_FILE
from ctbench.targets.logs import alerts_in, plain, progress_in
from ctbench.targets.protocol import Ending, Timeouts
from ctbench.targets.ssh.link import Unreachable
from ctbench.targets.ssh.rpc_client import RpcClient

# While it exists, a device that does not answer may well be measuring.
UNFINISHED_FILE = "UNFINISHED.txt"
# ufw's `limit` allows six connections in half a minute.
POLL_EVERY_S = 6

_RESULT_FILE = re.compile(r"[a-z][a-z-]*/\d{4}-[0-9a-f]{8}/\w[\w.-]*")

T = TypeVar("T")


class _Abandoned(Exception):
    """The user has stopped watching."""


class SshTarget:
    def __init__(self, client: RpcClient, order: Order, output: Path) -> None:
        """With no plan put on it, running it ends the measurement that it has."""
        self.name, self._client, self.order = client.link.host, client, order
        self.folder = output / (order["board"] + ("" if order["reboots"] else "-no-reboot"))
        self.log = self.folder / "device.log"
        self.outcome: Ending | None = None
        self.progress: Progress | None = None
        self.alerts: list[str] = []
        self._card: dict[str, Path | bytes] = {}
        self._lines: SimpleQueue[str] = SimpleQueue()
        self._abandoned = threading.Event()
        self._runs: dict[Path, bool] = {}  # Whether each was new here.
        self._whole: list[str] = []
        self._log_text, self._timeout_s = "", 0.0

    def put(self, plan: str, applications: Mapping[str, Path] | None = None) -> None:
        below = f"{card.FOLDER}/"
        self._card = {name.removeprefix(below): file for name, file in (applications or {}).items()}
        self._card[card.PLAN_FILE] = plan.encode()

    @contextmanager
    def run(self, timeouts: Timeouts) -> Iterator["SshTarget"]:
        self._timeout_s = timeouts.next_line
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log.touch()
        note = f"{self.name} is being measured. Run the same command again, or add --restore.\n"
        (self.folder / UNFINISHED_FILE).write_text(note, encoding="utf-8")
        thread = threading.Thread(target=self._follow_to_an_end, daemon=True)
        thread.start()
        try:
            yield self
        finally:
            self._abandoned.set()
            self._client.link.hang_up()
            thread.join()

    def poll(self) -> list[str]:
        return [self._lines.get() for _ in range(self._lines.qsize())]

    def collect(self, output: Path) -> Collected:
        """Each run was stored as soon as the device let the host in."""
        new, known = ([run for run, is_new in self._runs.items() if is_new == n] for n in (1, 0))
        return Collected(new=new, known=known)

    def _follow_to_an_end(self) -> None:
        ending = Ending("broken", "ctbench failed")
        try:
            ending = self._follow()
        except (InputError, OSError) as error:
            cause = error.cause if isinstance(error, InputError) else str(error)
            ending = Ending("broken", cause.rstrip("."))
        except _Abandoned:
            pass
        finally:
            self.outcome = ending

    def _follow(self) -> Ending:
        self._start_or_cancel()
        stage: str | None = None
        pauses = 0
        while (news := self._fetch_news())["state"] != "ended":
            if news["state"] == "absent":
                return Ending("broken", "the measurement is no longer on the device")
            if news["state"] == "paused":
                if (pauses := pauses + 1) > self.order["retries"] + 1:
                    return Ending("broken", f"the measurement stopped {pauses} times in a row")
                self.alerts.append("it was interrupted, and has started as usual; going on")
                self._start_or_cancel()
                continue
            self.progress = news["progress"]
            coming = self.progress["stage"] if self.progress else ""
            if coming != stage:
                stage, pauses = coming, 0 if stage else pauses
                self._lines.put(f"[{plain(stage)}] starting" if stage else "putting things back")
            self._wait(max(news["quiet_s"], POLL_EVERY_S))
        self._call(lambda: self._client.send(rpc.Remove()))
        (self.folder / UNFINISHED_FILE).unlink(missing_ok=True)
        troubles = plain("; ".join(news["troubles"]))
        return Ending("failed" if troubles else "done", troubles)

    def _start_or_cancel(self) -> None:
        if self._card:
            self._call(lambda: self._client.send(rpc.Start(self.order), self._card))
        else:
            self._call(self._client.cancel)

    def _fetch_news(self) -> News:
        news = self._call(lambda: self._client.news(self._whole, len(self._log_text)))
        self._log_text += news["log"]
        if news["log"]:
            self.log.write_text(plain(self._log_text), encoding="utf-8")
        for event in filter(None, map(progress_in, news["log"].splitlines())):
            self.alerts += alerts_in(event)
        self._store(news["files"])
        return news

    def _store(self, files: Mapping[str, str]) -> None:
        with tempfile.TemporaryDirectory(prefix="ctbench-") as scratch:
            for name in filter(_RESULT_FILE.fullmatch, files):
                file, content = Path(scratch, name), base64.b64decode(files[name])
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
                ends = (one["type"] == "end" for one in records.decode(content).records)
                if file.name == RECORDS_FILE and any(ends):
                    self._whole.append(name.rpartition("/")[0])
            collected = collection.collect(Path(scratch), self.folder)
        for run in collected.runs:
            self._runs.setdefault(run, run not in collected.known)
        self.alerts += collected.warnings

    def _call(self, call: Callable[[], T]) -> T:
        def once() -> T:
            self._wait(0)
            return call()

        return retrying(once, self._timeout_s, self._wait)

    def _wait(self, seconds: float) -> None:
        if self._abandoned.wait(seconds):
            raise _Abandoned


def retrying(
    work: Callable[[], T],
    seconds: float = Timeouts.next_line,
    wait: Callable[[float], None] = time.sleep,
) -> T:
    """Tries until the device lets the host in, which it does only between measurements."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return work()
        except Unreachable:
            if time.monotonic() >= deadline:
                raise
        wait(POLL_EVERY_S)
