"""The device's part in a compose file, where that needs no engine."""

import gzip
import os
import shutil
import struct
import sys
from pathlib import Path

import pytest
from support import archives
from support.archives import folder, link, member
from support.host_engine import HostEngine, WithoutSystemd

from ctbench.agent import engines, paths
from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.engines._daemonless import unpack
from ctbench.agent.failures import StepFailed
from ctbench.agent.services import applications, placement
from ctbench.agent.services.applications import Application
from ctbench.formats import planning
from ctbench.formats.apps import capabilities
from ctbench.formats.apps.applications import archive_path, services
from ctbench.formats.apps.services import Health, Mount, Port, Service
from ctbench.formats.engines import engine_names, engine_specs

RELEASED_CARD = Path(__file__).parents[1] / "data/released/card"
NET_RAW = struct.pack("<5I", 0x02000001, 1 << 13, 0, 0x80, 0)


@pytest.fixture(autouse=True)
def places(tmp_path, monkeypatch):
    for name in ("STATE", "RUNTIME"):
        monkeypatch.setattr(paths, name, tmp_path)


def test_every_declared_engine_has_a_driver_with_an_updater_for_each_method():
    assert sorted(engine_specs()) == engine_names()
    for name, spec in engine_specs().items():
        driver = engines.load(name)(Commands(1))
        assert driver.spec is spec
        assert all(driver.updater(kind).kind == kind for kind in spec.update_methods)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may change its root folder")
def test_layers_are_unpacked_with_whiteouts_owners_and_capabilities(tmp_path):
    outside, root = tmp_path / "outside", tmp_path / "root"
    outside.mkdir()
    capable = {"SCHILY.xattr.security.capability": NET_RAW.decode(errors="surrogateescape")}
    lower = [member("gone"), member("d/old"), member("f/x"), link("away", str(outside))]
    upper = [
        *(member(".wh.gone"), member("d/new"), member("d/.wh..wh..opq"), member("f", b"file")),
        *(folder(str(outside)), member("away/kept"), member("../up")),
        member("ping", b"p", uid=7, mode=0o4755, pax_headers=capable),
    ]
    layers = {"1": archives.tar(lower), "empty": b"", "2": archives.tar(upper)}
    archive = tmp_path / "images.tar"
    archive.write_bytes(archives.tar(member(n, gzip.compress(c)) for n, c in layers.items()))
    unpack(Commands(30), archive, root, list(layers))

    files = {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}
    assert files == {"d/new", "f", "ping", "up", f"{str(outside)[1:]}/kept"}
    assert list(outside.iterdir()) == []
    status = (root / "ping").stat()
    assert (status.st_uid, status.st_mode & 0o7777, status.st_mtime) == (7, 0o4755, 1_700_000_000)
    assert os.getxattr(root / "ping", "security.capability") == NET_RAW


@pytest.mark.parametrize(
    ("engine", "db", "host"),
    [
        ("baseline", "127.0.0.1", "127.0.0.1"),
        ("lxc", "172.31.99.11", "172.31.99.1"),
        ("docker", None, "172.31.99.1"),
    ],
)
def test_services_find_each_other_by_name(engine, db, host):
    services = [
        Service(name, ["x"], is_layered=True, names=(name,), network=network)
        for name, network in (("web", "bridge"), ("db", "bridge"), ("radio", "host"))
    ]
    placed = placement.containers(engines.load(engine)(Commands(1)), services, apart=True)
    rows = map(str.split, placed["web"].hosts_file.read_text().splitlines())
    found = {name: address for address, *names in rows for name in names}
    assert (found.get("db"), found["radio"]) == (db, host)


def test_a_folder_that_docker_left_after_a_power_cut_gives_way_to_the_hosts_file(tmp_path):
    (tmp_path / "app-web.hosts").mkdir()
    services = [Service("web", ["x"], is_layered=True)]
    placed = placement.containers(engines.load("docker")(Commands(1)), services, apart=True)
    assert "localhost" in placed["web"].folders[-1].on_host.read_text()


@pytest.mark.parametrize(
    ("added", "dropped", "kept", "gone"),
    [
        (("NET_ADMIN",), ("CHOWN",), {"NET_ADMIN", "KILL"}, {"CHOWN", "SYS_ADMIN"}),
        (("KILL",), ("ALL",), {"KILL"}, {"CHOWN"}),
        (("ALL",), ("KILL",), {"SYS_ADMIN"}, {"KILL", "ALL"}),
    ],
)
def test_capabilities_are_those_that_docker_would_leave(added, dropped, kept, gone):
    service = Service("s", [], added_capabilities=added, dropped_capabilities=dropped)
    found = set(capabilities.kept(service))
    assert kept <= found and not gone & found


class Scripted(HostEngine):
    """A stand-in whose service `db` is healthy once `api` has started, and until told otherwise."""

    def __init__(self):
        super().__init__(WithoutSystemd(1))
        self.events, self.is_well = [], True

    def start(self, container):
        self.events.append(container.service.name)
        super().start(container)

    def is_healthy(self, container):
        self.events.append("check")
        return self.is_well and "api" in self.events and self.events.count("check") > 1


def test_a_service_waits_only_for_those_it_depends_on_and_health_is_proved():
    sleep = [sys.executable, "-c", "import time; time.sleep(60)"]
    services = [
        Service("db", sleep, health=Health(("check",))),
        Service("api", sleep),
        Service("web", sleep, after=("db",)),
    ]
    engine = Scripted()
    bench = Bench(planning.load("smoke"), engine, engine.commands, None, None, None)
    with applications.started(bench, Application(services, {}, [], [])) as running:
        assert engine.events == ["db", "api", "check", "check", "web"]
        running.prove({}, 0)
        engine.is_well = False
        with pytest.raises(StepFailed, match="app-db fails its health check"):
            running.prove({}, 0)


@pytest.mark.skipif(not shutil.which("tar"), reason="tar is not installed")
def test_a_card_of_the_last_release_gives_the_same_services(tmp_path):
    plan = planning.load_from_card(RELEASED_CARD)
    assert plan.digest() == "0f778b62"
    broker, tool = services(plan)
    assert broker == Service(
        "broker",
        ["/bin/app", "-v"],
        "broker",
        environment=("PATH=/bin", "TZ=UTC"),
        working_folder="/srv",
        user="1000",
        mounts=(Mount("", "/data"),),
        ports=(Port(1883, 1883),),
        ready_port=1883,
        load=("load", "{address}"),
    )
    assert (tool.image, tool.after) == ("payload", ("broker",))
    unpack(Commands(30), RELEASED_CARD / archive_path("broker"), tmp_path / "root")
    assert (tmp_path / "root/bin/app").read_bytes() == b"program"
