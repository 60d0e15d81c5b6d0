"""What a run leaves in `results/<engine>/<run>/`. docs/reference/results.md describes every key.

Times named `*_s` are seconds since the kernel started, on its monotonic clock.
"""

from typing import Literal, NotRequired, TypedDict

from ctbench.formats.cuts import Cut
from ctbench.formats.faults import Fault

FORMAT = 1

RESULTS_FOLDER = "results"
RECORDS_FILE = "records.jsonl"
POWER_FILE = "power.jsonl"
SUMMARY_FILE = "summary.txt"
# The only file of a run that may hold text of the user's application. The host only copies it.
PRIVATE_FILE = "PRIVATE-LOG.txt"

Better = Literal["lower", "higher"]

# The kind decides how a metric is judged: storage is exact, and not every kind survives emulation.
Kind = Literal["memory", "storage", "cpu", "time", "rate", "writes", "count", "power"]

Role = Literal["setup", "measure", "cut"]

Cpu = Literal["real", "virtual", "emulated", "counted"]
# The kinds that mean anything on a CPU that is not really there.
SURVIVING: dict[str, tuple[Kind, ...]] = {
    "emulated": ("memory", "storage"),
    "counted": ("memory", "storage", "cpu", "writes"),
}

OWNERS = ("daemon", "helpers", "workloads", "peers", "agent", "system", "tmpfs", "kernel")


class Value(TypedDict):
    """One metric in one iteration: either `value`, or `missing` with the reason."""

    unit: str
    better: Better
    kind: str  # A Kind, or one that a later agent has.
    value: NotRequired[float]
    missing: NotRequired[str]
    resolution: NotRequired[float]
    # Where the baseline lacks a bridge or a volume, others are set against this metric of its.
    compare_with: NotRequired[str]


class Failure(TypedDict):
    kind: str
    detail: str


class Identity(TypedDict):
    """Runs that differ in any of these must not be compared."""

    payload: str
    plan: str
    kernel: str
    board: str


class Reality(TypedDict):
    system: str
    model: str
    cpu: Cpu
    architecture: NotRequired[str]
    instructions_per_second: NotRequired[int]  # Of a counted clock.
    ram_mib: NotRequired[int]
    serial_peer: Literal["real", "simulated"]
    database: Literal["real", "simulated"]


class RoundPosition(TypedDict):
    """Where a run stood in the order of a card with several engines. Round 0 sets them up."""

    seed: int
    round: int
    position: int


class SshRun(TypedDict):
    """Marks a run on somebody's own system, which is no ctbench image."""

    rebooted: bool  # Before this run. If not, it gets no verdict.
    held: list[str]  # The owner's units that were kept from running.


class VariantRecord(TypedDict):
    """Marks a run of one of the plan's `[variant.NAME]` tables."""

    engine: str
    name: str
    digest: str  # Runs that differ in it are never averaged.
    # Each key of the table with its value, as TOML. A text that may be a secret is withheld.
    keys: dict[str, str]


class Header(TypedDict):
    """The first record. A `setup` run takes in the payload and tests; it is never compared.

    A `cut` run judges the power cut before it, and ends in the next one.
    """

    type: Literal["run"]
    format: int
    engine: str
    role: Role
    counter: int
    boot_id: str
    identity: Identity
    reality: Reality
    plan: dict[str, object]
    agent: str
    # The records hold no text of the user's application. Those of an earlier agent may.
    shareable: NotRequired[bool]
    shootout: NotRequired[RoundPosition]
    visit: NotRequired[SshRun]
    variant: NotRequired[VariantRecord]


class Settings(TypedDict):
    """What the engine says of itself once it runs: versions, storage driver, network mode."""

    type: Literal["settings"]
    settings: dict[str, str]
    proofs: NotRequired[dict[str, str]]  # For each key of a variant, what showed that it holds.


class Leftover(TypedDict):
    """A process, mount or interface that an iteration left behind."""

    what: Literal["process", "mount", "interface"]
    name: str
    owner: str


class KnownLoad(TypedDict):
    """A known amount, and what the instrument read. They may differ by `allowed`."""

    name: str
    kind: str
    unit: str
    given: float
    read: float
    allowed: float
    tries: NotRequired[int]


def holds(dose: KnownLoad) -> bool:
    return abs(dose["read"] - dose["given"]) <= dose["allowed"]


class Reading(TypedDict):
    """What a suite found."""

    values: dict[str, Value]
    throttled: NotRequired[list[str]]
    window_s: NotRequired[list[float]]
    series: NotRequired[dict[str, list[float | None]]]
    leftovers: NotRequired[list[Leftover]]
    samples: NotRequired[dict[str, list[float]]]  # By metric: all that its value sums up.
    facts: NotRequired[dict[str, str]]  # What was seen and is no amount.
    unmet: NotRequired[list[str]]  # Settings that the engine could not honour.
    doses: NotRequired[list[KnownLoad]]
    cut: NotRequired[Cut]
    faults: NotRequired[list[Fault]]
    raw: NotRequired[dict[str, object]]


class BackgroundLoad(TypedDict):
    """What else ran on somebody's own system, since the record before."""

    seconds: float
    cpu_s: dict[str, float]  # Of each unit with a process.
    timers: list[str]  # Those that fired.
    logged_in: bool  # Over SSH.


class Measurement(Reading):
    """One iteration of one suite. With a `failure` it has no values."""

    type: Literal["measurement"]
    suite: str
    iteration: int
    failure: NotRequired[Failure]
    others: NotRequired[BackgroundLoad]


class Problem(TypedDict):
    """A failure outside any measurement, such as a full card or a failed self-test."""

    type: Literal["problem"]
    failure: Failure


class End(TypedDict):
    """The last record. A run without one was interrupted."""

    type: Literal["end"]
    status: Literal["done", "failed"]
    end_s: float


class MarkerRecord(TypedDict):
    """A pattern of load, with its edges as they really happened."""

    type: Literal["marker"]
    seed: NotRequired[str]
    chip_s: float
    cores: NotRequired[int]
    window_s: list[float]
    edges_s: list[float]


class Aligned(TypedDict):
    """The first record of the meter's file: where the boot lies in its log."""

    type: Literal["alignment"]
    format: int
    log: str
    meter: str
    resolution_w: float | None
    offset_s: float
    drift_ppm: float
    error_s: float | None
    markers: int


class Attachment(TypedDict):
    """The meter's values for one measurement."""

    type: Literal["attachment"]
    format: NotRequired[int]
    suite: str
    iteration: int
    coverage: NotRequired[float]
    values: dict[str, Value]


class PowerTrace(TypedDict):
    """The least, mean and greatest power in even bins of the board's time; None in a gap."""

    type: Literal["trace"]
    format: int
    start_s: float
    step_s: float
    min_w: list[float | None]
    mean_w: list[float | None]
    max_w: list[float | None]


Record = (
    Header
    | Settings
    | Measurement
    | Problem
    | End
    | MarkerRecord
    | Aligned
    | Attachment
    | PowerTrace
)
