"""Users' applications: what a plan says of one, and how it lies on the card.

`applications/NAME.tar.gz` is its root file system, and `applications/NAME.json` its manifest.
"""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ctbench.formats import card
from ctbench.formats.errors import InputError
from ctbench.formats.plan import Plan, choice, number, text, texts, whole, wholes
from ctbench.formats.services import IN_PAYLOAD as IN_PAYLOAD
from ctbench.formats.services import Limits, Service

FORMAT = 1
TABLE = "application"

_WORD = r"[^\x00]*"
# No step may be . or .., and none may hold what separates the fields of an engine's options.
_STEPS = r"(/(?!\.\.?(/|$))[\w.+@-]+)+"
_NOT_VOLUMES = r"(?!/(dev|proc|sys)(/|$))"
_WORDS = 'a list of words, such as ["mosquitto", "-v"]'
_PATTERN = "a regular expression, in 'single quotes'"

IMAGE = text("application.*.image", "", r"[^\x00-\x1f]+", 'an archive\'s path, or "payload"')
COMMAND = texts("application.*.command", _WORD, _WORDS)
ENVIRONMENT = texts(
    "application.*.environment", r"[A-Za-z_]\w*=[^\x00-\x1f]*", 'a list such as ["TZ=UTC"]'
)
DEVICES = texts("application.*.devices", f"/dev{_STEPS}", 'a list such as ["/dev/ttyUSB0"]')
VOLUMES = texts(
    "application.*.volumes",
    _NOT_VOLUMES + _STEPS,
    'a list of folders inside the application, such as ["/data"], with no .. in them',
)
PORTS = wholes("application.*.ports", [], 1, 65535)
BUS_NAMES = texts("application.*.dbus_names", r"[\w-]+(\.[\w-]+)+", 'a list such as ["org.a.B"]')
NETWORK = choice("application.*.network", "bridge", ("bridge", "host"))
MEMORY_MIB = whole("application.*.memory_mib", 0, 0, 1_000_000)
CPUS = number("application.*.cpus", 0, 0, 256)
PROCESSES = whole("application.*.processes", 0, 0, 1_000_000)
READY_PORT = whole("application.*.ready_port", 0, 0, 65535)
READY_LOG = text("application.*.ready_log", "", r".*", _PATTERN)
LOAD = texts("application.*.load", _WORD, _WORDS)
COUNT = text("application.*.count", "", r".*", _PATTERN)
SETTINGS = (
    *(IMAGE, COMMAND, ENVIRONMENT, DEVICES, VOLUMES, PORTS, BUS_NAMES, NETWORK),
    *(MEMORY_MIB, CPUS, PROCESSES, READY_PORT, READY_LOG, LOAD, COUNT),
)

_SUITES = ("application", "headroom")


class Manifest(NamedTuple):
    """`command`, `environment`, `folder` and `user` are the image's own."""

    sha256: str  # Of NAME.tar.gz.
    architecture: str  # As OCI names it: arm64, arm, amd64.
    unpacked_bytes: int
    command: list[str]
    environment: list[str]
    folder: str
    user: str

    def encode(self) -> bytes:
        return json.dumps({"format": FORMAT, **self._asdict()}, indent=2).encode() + b"\n"


_NO_MANIFEST = Manifest("", "", 0, [], [], "", "")


def names(plan: Plan) -> list[str]:
    return plan.names(TABLE)


def with_archives(plan: Plan) -> list[str]:
    return [name for name in names(plan) if plan.of(name, IMAGE) != IN_PAYLOAD]


def archive_path(name: str) -> str:
    """Below the plan's folder on the card."""
    return f"{card.APPLICATIONS_FOLDER}/{name}.tar.gz"


def manifest_path(name: str) -> str:
    return f"{card.APPLICATIONS_FOLDER}/{name}.json"


def read_manifest(folder: Path, name: str) -> Manifest:
    path = folder / manifest_path(name)
    remedy = "On your computer, run: ctbench add CARD --plan PLAN"
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") != FORMAT:
            raise InputError("Another version of ctbench wrote this.", remedy, path)
        return Manifest(**fields)
    except FileNotFoundError:
        raise InputError(f"The application {name} is not on the card.", remedy, path) from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("This manifest is damaged.", remedy, path) from None


def services(plan: Plan) -> list[Service]:
    """Those of a plan that lies on a card, beside its manifests."""
    return [_service(plan, name) for name in names(plan)]


def _service(plan: Plan, name: str) -> Service:
    image = name if name in with_archives(plan) else IN_PAYLOAD
    own = read_manifest(plan.path.parent, name) if image == name else _NO_MANIFEST
    return Service(
        name,
        plan.of(name, COMMAND) or own.command,
        image,
        plan.of(name, NETWORK),
        (*own.environment, *plan.of(name, ENVIRONMENT)),
        own.folder,
        own.user,
        volumes=tuple(plan.of(name, VOLUMES)),
        devices=tuple(plan.of(name, DEVICES)),
        bus_names=tuple(plan.of(name, BUS_NAMES)),
        ports=tuple(plan.of(name, PORTS)),
        limits=Limits(plan.of(name, MEMORY_MIB), plan.of(name, CPUS), plan.of(name, PROCESSES)),
        ready_port=plan.of(name, READY_PORT),
        ready_log=plan.of(name, READY_LOG),
        load=tuple(plan.of(name, LOAD)),
        counted=plan.of(name, COUNT),
    )


def check(plan: Plan, suites: Collection[str]) -> None:
    """What no one key shows: refuses a plan whose applications could not be measured."""
    wanted = [suite for suite in _SUITES if suite in suites]
    if wanted and not names(plan):
        cause = f'The suite "{wanted[0]}" has no application to measure.'
        raise plan.error("suites", cause, "Add a table such as [application.broker].")
    for name in names(plan):
        table = f"{TABLE}.{name}"
        if not wanted:
            remedy = 'Name "application" or "headroom" in suites, above the first [table].'
            raise plan.error(table, f"No suite would run {name}.", remedy)
        if name == IN_PAYLOAD:
            raise plan.error(table, f"The name {name} is taken.", "Choose another.")
        if not plan.of(name, IMAGE):
            raise plan.error(table, f"{name} has no image.", f"Give image: {IMAGE.expects}.")
        if plan.of(name, IMAGE) == IN_PAYLOAD and not plan.of(name, COMMAND):
            raise plan.error(table, f"{name} has no command.", f"Give command: {_WORDS}.")
        if plan.of(name, COUNT) and not plan.of(name, LOAD):
            cause = "count looks at the lines that load prints, and there is no load."
            raise plan.error(f"{table}.count", cause, "Give load, or remove count.")
        for setting in (READY_LOG, COUNT):
            try:
                re.compile(plan.of(name, setting))
            except re.error as error:
                key = setting.key.replace("*", name)
                cause = f"{key} is not a regular expression: {error}."
                raise plan.error(key, cause, "Put \\ before ( [ * + ? to mean them.") from None
