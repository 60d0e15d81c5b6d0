"""What a release gave its users still holds."""

import json
import lzma
import re
from pathlib import Path

import pytest
from support.commands import compared

from ctbench.formats import planning
from ctbench.formats.engines import engine_specs

TESTS = Path(__file__).parent
RELEASED = TESTS / "data/released"
COUNTED_TWICE = ("storage.store", "storage.total")
DIGESTS = {
    "smoke": "6ec52efd",
    "hour": "a3a6bf43",
    "study": "4d10177e",
    "gateway": "f8f952e5",
    "lee": "b9ebd6f9",
    "morabito": "c676098e",
    "babar": "07081dc3",
}
# The engines' boots rise or fall by enough to explain the difference.
WITHHELD = {
    ("data/mosquitto", "lxc", "application.memory_used"): "may be drift",
    ("data/released/results", "lxc", "workload.memory.system"): "may be drift",
}


def test_the_presets_keep_their_digests():
    assert {name: planning.load(name).digest() for name in DIGESTS} == DIGESTS


@pytest.mark.parametrize(
    "folder", ["data/released/results", "data/suites", "data/mosquitto", "data/shootout"]
)
def test_kept_results_compare_as_they_did(folder):
    pinned = RELEASED / f"compare-{Path(folder).name}.json.xz"
    then = json.loads(lzma.decompress(pinned.read_bytes()))
    entries, now = compared(TESTS / folder)
    for old in then["comparisons"]:
        if old["engine"] in ("docker", "balena") and old["metric"] in COUNTED_TWICE:
            assert entries[old["engine"], old["metric"]]["mean"] is None
            continue
        if why := WITHHELD.get((folder, old["engine"], old["metric"])):
            old |= {"verdict": "inconclusive", "no_verdict": why}
        new = entries[old["engine"], old["metric"]]
        assert {key: new[key] for key in old} == pytest.approx(old)
    for key in ("baseline", "growth", "facts"):
        assert now[key] == then[key]
    kept = [words for words in now["warnings"] if not re.search("^Drift across|store twice", words)]
    assert sorted(map(names_in, kept)) == sorted(map(names_in, then["warnings"]))


def names_in(warning):
    """Its engines, metrics and figures. The words around them may change."""
    engines = "|".join(engine_specs())
    return sorted(set(re.findall(rf"\b(?:{engines})\b|\w+\.[\w.*]*[\w*]|\d+", warning)))
