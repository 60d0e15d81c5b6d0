"""The manual's CI job, on made-up results laid out as its downloads would be."""

import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from support.commands import ctbench
from support.synthetic import measurement, value, write_run

PAGE = (Path(__file__).parents[3] / "docs/guides/ci.md").read_text(encoding="utf-8")
BUDGET, PLAN, WORKFLOW = re.findall(r"```(?:toml|yaml)\n(.*?)```", PAGE, re.DOTALL)


def guest(root, engine, instructions):
    for boot in range(4):
        values = {
            "workload.memory_corrected": value(80 + boot / 10),
            "workload.cpu_per_message": value(instructions + boot / 100, "M instructions", "cpu"),
            "storage.total": value(300, kind="storage"),
        }
        records = [measurement("workload", 1, values)]
        write_run(root, engine, boot + 2, records, reality={"cpu": "counted"})


@pytest.mark.parametrize(
    ("now", "status", "words"),
    [
        ({"docker": 5, "lxc": 5}, 0, "## Passed: 6 of 6"),
        ({"docker": 6}, 1, "## Failed: 2 of 6 limits held; 1 broken; 3 missing"),
    ],
)
def test_the_gate_step(tmp_path, now, status, words):
    for engine in re.search(r"engine: \[(.*)]", WORKFLOW)[1].split(", "):
        guest(tmp_path / "main" / f"results-{engine}", engine, 5)
    for engine, instructions in now.items():
        guest(tmp_path / "results", engine, instructions)
    (tmp_path / "ci").mkdir()
    (tmp_path / "ci" / "budget.toml").write_text(BUDGET)
    (tmp_path / "ci" / "plan.toml").write_text(PLAN)
    ctbench("plan", tmp_path / "ci" / "plan.toml")

    step = dedent(WORKFLOW.rpartition("run: |\n")[2])
    script = 'ctbench() { "$PYTHON" -m ctbench "$@"; }\n' + step
    environment = os.environ | {"PYTHON": sys.executable, "GITHUB_STEP_SUMMARY": "summary.md"}
    done = subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=environment)
    summary = (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert (done.returncode, words in summary, "\nSince main" in summary) == (status, True, True)
