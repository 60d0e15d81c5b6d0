"""Proves a variant of Docker or balenaEngine from what the daemons and their containers show."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ctbench.agent.bench import Bench
from ctbench.agent.engines.docker import Docker
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments.processes import processes
from ctbench.agent.services import tool_exec
from ctbench.agent.variants import proof
from ctbench.agent.variants.proof import Proofs
from ctbench.formats.apps.services import Port, Service
from ctbench.formats.engines.docker import CRI_PLUGINS
from ctbench.formats.variants import Variant, documents

_LABEL = "ctbench.variant"
_PORT = 47391
_REPORTED: dict[str, Callable[[dict[str, Any]], object]] = {
    "debug": lambda info: info["Debug"],
    "default-runtime": lambda info: info["DefaultRuntime"],
    "experimental": lambda info: info["ExperimentalBuild"],
    "features.containerd-snapshotter": lambda info: "snapshotter" in str(info["DriverStatus"]),
    "live-restore": lambda info: info["LiveRestoreEnabled"],
    "log-driver": lambda info: info["LoggingDriver"],
    "storage-driver": lambda info: info["Driver"],
}


def marked(variant: Variant, digest: str) -> Variant:
    """The daemon reports its labels, and so shows which file it has read."""
    own = variant.settings.get("labels", [])
    if not variant.settings or not isinstance(own, list):
        return variant
    return variant._replace(settings={**variant.settings, "labels": [*own, f"{_LABEL}={digest}"]})


def prove(variant: Variant, engine: Docker, digest: str) -> Proofs:
    daemon = engine.daemon
    if variant.settings or variant.runtime:
        info = json.loads(engine.commands.run(engine.program, "info", "--format={{json .}}"))
    if variant.runtime:
        yield proof.reported(("runtime",), variant.runtime, info["DefaultRuntime"], daemon)
    for place, value in documents.leaves(variant.settings, ("settings",)):
        if f"{_LABEL}={digest}" not in (info["Labels"] or ()):
            raise proof.ineffective(place, f"{daemon} has not read its daemon.json")
        if read := _REPORTED.get(".".join(place[1:])):
            yield proof.reported(place, value, read(info), daemon)
        else:
            yield place, f"{daemon} has read it, and refuses keys that it does not know"
    if variant.containerd:
        yield from _of_containerd(variant, engine)


def prove_with_container(variant: Variant, engine: Docker, bench: Bench) -> Proofs:
    """For what shows only while a container runs."""
    if not {"userland-proxy", "log-opts"} & variant.settings.keys():
        return
    service = Service("variant", [], ports=(Port(_PORT, _PORT, is_local=True),))
    with tool_exec.opened(bench, service, "bridge") as (shell,):
        asked = ("inspect", "--format={{json .HostConfig.LogConfig}}", shell.container.full_name)
        options = json.loads(engine.commands.run(engine.program, *asked))["Config"] or {}
        has_proxy = any({"-host-port", str(_PORT)} <= {*one.command} for one in processes())
    for name, value in variant.settings.get("log-opts", {}).items():
        place = ("settings", "log-opts", name)
        yield proof.reported(place, value, options.get(name), "a container")
    if "userland-proxy" in variant.settings:
        sign = f"a published port has {'a' if has_proxy else 'no'} proxy process"
        if has_proxy != variant.settings["userland-proxy"]:
            raise proof.ineffective(("settings", "userland-proxy"), sign)
        yield ("settings", "userland-proxy"), sign


def refusal(variant: Variant, engine: Docker) -> StepFailed:
    """Why the daemons did not start."""
    said = "\n".join(engine.commands.unit_log(unit, 30) for unit in engine.units)
    listed = re.search(r"don't match any configuration option: (.*)", said)
    for key in listed[1].split(", ") if listed else ():
        if key in variant.settings:
            return proof.unknown(("settings", key), engine.daemon)
    causes = [line for line in said.splitlines() if re.search(r"unable to|failed to|rror", line)]
    words = f"{engine.daemon} does not start with the variant's settings"
    return StepFailed.own("variant", words, "\n".join(dict.fromkeys(causes)) or said)


def _of_containerd(variant: Variant, engine: Docker) -> Proofs:
    """It passes over keys that it does not know, so they are looked for among its defaults."""
    process = Path("/proc", proof.main_pid(engine.commands, engine.units[1]))
    if not process.exists():
        raise proof.ineffective(("containerd",), f"{engine.units[1]} is not running")
    words = (process / "cmdline").read_text().rstrip("\0").split("\0")[1:]
    program = (process / "exe").readlink()
    known, used = (
        tomllib.loads(engine.commands.run(program, *words, "config", what))
        for what in ("default", "dump")
    )
    for place, value in documents.leaves(variant.containerd, ("containerd",)):
        if not _is_known(known, place[1:]):
            raise proof.unknown(place, "containerd")
        found = documents.value_at(used, place[1:])
        if place[1:] == ("disabled_plugins",):
            for name in set(value) - {*known["plugins"], *CRI_PLUGINS}:
                raise proof.unknown((*place, name), "containerd")
            # A later version adds the plugins into which it has split one of these.
            found = value if set(value) <= set(found) else found
        if place[1:] != ("version",):  # It is migrated.
            yield proof.reported(place, value, found, "containerd")


def _is_known(defaults: dict[str, Any], place: documents.Place) -> bool:
    """An empty table of the defaults takes keys of the user's choice."""
    is_open = any(documents.value_at(defaults, place[:n]) == {} for n in range(1, len(place)))
    return is_open or documents.value_at(defaults, place) is not None
