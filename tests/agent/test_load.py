"""An application's load, which runs in a chroot of its image."""

import os

import pytest

from ctbench.agent.peer import load
from ctbench.workloads import tally

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root may change its root folder")


def run(folder, root, *command):
    given = {"root": str(root), "command": command, "environment": [], "count": "^done$"}
    load.started(given, tally.Tally(folder, "load"))()
    return tally.read(folder, "load").total, tally.trouble(folder, "load")


def test_its_lines_are_counted_until_it_ends(tmp_path):
    script = "echo done; echo done; echo refused; exit 3"
    assert run(tmp_path, "/", "sh", "-c", script) == (2, "it ended with status 3. refused")


def test_a_program_that_only_the_device_has_is_named(tmp_path):
    total, trouble = run(tmp_path, tmp_path, "sh")
    assert total == 0
    assert "must be in the service's image" in trouble and "'sh'" in trouble
