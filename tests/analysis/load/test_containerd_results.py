"""The kept results of Docker with containerd's store, and of Podman 5."""

from pathlib import Path

import pytest
from support.commands import compared, records_in

from ctbench.formats.results import holds

RESULTS = Path(__file__).parents[2] / "data/containerd/results"
ENGINES = ["docker", "flatpak", "lxc", "podman"]


@pytest.fixture(scope="module")
def entries():
    return compared(RESULTS)[0]


@pytest.mark.parametrize("engine", ENGINES)
def test_each_engine_was_calibrated_and_updated(entries, engine):
    doses = [dose for record in records_in(RESULTS / engine) for dose in record.get("doses", [])]
    assert len(doses) > 10
    assert all(map(holds, doses))
    assert entries[engine, "update.library.plain.wire"]["mean"] > 1


@pytest.mark.parametrize("engine", ENGINES)
def test_no_engine_makes_a_service_with_a_health_check_cheaper(entries, engine):
    assert entries[engine, "application.service.broker.cpu"]["difference"] > 0


def test_dockers_cpu_overhead_is_nearly_all_fixed(entries):
    fixed, whole = (entries["docker", f"workload.{n}"]["difference"] for n in ("cpu_fixed", "cpu"))
    assert 0.9 * whole < fixed < whole
