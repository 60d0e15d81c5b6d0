"""The gateway's kept results hold what a compose file is measured for."""

from pathlib import Path

from support.commands import compared

RESULTS = Path(__file__).parents[2] / "data/compose/results"


def test_every_engine_did_the_same_work_and_told_each_services_cost():
    entries, document = compared(RESULTS)
    engines = {folder.name for folder in RESULTS.iterdir()} - {"baseline"}
    assert engines == {"balena", "docker", "flatpak", "lxc", "nspawn", "podman"}
    for engine in engines:
        assert abs(entries[engine, "application.work"]["percent"]) < 5
        each = [f"application.service.{name}" for name in ("broker", "bridge", "web")]
        assert all(entries[engine, f"{service}.cpu"]["mean"] > 0 for service in each)
        memory = sum(entries[engine, f"{service}.memory"]["mean"] for service in each)
        assert abs(memory - entries[engine, "application.memory.workloads"]["mean"]) < 1
        assert (
            document["facts"][engine]["application"] == document["facts"]["baseline"]["application"]
        )
