"""What the host and the device exchange when `ctbench ssh` measures somebody's own system."""

from typing import Literal, NotRequired, TypedDict

from ctbench.formats.engines import engine_specs
from ctbench.formats.progress import Progress

FORMAT = 2
# In format 1 the engines ran with no sandbox. Such a measurement is followed to its end, collected
# and removed like any other, but it is not started again after an interruption.
READABLE_FORMATS = (1, FORMAT)

BASELINE = "baseline"
# Those that can be kept apart from what the owner has, each with the programs that make it up.
ENGINES = {name: one.programs for name, one in engine_specs().items() if one.programs is not None}

# `paused` means that a power cut has interrupted it: the device runs as its owner set it up.
State = Literal["absent", "running", "paused", "ended"]


class Blocker(TypedDict):
    cause: str
    remedy: str


class ExistingContainer(TypedDict):
    """A container of the owner's."""

    engine: str
    name: str
    # It is `left` to the owner's own start-up. Of an `unknown` one, no engine can be asked.
    fate: Literal["restarted", "left", "removed", "unknown"]


class ExistingServices(TypedDict):
    """What of the owner's must stand aside, and come back."""

    held: list[str]  # The engines' units, and those that use them.
    active: list[str]  # Those of them that were running.
    doors: list[str]  # The SSH server's units.
    containers: list[ExistingContainer]


class Setup(TypedDict):
    """How one of the owner's engines is set up, for ctbench's own to be the same."""

    store: str  # In words.
    files: dict[str, str]  # What it gets to read, by their paths below /etc.
    live_restore: bool


class Order(TypedDict):
    format: int
    key: str  # Of all that is asked, so that only the same command goes on.
    board: str
    engines: list[str]
    rounds: int
    retries: int
    seed: int
    reboots: bool
    turn_s: float  # What a measuring turn should take.
    household: ExistingServices
    setups: NotRequired[dict[str, Setup]]  # From format 2.
    rows: NotRequired[list[str]]  # The keys of the engines and their variants, which take turns.


def rows(order: Order) -> list[str]:
    return order.get("rows", order["engines"])


class Survey(TypedDict):
    board: str
    boot_id: str
    system: str
    model: str
    machine: str
    engines: list[str]
    passed_over: list[str]  # Installed, but not among ENGINES.
    household: ExistingServices
    setups: dict[str, Setup]
    needs: list[Blocker]
    notes: list[str]
    state: State
    order: NotRequired[Order]


class News(TypedDict):
    state: State
    progress: Progress | None  # Of the turn that comes next.
    quiet_s: float  # For so long there is no point in asking again.
    log: str
    files: dict[str, str]  # Results, by `<engine>/<run>/<file>`, in Base64.
    troubles: list[str]


def at_risk(existing: ExistingServices) -> list[Blocker]:
    """The containers that stopping would or might destroy. No option consents to that."""
    causes = {
        "removed": "was started with --rm, so stopping it would delete it and its files",
        "unknown": "is running, and ctbench cannot ask whether stopping it would delete it",
    }
    return [
        Blocker(
            cause=f"The {one['engine']} container {one['name']} {causes[one['fate']]}.",
            remedy="Save what you need from it and stop it yourself, then run this again.",
        )
        for one in existing["containers"]
        if one["fate"] in causes
    ]
