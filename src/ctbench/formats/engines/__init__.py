"""Each module here whose name starts with a letter declares an engine as `SPEC`.

Host and device both read it. Its namesake in `agent/engines` is the driver.
"""

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from ctbench.formats.apps.services import Network, Service
from ctbench.formats.variants import Document, TuningOption, Variant
from ctbench.formats.variants.documents import Place

UpdateKind = Literal["plain", "delta"]

NAMESPACE_OPTIONS = ("IPC_NS", "NET_NS", "PID_NS", "UTS_NS", "SECCOMP_FILTER")
_BRIDGE_OPTIONS = ("BRIDGE", "VETH", "NF_NAT")
ROOT_UPDATES: Mapping[UpdateKind, str] = {
    "plain": "the whole root",
    "delta": "rsync",
}


class Upkeep(NamedTuple):
    """What cannot be measured, as of Yocto 6.0's recipes."""

    licence: str
    maintainer: str
    yocto: str
    update: str


class Tuning(NamedTuple):
    """What a variant can set of an engine, and what is worth trying."""

    takes: tuple[str, ...] = ()  # Of a variant's keys `settings`, `runtime` and `containerd`.
    # The keys that a variant adds to each of the engine's files, by the file's path.
    files: Callable[[Variant], Mapping[str, Document]] = lambda variant: {}
    # What the keys are laid over where there is no such file yet.
    new_files: Mapping[str, Document] = {}
    # Why a key cannot be set, if so, as the rest of a sentence about it.
    refusal: Callable[[Place], str] = lambda place: ""
    # The beginnings of the keys that need no store of their own.
    sharing_store: tuple[str, ...] = ()
    # What the kernel needs for an OCI runtime, beyond what the engine needs.
    runtime_kernel_options: Mapping[str, tuple[str, ...]] = {}
    catalogue: tuple[TuningOption, ...] = ()


class EngineSpec(NamedTuple):
    name: str
    order: int = 100  # Its place wherever engines are listed.
    colour: str = ""
    upkeep: Upkeep | None = None

    networks: tuple[Network, ...] = ("bridge", "host")  # The first is its usual one.
    holds_stacks: bool = True
    # Yields what a service would lack or get differently, each as the rest of a sentence about it.
    gaps: Callable[[Service], Iterable[str]] = lambda service: ()
    update_methods: Mapping[UpdateKind, str] = {}
    can_harden: bool = True
    tuning: Tuning = Tuning()

    kernel_options: tuple[str, ...] = ()  # Beyond those that a bridge needs.
    needs_controllers: bool = False  # Those of cgroups by which it sets limits.
    units: tuple[str, ...] = ()  # Its daemons; the first starts those of the others that it needs.
    client: str = ""  # Its program with Docker's command line, if it has one.
    api_socket: str = ""  # Where it serves Docker's API, as it is installed.

    yocto_packages: tuple[str, ...] | None = None  # With None, `ctbench ship` does not cover it.

    debian_packages: tuple[str, ...] | None = None  # With None, the demo does not offer it.
    in_every_demo: bool = False  # Every guest holds it, and a demo that names no engine boots it.

    # What `ctbench ssh` needs installed. None if it cannot be kept apart from the owner's own.
    programs: tuple[str, ...] | None = None
    owner_units: tuple[str, ...] = ()  # Patterns for the units of an owner's installation.
    owner_programs: tuple[str, ...] = ()  # The programs by which the owner's other units use it.

    def all_kernel_options(self, runtime: str = "") -> tuple[str, ...]:
        return (
            *self.kernel_options,
            *(_BRIDGE_OPTIONS if "bridge" in self.networks else ()),
            *self.tuning.runtime_kernel_options.get(runtime, ()),
        )

    def other_network(self, service: Service, subject: str) -> list[str]:
        """`subject` is what the sentence calls the engine."""
        what = f"is on the {self.networks[0]} network"
        said = f"{what}: {subject} cannot give it another"
        if self.networks == ("bridge",):
            said = not_yet(what, f"give {subject} another")
        return [] if service.network in self.networks else [said]

    def refusal(self, services: Sequence[Service]) -> str:
        """Why it cannot run them at all, if so."""
        stack = [service for service in services if service.is_layered]
        if stack and not self.holds_stacks:
            return "ctbench does not yet give this engine a compose file"
        listeners: dict[tuple[int, str], str] = {}
        for service in stack if "bridge" not in self.networks else ():
            for port, protocol in service.listening_ports:
                first = listeners.setdefault((port, protocol), service.name)
                if first != service.name:
                    both = f"{first} and {service.name} both listen on the port {port}"
                    return f"{both}, and there is only the host's network"
        return ""


def cannot(what: str, verb: str) -> str:
    """A gap that is the engine's own."""
    return f"{what}: this engine cannot {verb}"


def not_yet(what: str, verb: str = "pass that to this engine") -> str:
    """A gap that is ctbench's, and so says nothing against the engine."""
    return f"{what}: ctbench does not yet {verb}"


def engine_names() -> list[str]:
    return sorted(path.stem.replace("_", "-") for path in Path(__file__).parent.glob("[a-z]*.py"))


@cache
def engine_specs() -> dict[str, EngineSpec]:
    modules = (f"{__name__}.{name.replace('-', '_')}" for name in engine_names())
    specs = (importlib.import_module(module).SPEC for module in modules)
    return {spec.name: spec for spec in sorted(specs, key=lambda spec: spec.order)}
