"""scripts/check-features, which makes the manual's table of what has run."""

import runpy
import shutil
from pathlib import Path

import pytest
from support.synthetic import measurement, write_run

from ctbench.formats import planning
from ctbench.formats.suites import storage

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "scripts/check-features"))


def column(folder, engine):
    rows = [line.strip("| ").split(" | ") for line in SCRIPT["table"](folder).splitlines()]
    place = rows[0].index(engine)
    return {row[0]: row[place] for row in rows[2:] if len(row) > 1}


@pytest.mark.parametrize("plan", SCRIPT["PLANS"].values(), ids=SCRIPT["PLANS"])
def test_its_plans_are_valid(plan):
    assert planning.load(str(plan)).boots == 1


@pytest.mark.parametrize("engine", ["docker", "podman", "lxc", "flatpak"])
def test_each_fault_and_cut_has_run_in_the_kept_results(engine, tmp_path):
    shutil.copytree(ROOT / "tests/data/soak/results/faults", tmp_path / "updates")
    cells = column(tmp_path, engine)
    troubles = [word for title, word in cells.items() if "fault" in title or "power cut" in title]
    assert troubles == ["ran"] * 6
    assert cells["a `delta` update"].startswith("cannot" if engine == "docker" else "ran")
    assert cells["`idle`"] == "–"


def test_a_figure_that_is_missing_for_an_unknown_reason_is_a_failure(tmp_path):
    gaps = {"docker": "`du` ended with status 1", "lxc": "lxc has no volumes"}
    for engine, reason in gaps.items():
        values = storage.TOTAL.of(250) | storage.SYSTEM.lacking(reason)
        write_run(tmp_path / "suites", engine, 1, [measurement("storage", 1, values)])
    assert column(tmp_path, "docker")["`storage`"].startswith("failed")
    assert column(tmp_path, "lxc")["`storage`"] == "ran"
    assert column(tmp_path, "lxc")["`cpu`"].startswith("failed")  # Its plan ran without it.


def test_the_manuals_table_is_that_of_the_kept_results():
    table = SCRIPT["table"](ROOT / "tests/data/features")
    assert table in (ROOT / "docs/checked.md").read_text("utf-8")
    assert "failed" not in table
