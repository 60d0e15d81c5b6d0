"""What happens before a guest boots: packages, the build's failures, and adding the agent."""

import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest
from support import cards, wheel
from support.cards import ctbench

from ctbench.hostutil import programs
from ctbench.targets.demo import host, overlay

has_tools = pytest.mark.skipif(
    bool(host.missing_packages()), reason=f"needs {' '.join(host.missing_packages())}"
)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def apt_log(tmp_path, monkeypatch):
    """A bare system, with stand-ins for apt-get and sudo that note their arguments and fail."""
    bare = tmp_path / "bin"
    bare.mkdir()
    for name in ("cat", "dirname", "env", "grep", "sort"):
        (bare / name).symlink_to(shutil.which(name))
    (bare / "python3").symlink_to(os.path.realpath(sys.executable))
    (bare / "apt-get").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/apt.log; exit 100\n')
    (bare / "sudo").write_text('#!/bin/sh\nexec "$@"\n')
    for name in ("apt-get", "sudo"):
        (bare / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(bare))
    return tmp_path / "apt.log"


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "-m", "ctbench", "demo"],
        [wheel.CHECKOUT / "scripts/demo"],
        [wheel.CHECKOUT / "scripts/test"],
    ],
    ids=["ctbench demo", "scripts/demo", "scripts/test"],
)
@pytest.mark.parametrize(
    ("options", "answer", "installs"),
    [([], "", False), ([], "n\n", False), ([], "y\n", True), (["--yes"], "", True)],
)
def test_packages_are_listed_and_installed_only_with_consent(
    tmp_path, apt_log, command, options, answer, installs
):
    done = subprocess.run(
        [*command, *options], input=answer, capture_output=True, text=True, cwd=tmp_path
    )
    assert (done.returncode, "mtools" in done.stderr) == (2, True), done.stderr
    assert ("Install them with apt-get?" in done.stderr) == (not options)
    assert (apt_log.exists() and "mtools" in apt_log.read_text()) == installs
    assert ("apt-get install" if installs else "--yes") in done.stderr


@has_tools
def test_a_mirror_without_debian_gives_the_remedy_and_the_log(tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        mirror = f"http://127.0.0.1:{web.server_port}/debian"
        done = ctbench("demo", "-o", tmp_path / "out", "--mirror", mirror)
        web.shutdown()
    assert done.exit_code == 2
    if "user namespace" in done.stderr:
        pytest.skip("this user may not make a user namespace")
    assert f"Could not download Debian trixie from {mirror}" in done.stderr
    assert "--mirror URL" in done.stderr
    assert "  | E: " in done.stderr


@has_tools
def test_a_full_disk_is_found_before_the_build(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=300_000_000))
    done = ctbench("demo", "-o", tmp_path / "out")
    assert done.exit_code == 2
    assert "300 MB are free" in done.stderr
    assert "XDG_CACHE_HOME" in done.stderr


@cards.needs("debugfs", "mke2fs", "e2fsck")
def test_the_agent_is_added_to_a_root_and_runs_from_there(tmp_path):
    root, tree = tmp_path / "root.ext4", tmp_path / "tree"
    programs.run("mke2fs", "-q", "-t", "ext4", root, "16M").check_returncode()
    overlay.apply({"/usr/bin/ctbench-agent": b"to be replaced"}, root)
    overlay.apply(overlay.agent(), root)
    assert subprocess.run([programs.locate("e2fsck"), "-fn", root]).returncode == 0
    tree.mkdir()
    programs.run("debugfs", "-R", "rdump /usr /etc tree", root, cwd=tmp_path)
    assert os.access(tree / "usr/bin/ctbench-agent", os.X_OK)
    assert (tree / "etc/systemd/system/multi-user.target.wants/ctbench-agent.service").is_file()
    # With -S nothing but the standard library and the added files can be imported.
    imported = subprocess.run(
        [sys.executable, "-S", "-c", "from ctbench.agent.main import main"],
        cwd=tree / "usr/lib/python3/dist-packages",
    )
    assert imported.returncode == 0
