"""What the demo prints at its end. Made-up runs stand in for the guests here."""

import pytest
from support import synthetic
from support.cards import ctbench

from ctbench.targets.demo import flow, host
from ctbench.targets.protocol import Ending
from ctbench.targets.qemu.guest import Guest
from ctbench.targets.session import Result


@pytest.mark.parametrize(
    ("status", "exit_code", "compares"),
    [("done", 0, True), ("failed", 1, True), ("broken", 1, False)],
)
def test_the_table_is_of_this_demo_alone(tmp_path, monkeypatch, status, exit_code, compares):
    synthetic.write_results(tmp_path, engines=("baseline", "docker", "lxc"))
    runs = [*tmp_path.glob("baseline/*"), *tmp_path.glob("docker/*")]
    (tmp_path / "log").write_text("last words\n")
    outcome = (Guest("docker", tmp_path / "card", [], tmp_path / "log"), Ending(status, "it hung"))
    monkeypatch.setattr(host, "missing_packages", list)
    monkeypatch.setattr(flow, "run", lambda *_: Result({"docker": outcome}, {"all": runs}))
    done = ctbench("demo", "-o", tmp_path)
    assert done.exit_code == exit_code, done.stderr
    assert ("not a Pi" in done.stdout, "docker" in done.stdout) == (compares, compares)
    assert "lxc" not in done.stdout
    assert ("  | last words" in done.stderr) == (not compares)
