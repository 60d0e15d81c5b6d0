"""Proves a variant of Podman, which passes over keys that it does not know and logs that."""

import json
import re
from pathlib import Path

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


def prove(variant: Variant, engine: Podman) -> Proofs:
    if not (variant.settings or variant.runtime):
        return
    said = engine.commands.run(engine.program, "--log-level=debug", "info", "-fjson", check=False)
    if not (printed := re.search(r"^{$.*^}$", said, re.MULTILINE | re.DOTALL)):
        raise refusal(engine)
    info, log = json.loads(printed[0]), said.replace('\\"', '"')
    if variant.runtime:
        runtime = Path(info["host"]["ociRuntime"]["name"]).name
        yield proof.reported(("runtime",), variant.runtime, runtime, "podman")
    undecoded = " ".join(re.findall(r"Failed to decode the keys (.*) from", log))
    for place, value in documents.leaves(variant.settings, ("settings",)):
        key = documents.dotted(place[1:])
        if f'"{key}"' in undecoded:
            raise proof.unknown(place, "podman")
        if key in _REPORTED:
            yield proof.reported(place, value, documents.value_at(info, _REPORTED[key]), "podman")
            continue
        if place[1] == "storage":
            read = [info["store"]["configFile"]]
        else:
            read = re.findall(r'Merged system config "(.*?)"', log)
        _require_last_word(place, value, read)
        yield place, "podman has read it, and knows the key"


def _require_last_word(place: documents.Place, value: object, read: list[str]) -> None:
    """`read` are the files that Podman has read, of which a later one wins."""
    ours = STORAGE_FILE if place[1] == "storage" else CONTAINERS_FILE
    if ours not in read:
        raise proof.ineffective(place, f"podman has not read {ours}")
    for path in read[read.index(ours) + 1 :]:
        other = documents.value_at(files.parsed(path, Path(path).read_text()), place[1:])
        if other not in (None, value):
            raise proof.ineffective(place, f"{path} overrides it")


def refusal(engine: Podman) -> StepFailed:
    said = engine.commands.run(engine.program, "info", "--format={{.Host.Arch}}", check=False)
    return StepFailed.own("variant", "podman does not run with the variant's settings", said)
