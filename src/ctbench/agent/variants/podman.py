"""Proves a variant of Podman, which passes over keys that it does not know."""

import json
import os
import re
from pathlib import Path

from ctbench.agent import paths
from ctbench.agent.engines.podman import Podman
from ctbench.agent.failures import StepFailed
from ctbench.agent.variants import proof
from ctbench.agent.variants.proof import Proofs
from ctbench.formats.engines.podman import CONTAINERS_FILE, STORAGE_FILE
from ctbench.formats.variants import Variant, documents, files

# Where `podman info` tells each of these.
_REPORTED = {
    "containers.log_driver": ("host", "logDriver"),
    "engine.cgroup_manager": ("host", "cgroupManager"),
    "engine.database_backend": ("host", "databaseBackend"),
    "engine.events_logger": ("host", "eventLogger"),
    "network.network_backend": ("host", "networkBackend"),
    "storage.driver": ("store", "graphDriverName"),
    "storage.transient_store": ("store", "transientStore"),
}
_TRIAL = paths.RUNTIME / "key-trial.conf"


def prove(variant: Variant, engine: Podman) -> Proofs:
    if not (variant.settings or variant.runtime):
        return
    said = engine.commands.run(engine.program, "info", "--format=json", check=False)
    if not (printed := re.search(r"^{$.*^}$", said, re.MULTILINE | re.DOTALL)):
        raise refusal(engine)
    info = json.loads(printed[0])
    if variant.runtime:
        runtime = Path(info["host"]["ociRuntime"]["name"]).name
        yield proof.reported(("runtime",), variant.runtime, runtime, "podman")
    # It warns of these for storage.conf alone.
    undecoded = " ".join(re.findall(r"Failed to decode the keys (.*) from", said.replace("\\", "")))
    for place, value in documents.leaves(variant.settings, ("settings",)):
        key = documents.dotted(place[1:])
        if key in _REPORTED:
            yield proof.reported(place, value, documents.value_at(info, _REPORTED[key]), "podman")
        elif place[1] == "storage":
            if f'"{key}"' in undecoded:
                raise proof.unknown(place, "podman")
            if info["store"]["configFile"] != STORAGE_FILE:
                raise proof.ineffective(place, f"podman has not read {STORAGE_FILE}")
            yield place, "podman has read it, and warns of keys that it does not know"
        else:
            if not _knows(engine, key):
                raise proof.unknown(place, "podman")
            if other := _overriding(engine, place, value):
                raise proof.ineffective(place, f"{other} overrides it")
            yield place, "podman knows the key, and nothing overrides it"


def _knows(engine: Podman, key: str) -> bool:
    """It refuses a value of the wrong type only for a key that it knows. No key takes this one."""
    _TRIAL.write_text(f"{key} = [[1]]\n", encoding="utf-8")
    command = ("env", f"CONTAINERS_CONF={_TRIAL}", engine.program, "--version")
    return str(_TRIAL) in engine.commands.run(*command, check=False)


def _overriding(engine: Podman, place: documents.Place, value: object) -> str:
    """A file that Podman reads later, or in place of the variant's. The sandbox has none."""
    if engine.private:
        return ""
    later = sorted(Path(f"{CONTAINERS_FILE}.d").glob("*.conf"))
    later += Path("/root/.config/containers").glob("containers.conf")
    for file in later:
        own = documents.value_at(files.parsed(file.name, file.read_text()), place[1:])
        if own not in (None, value):
            return str(file)
    return next((name for name in os.environ if name.startswith("CONTAINERS_CONF")), "")


def refusal(engine: Podman) -> StepFailed:
    said = engine.commands.run(engine.program, "info", "--format={{.Host.Arch}}", check=False)
    return StepFailed.own("variant", "podman does not run with the variant's settings", said)
