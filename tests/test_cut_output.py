"""No command ends well when part of its standard output was lost."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

resource = pytest.importorskip("resource")
DATA = Path(__file__).parent / "data"


def _ctbench(arguments, unbuffered, before, stdout=None):
    command = [sys.executable, "-B", "-m", "ctbench", *map(str, arguments)]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    return subprocess.run(
        command, stdout=stdout, stderr=subprocess.PIPE, env=environment, preexec_fn=before
    )


@pytest.mark.parametrize(
    ("arguments", "unbuffered"),
    [
        (["export", DATA / "ssh/results"], "1"),
        (["export", DATA / "ssh/results"], ""),
        (["compare", DATA / "ssh/results"], "1"),
        (["plan", "hour"], "1"),
        (["--help"], "1"),
    ],
)
def test_a_full_disk(tmp_path, arguments, unbuffered):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    with (tmp_path / "out").open("wb") as out:
        done = _ctbench(arguments, unbuffered, limit, out)
    assert (done.returncode, (tmp_path / "out").stat().st_size) == (2, 200)
    assert b"File too large" in done.stderr
    assert b"Traceback" not in done.stderr


def test_a_closed_output():
    done = _ctbench(["plan", "hour"], "", lambda: os.close(1))
    assert (done.returncode, b"standard output" in done.stderr) == (2, True)
