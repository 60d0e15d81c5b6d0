"""Released names that now live elsewhere. Importing this keeps them importable as they were."""

import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# By module: where to look for a name that it no longer has, and OLD=MODULE:NEW for a changed one.
# A star stands for the module's own name, and NEW() is called with that.
MOVED: dict[str, tuple[str, ...]] = {
    "agent.applications": ("formats.suites.application",),
    "agent.bench": ("formats.metrics",),
    "agent.board": ("Board=agent.gauges:Gauges",),
    "agent.boot": ("Outcome=agent.boot:BootEnd",),
    "agent.findings": ("formats.metrics",),
    "agent.markers": ("formats.markers",),
    "agent.plans": ("formats.planning", "agent.suites"),
    "agent.run": ("Run=agent.run:Runner",),
    "agent.scenario": ("formats.suites.workload", "Workloads=agent.scenario:workloads"),
    "agent.settings": ("formats.settings",),
    "agent.shells": ("formats.suites",),
    "agent.suites.*": ("formats.suites.*", "SUITE=agent.suites:load()"),
    "agent.suites.network": ("Named=formats.metrics:Values",),
    "agent.summary": ("Summary=agent.summary:SummaryFile",),
    "analysis.catalogue": (
        "COUNTER=formats.suites.network:COUNTER.name",
        "IDLE_CONTAINERS=formats.suites.footprint:WITH_IDLE.name",
        "STREAM=formats.suites.network:STREAM.name",
    ),
    "formats.results": ("Run=formats.results:Header",),
    "power.attach": ("Outcome=power.attach:Attachments",),
    "power.summary": ("Summary=power.summary:LogSummary",),
    "qemu.forecast": ("targets.forecast",),
    "qemu.guest": ("Outcome=targets:Ending", "Running=qemu.guest:Console"),
    "qemu.session": ("targets.session",),
}


def _places(module: str) -> list[str]:
    own = module.removeprefix("ctbench.")
    package, _, name = own.rpartition(".")
    rows = (*MOVED.get(own, ()), *MOVED.get(f"{package}.*", ()))
    return [row.replace("*", name) for row in rows]


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        for row in () if name.startswith("_") else _places(self.__name__):
            old, _, place = row.rpartition("=")
            home, _, path = place.partition(":")
            if old in ("", name):
                found: Any = importlib.import_module(f"ctbench.{home}")
                for step in (path or name).removesuffix("()").split("."):
                    found = getattr(found, step, None)
                if found is not None:
                    return found(self.__name__.rpartition(".")[2]) if "()" in path else found
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


class _Loader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not name.startswith("ctbench.") or not _places(name):
            return None
        spec = PathFinder.find_spec(name, path)
        if not spec and name.removeprefix("ctbench.") not in MOVED:
            return None
        spec = spec or ModuleSpec(name, None)
        spec.loader = _Loader(name, spec.origin or "")
        return spec


sys.meta_path.insert(0, _Finder())
