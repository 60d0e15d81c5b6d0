"""Progress of long work, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from rich import progress
from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text

from ctbench.hostutil import durations

_QUIET_S = 300
_BAR_WIDTH = 20


class _Bar(NamedTuple):
    words: str
    done: int
    total: int


class ProgressLog:
    """A terminal gets bars, under a clock with the time so far and the time left.

    A log gets a few plain lines with the same clock, and one after each five quiet minutes.
    """

    def __init__(self) -> None:
        self._console = Console(stderr=True, soft_wrap=True)
        self._live = Live(console=self._console, transient=True, auto_refresh=False)
        self._started = self._spoke = time.monotonic()
        self._due: float | None = None
        self._note = ""
        self._bars: dict[str, _Bar] = {}

    def __enter__(self) -> "ProgressLog":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def say(self, message: str) -> None:
        """A line that stays."""
        self._spoke = time.monotonic()
        self._console.print(Text.assemble(self._clock(), message))

    def print(self, *lines: str) -> None:
        """Lines that stay, with no clock."""
        self._console.print(Text("\n".join(lines)))

    def note(self, message: str) -> None:
        """A line in a log. On a terminal it stands beside the clock until the next one."""
        self._note = message
        if self._console.is_terminal:
            self.tick()
        else:
            self.say(message)

    def bar(self, name: str, words: str, done: int, total: int) -> None:
        self._bars[name] = _Bar(words, done, total)

    def expect(self, seconds_left: float) -> None:
        self._due = time.monotonic() + seconds_left
        self.tick()

    def tick(self) -> None:
        """Moves the clock. Call this or `expect` often."""
        if self._console.is_terminal:
            self._live.update(self._screen(), refresh=True)
        elif time.monotonic() - self._spoke > _QUIET_S:
            states = (f"{name}: {bar.words}" for name, bar in self._bars.items())
            self.say("; ".join(states) or "still running")

    def _screen(self) -> Group:
        words = Column(no_wrap=True, overflow="ellipsis", ratio=1)
        table = Table.grid(
            Column(no_wrap=True), Column(), Column(), words, padding=(0, 1), expand=True
        )
        for name, bar in self._bars.items():
            drawn = ProgressBar(max(bar.total, 1), bar.done, _BAR_WIDTH)
            table.add_row(Text(name), drawn, f"{bar.done}/{bar.total} boots", Text(bar.words))
        heading = Text.assemble(self._clock(), self._note)
        heading.truncate(self._console.width, overflow="ellipsis")
        return Group(heading, table)

    def _clock(self) -> Text:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        left = "" if self._due is None else f", {_outlook(self._due - time.monotonic())}"
        return Text(f"[{minutes:02}:{seconds:02}{left}] ", style="dim")


@contextmanager
def byte_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each amount of bytes done."""
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(binary_units=True),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda size: bar.advance(task, size)


def _outlook(seconds: float) -> str:
    return f"{durations.rough(seconds)} left" if seconds > 0 else "past the estimate"
