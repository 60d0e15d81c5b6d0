"""Users' applications: what a plan says of one, and how it lies on the card.

`applications/NAME.tar.gz` is its root file system, and `applications/NAME.json` its manifest.
Where the plan names a compose file, its tables add to that file's services instead.
"""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from ctbench.formats import card
from ctbench.formats.apps import stacks
from ctbench.formats.apps.services import IN_PAYLOAD, Limits, Mount, Port, Service
from ctbench.formats.errors import InputError
from ctbench.formats.plan import (
    Plan,
    Setting,
    choice,
    flag,
    number,
    paths,
    private,
    text,
    texts,
    whole,
    wholes,
)

FORMAT = 1
TABLE = "application"

_WORD = r"[^\x00]*"
# No step may be . or .., and none may hold what separates the fields of an engine's options.
_STEPS = r"(/(?!\.\.?(/|$))[\w.+@-]+)+"
_NOT_VOLUMES = r"(?!/(dev|proc|sys)(/|$))"
_WORDS = 'a list of words, such as ["mosquitto", "-v"]'
_PATTERN = "a regular expression, in 'single quotes'"

COMPOSE = paths("compose", 'a compose file\'s path, such as "compose.yaml", or a list of several')
SKIP_SERVICES = texts("skip_services", r"[\w.-]+", 'a list such as ["portainer"]')
STAND_INS = texts("stand_in_devices", r"/dev(/[^\s/]+)+", 'a list such as ["/dev/ttyUSB0"]')
NEXT = text("update.to", "", r"[^\x00-\x1f]*", "the path of a compose file or an image's archive")
IMAGE = text("application.*.image", "", r"[^\x00-\x1f]+", 'an archive\'s path, or "payload"')
COMMAND = private(texts("application.*.command", _WORD, _WORDS))
ENVIRONMENT = private(
    texts("application.*.environment", r"[A-Za-z_]\w*=[^\x00-\x1f]*", 'a list such as ["TZ=UTC"]')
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
READY_LOG = private(text("application.*.ready_log", "", r".*", _PATTERN))
ONE_SHOT = flag("application.*.one_shot", False)
LOAD = private(texts("application.*.load", _WORD, _WORDS))
COUNT = private(text("application.*.count", "", r".*", _PATTERN))
# What a compose file says for itself, and what it has no words for.
_COMPOSES_OWN: tuple[Setting[Any], ...] = (
    *(COMMAND, ENVIRONMENT, DEVICES, VOLUMES, PORTS, NETWORK, MEMORY_MIB, CPUS, PROCESSES),
)
_OF_THE_PLAN: tuple[Setting[Any], ...] = (COMPOSE, SKIP_SERVICES, STAND_INS)
_ADDITIONS: tuple[Setting[Any], ...] = (BUS_NAMES, READY_PORT, READY_LOG, ONE_SHOT, LOAD, COUNT)
SETTINGS = (*_OF_THE_PLAN, IMAGE, *_COMPOSES_OWN, *_ADDITIONS)

# In a load's words: the number at which a published port is reached.
PORT_IN_LOAD = re.compile(r"\{port:(\d+)}")

_SUITES = ("application", "headroom", "soak")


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
    skipped = {*map(plain_name, plan[SKIP_SERVICES])}
    return [name for name in plan.names(TABLE) if name not in skipped]


def plain_name(service: str) -> str:
    """A compose file's name for a service, as tables, units, tags and metrics can all have it."""
    plain = re.sub(r"[^a-z0-9]+", "-", service.lower()).strip("-")
    return re.sub(r"^(?![a-z])", "s", plain)[:24].rstrip("-")


def is_named(plan: Plan) -> bool:
    return bool(plan[COMPOSE] or names(plan))


def needs_preparing(plan: Plan) -> bool:
    return bool(plan[COMPOSE] or with_archives(plan))


def with_archives(plan: Plan) -> list[str]:
    """Those that lie on the card as a root file system each."""
    if plan[COMPOSE]:
        return []
    return [name for name in names(plan) if plan.of(name, IMAGE) != IN_PAYLOAD]


def releases(plan: Plan) -> tuple[stacks.Names, ...]:
    """The old and the new one of an update, if the plan names the next release."""
    old = stacks.COMPOSED if plan[COMPOSE] else stacks.LAYERED
    return (stack_names(plan, old), stack_names(plan, stacks.NEXT)) if plan[NEXT] else ()


def stack_names(plan: Plan, names: stacks.Names = stacks.COMPOSED) -> stacks.Names:
    """Those of the row that is measured."""
    return stacks.of_variant(names, plan.overlay) if plan.overlay else names


def read_stack(plan: Plan) -> stacks.Stack:
    return stacks.read(plan.path.parent, stack_names(plan))


def archive_path(name: str) -> str:
    """Below the plan's folder on the card."""
    return f"{card.APPLICATIONS_FOLDER}/{name}.tar.gz"


def manifest_path(name: str) -> str:
    return f"{card.APPLICATIONS_FOLDER}/{name}.json"


def read_manifest(folder: Path, name: str) -> Manifest:
    path = folder / manifest_path(name)
    remedy = stacks.ADD_AGAIN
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
    """Those of a plan that lies on a card, beside its manifests, in their order of starting."""
    if plan[COMPOSE]:
        return amended(plan, read_stack(plan).services)
    listed = names(plan)
    return amended(plan, [_service(plan, name, listed[:n]) for n, name in enumerate(listed)])


def amended(plan: Plan, given: list[Service]) -> list[Service]:
    """With what their tables say of readiness and load."""
    known = [service.name for service in given]
    for name in (name for name in names(plan) if name not in known):
        cause = f"The compose file has no service {name}."
        raise plan.error(f"{TABLE}.{name}", cause, f"Name one of: {', '.join(known)}.")
    published = {str(port.published) for service in given for port in service.ports}
    for name in names(plan):
        for port in set(PORT_IN_LOAD.findall(" ".join(plan.of(name, LOAD)))) - published:
            remedy = "In {port:N}, N is the number on the host's side of a service's ports."
            raise plan.error(f"{TABLE}.{name}.load", f"No service publishes {port}.", remedy)
    return [
        service._replace(
            bus_names=tuple(plan.of(service.name, BUS_NAMES)),
            one_shot=service.one_shot or plan.of(service.name, ONE_SHOT),
            ready_port=plan.of(service.name, READY_PORT),
            ready_log=plan.of(service.name, READY_LOG),
            load=tuple(plan.of(service.name, LOAD)),
            counted=plan.of(service.name, COUNT),
        )
        for service in given
    ]


def _service(plan: Plan, name: str, earlier: list[str]) -> Service:
    own = read_manifest(plan.path.parent, name) if name in with_archives(plan) else None
    return of_table(plan, name, own)._replace(after=tuple(earlier))


def of_table(plan: Plan, name: str, manifest: Manifest | None) -> Service:
    """With no manifest, it runs in the payload."""
    image, own = (name, manifest) if manifest else (IN_PAYLOAD, _NO_MANIFEST)
    return Service(
        name,
        plan.of(name, COMMAND) or own.command,
        image,
        environment=(*own.environment, *plan.of(name, ENVIRONMENT)),
        working_folder=own.folder,
        user=own.user,
        mounts=tuple(Mount("", folder) for folder in plan.of(name, VOLUMES)),
        devices=tuple((device, device) for device in plan.of(name, DEVICES)),
        network=plan.of(name, NETWORK),
        ports=tuple(Port(port, port) for port in plan.of(name, PORTS)),
        limits=Limits(plan.of(name, MEMORY_MIB), plan.of(name, CPUS), plan.of(name, PROCESSES)),
    )


def check(plan: Plan, suites: Collection[str]) -> None:
    """What no one key shows: refuses a plan whose applications could not be measured."""
    wanted = [suite for suite in _SUITES if suite in suites]
    if wanted and not is_named(plan):
        cause = f'The suite "{wanted[0]}" has no application to measure.'
        remedy = 'Add compose = "compose.yaml", or a table such as [application.broker].'
        raise plan.error("suites", cause, remedy)
    if plan[SKIP_SERVICES] and not plan[COMPOSE]:
        cause = "A service is to be skipped, and there is no compose file."
        raise plan.error(SKIP_SERVICES.key, cause, "Name one with --compose.")
    if plan[NEXT]:
        _check_next(plan)
        wanted.append(NEXT.key)
    name_a_suite = 'Name "application", "headroom" or "soak" in suites, above the first [table].'
    if plan[COMPOSE] and not wanted and "boot" not in suites:
        raise plan.error("suites", "No suite would run the compose file.", name_a_suite)
    for name in names(plan):
        table = f"{TABLE}.{name}"
        if not wanted and not plan[COMPOSE]:
            raise plan.error(table, f"No suite would run {name}.", name_a_suite)
        if plan[COMPOSE]:
            _check_addition(plan, name)
        else:
            _check_whole(plan, name)
        if plan.of(name, COUNT) and not plan.of(name, LOAD):
            cause = "count looks at the lines that load prints, and there is no load."
            raise plan.error(f"{table}.count", cause, "Give load, or remove count.")
        for setting in (READY_LOG, COUNT):
            try:
                re.compile(plan.of(name, setting))
            except re.error as error:
                key = setting.key.replace("*", name)
                # The error's own text may quote the pattern.
                place = "" if error.pos is None else f": see its character {error.pos + 1}"
                cause = f"{key} is not a regular expression{place}."
                raise plan.error(key, cause, "Put \\ before ( [ * + ? to mean them.") from None


def _check_next(plan: Plan) -> None:
    is_compose = plan[NEXT].lower().endswith((".yaml", ".yml"))
    if not is_named(plan):
        cause = "There is a next release, and no application to update."
        remedy = "Name the present one with compose or an [application.NAME] table, or remove to."
    elif is_compose != bool(plan[COMPOSE]):
        cause = "One release is a compose file, and the other is not."
        remedy = "Give two compose files, or an application's image and the next one's archive."
    elif not is_compose and (len(names(plan)) > 1 or not with_archives(plan)):
        cause = "An image can follow only a single application with an image of its own."
        remedy = "Describe both releases as compose files."
    else:
        return
    raise plan.error(NEXT.key, cause, remedy)


def _check_addition(plan: Plan, name: str) -> None:
    for setting in _COMPOSES_OWN:
        if (key := setting.key.replace("*", name)) in plan.public():
            cause = f"{key} cannot stand beside a compose file."
            raise plan.error(key, cause, "Say it there, or in a compose.override.yaml beside it.")


def _check_whole(plan: Plan, name: str) -> None:
    table = f"{TABLE}.{name}"
    if name == IN_PAYLOAD:
        raise plan.error(table, f"The name {name} is taken.", "Choose another.")
    if not plan.of(name, IMAGE):
        raise plan.error(table, f"{name} has no image.", f"Give image: {IMAGE.expects}.")
    if plan.of(name, IMAGE) == IN_PAYLOAD and not plan.of(name, COMMAND):
        raise plan.error(table, f"{name} has no command.", f"Give command: {_WORDS}.")
    if plan.of(name, ONE_SHOT):
        cause = "one_shot is for a service of a compose file."
        raise plan.error(f"{table}.one_shot", cause, "Remove it.")
