"""On an owner's device, each driver's programs are sent to ctbench's own store and sockets."""

import json
import os
import subprocess

import pytest
from support.host_engine import WithoutSystemd

from ctbench.agent import engines, paths
from ctbench.agent.engines._private import PrivateStore
from ctbench.formats.engines import engine_specs


@pytest.fixture
def confined(tmp_path, monkeypatch):
    """The owner's programs are stand-ins that print how they were called."""
    for folder in ("run", "usr", "etc/docker", "etc/balena-engine"):
        (tmp_path / folder).mkdir(parents=True)
    for program in (one for spec in engine_specs().values() for one in spec.programs or ()):
        (tmp_path / "usr" / program).write_text('#!/bin/sh\necho "$SANDBOXED" "$@"\n')
        (tmp_path / "usr" / program).chmod(0o755)
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path / "usr")})
    monkeypatch.setattr(paths, "RUNTIME", tmp_path / "run")

    def confine(name, files):
        commands, units = WithoutSystemd(1), {}
        commands.run = lambda *_, **__: ""
        engine = engines.load(name)(commands)
        engine.describe = lambda: {"DNS server": "none"}
        folders = (tmp_path / "stores", tmp_path / "etc", files, tmp_path / "bin")
        enter = ["/usr/bin/env", "SANDBOXED=sandboxed"]
        engine.use_private_store(PrivateStore(*folders, enter, units.update, lambda: "spare"))
        engine.prepare()
        assert all(store.is_relative_to(tmp_path / "stores") for store in engine.stores)
        return engine, units

    return confine


@pytest.mark.parametrize("name", ["docker", "balena"])
def test_a_daemon_has_its_own_units_store_and_socket(name, confined, tmp_path):
    file = f"{engine_specs()[name].client}/daemon.json"
    engine, units = confined(name, {file: '{"log-driver": "local"}'})
    assert sorted(units) == sorted(engine.units)
    assert not set(units) & set(engine.spec.units)
    assert all("ExecStart=/usr/bin/env SANDBOXED=" in text for text in units.values())
    settings = json.loads((tmp_path / "etc" / file).read_text())
    assert (settings["data-root"], settings["log-driver"]) == (str(engine.stores[0]), "local")
    assert f"--host={settings['hosts'][0]} " in subprocess.check_output([engine.program], text=True)


@pytest.mark.parametrize("name", ["podman", "flatpak"])
def test_a_program_with_no_daemon_runs_in_the_sandbox(name, confined, tmp_path):
    assert confined(name, {})[1] == {}
    assert subprocess.check_output([tmp_path / "bin" / name], text=True).startswith("sandboxed")
