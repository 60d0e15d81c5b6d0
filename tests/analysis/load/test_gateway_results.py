"""The gateway's kept results hold what a compose file is measured for, and answer the example."""

import json
from pathlib import Path

from support.commands import compared, ctbench, saved

ROOT = Path(__file__).parents[3]
RESULTS = ROOT / "tests/data/gateway/results"
EXAMPLE = ROOT / "examples/device.toml"


def test_every_engine_did_the_same_work_and_told_each_services_cost():
    entries, document = compared(RESULTS)
    engines = {folder.name for folder in RESULTS.iterdir()} - {"baseline"}
    assert engines == {"balena", "docker", "docker-tuned", "lxc", "nspawn", "podman"}
    for engine in engines:
        assert abs(entries[engine, "application.work"]["percent"]) < 5
        each = [f"application.service.{name}" for name in ("broker", "bridge", "web")]
        assert all(entries[engine, f"{service}.cpu"]["mean"] > 0 for service in each)
        memory = sum(entries[engine, f"{service}.memory"]["mean"] for service in each)
        assert abs(memory - entries[engine, "application.memory.workloads"]["mean"]) < 1
        assert (
            document["facts"][engine]["application"] == document["facts"]["baseline"]["application"]
        )


def test_the_example_budget_names_a_winner_and_leaves_none_undecided():
    said = ctbench("choose", RESULTS, "--budget", EXAMPLE, "--format", "json").stdout
    assert json.loads(said)["best"] == ["nspawn"]
    screen = ctbench("choose", RESULTS, "--budget", EXAMPLE).stdout
    assert "undecided" not in screen and "simulated" not in screen


def test_with_no_preference_equivalent_engines_tie(tmp_path):
    device = "[device]" + EXAMPLE.read_text().partition("[device]")[2]
    said = ctbench("choose", RESULTS, "--budget", saved(tmp_path, device, "budget.toml")).stdout
    assert said.startswith("lxc and nspawn tie as the best.\n")
    assert said.count("joint best") == 2
