"""What a session needs of a target."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from ctbench.cards.collection import Collected
from ctbench.formats.progress import Progress

# `failed` is the agent's own verdict; `broken` means that it never gave one.
Verdict = Literal["done", "failed", "broken"]


@dataclass(frozen=True)
class Ending:
    status: Verdict
    cause: str = ""


@dataclass(frozen=True)
class Timeouts:
    """Seconds to wait: for the agent's first line, for each later one, and for the power-off.

    Time in which a guest was kept from running does not count.
    """

    first_line: float = 600
    next_line: float = 1800
    power_off: float = 60


class Watcher(Protocol):
    progress: Progress | None  # The latest. The agent of an older image tells none.
    outcome: Ending | None
    alerts: list[str]  # Failures and warnings. Whoever shows one takes it out.

    def poll(self) -> list[str]:
        """What the agent has said since the last call. Call it until `outcome` is set."""


class Target(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def log(self) -> Path: ...

    def put(self, plan: str, applications: Mapping[str, Path] | None = None) -> None:
        """In place of those that it has; its results stay."""

    def run(self, timeouts: Timeouts) -> AbstractContextManager[Watcher]:
        """Has it go on with its plan, for as long as the context lasts."""

    def collect(self, output: Path) -> Collected: ...
