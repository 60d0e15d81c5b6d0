"""Progress of long work, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console
from rich.live import Live
from rich.text import Text

from ctbench.hostutil import durations

_QUIET_S = 60


class ProgressLog:
    """Lines that carry the time so far and the time left.

    A terminal also gets a clock that keeps moving; a log gets a line each quiet minute.
    """

    def __init__(self) -> None:
        self._console = Console(stderr=True, soft_wrap=True)
        self._live = Live(console=self._console, transient=True, auto_refresh=False)
        self._started = self._spoke = time.monotonic()
        self._due: float | None = None

    def __enter__(self) -> "ProgressLog":
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._live.stop()

    def say(self, message: str) -> None:
        self._spoke = time.monotonic()
        self._console.print(Text.assemble(self._clock(), message))

    def expect(self, seconds_left: float) -> None:
        self._due = time.monotonic() + seconds_left
        self.tick()

    def tick(self) -> None:
        """Moves the clock. Call this or `expect` often."""
        if self._console.is_terminal:
            self._live.update(self._clock(), refresh=True)
        elif time.monotonic() - self._spoke > _QUIET_S:
            self.say("still running")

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
