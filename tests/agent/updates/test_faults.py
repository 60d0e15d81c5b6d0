"""What the faults are made with: a link that drops, and a look into a store's files."""

import hashlib
import http.client
import io
import random
import shutil
import subprocess
import sys
import threading
import time
import zlib
from pathlib import Path

import pytest
from support import archives
from support.archives import member

from ctbench.agent import paths
from ctbench.agent.peer import downloads
from ctbench.agent.peer.dropping_link import DroppingLink
from ctbench.agent.peer.wire import CountedServer, Wire
from ctbench.agent.updates import choice, releases, store_files
from ctbench.agent.updates.recompiled import recompiled
from ctbench.formats import planning
from ctbench.formats.errors import InputError
from ctbench.targets.ssh.flow import require_harmless
from ctbench.workloads.tally import Tally

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the agent runs on Linux")
NOISE = random.Random(1).randbytes(2 << 20)


def download(server):
    link = http.client.HTTPConnection(*server.server_address)
    try:
        link.request("GET", "/noise")
        return link.getresponse().read()
    finally:
        link.close()


@pytest.mark.parametrize("percent", [50, 90])
def test_the_link_drops_at_its_byte_stays_down_and_comes_back(tmp_path, monkeypatch, percent):
    (tmp_path / "noise").write_bytes(NOISE)
    wire, at = Wire(), len(NOISE) * percent // 100
    link = DroppingLink(wire, at, 1000, Tally(None, "drops"))
    handler = link.before(downloads.handler_for(tmp_path))
    with CountedServer(("127.0.0.1", 0), handler, wire) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with pytest.raises(http.client.IncompleteRead) as raised:
            download(server)
        assert NOISE.startswith(raised.value.partial)
        assert 0.99 * at < len(raised.value.partial) < at
        with pytest.raises(ConnectionError):
            download(server)
        later = time.monotonic() + 1001
        monkeypatch.setattr(time, "monotonic", lambda: later)
        assert download(server) == NOISE
        assert wire.total() == pytest.approx(len(NOISE) + at, rel=0.01)
        server.shutdown()


def test_each_way_in_which_a_new_file_is_broken_is_told_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(releases, "_LAYERS", tmp_path / "layers")
    names = ("whole", "empty", "zeros", "short", "garbled", "old")
    content = {f"usr/bin/{name}": name.encode() * 100 for name in names}
    members = [member(name, data) for name, data in {**content, "etc/hosts": b"x"}.items()]
    layer = releases.keep_layer(io.BytesIO(archives.tar(members)))
    store = tmp_path / "store"

    def put(name, data):
        (store / name).parent.mkdir(parents=True, exist_ok=True)
        (store / name).write_bytes(data)

    put("1/diff/usr/bin/old", b"not written by this update")
    earlier = set(store_files.inventory([store]))
    (store / "1").rename(store / "renamed")
    put("2/diff/usr/bin/whole", content["usr/bin/whole"])
    put("2/diff/usr/bin/empty", b"")
    put("2/diff/usr/bin/zeros", bytes(500))
    put("flatpak/files/bin/short", b"short")
    put("2/diff/usr/bin/garbled", b"x" * 700)
    put("2-init/diff/etc/hosts", b"")
    put("2/link", b"")
    put("2/lower", b"l/ABC")
    put(f"blobs/sha256/{hashlib.sha256(b'one').hexdigest()}", b"one")
    put(f"blobs/sha256/{hashlib.sha256(b'two').hexdigest()}", b"tw")

    found = store_files.examine([store], earlier, [layer])
    assert found["checked"] == 7
    assert found["broken"] == {"empty": 1, "zeros": 1, "short": 1, "garbled": 2}
    assert found["empty_records"] == ["link"]
    largest = {"name": "/usr/bin/garbled", "state": "garbled", "size": 700, "expected_size": 700}
    assert found["examples"][0] == largest


@pytest.mark.skipif(not shutil.which("rsync"), reason="needs rsync")
def test_rsync_sends_as_much_of_a_changed_library_as_of_a_real_new_build(tmp_path):
    """For Debian's builds that is 64 to 99 % of the gzipped file."""
    old = Path(shutil.which("rsync")).read_bytes()
    (tmp_path / "old").write_bytes(old)
    (tmp_path / "new").write_bytes(recompiled(old))
    command = ("rsync", "-z", "--no-whole-file", "--out-format=%b", "new", "old")
    sent = int(subprocess.check_output(command, cwd=tmp_path))
    assert 0.64 < sent / len(zlib.compress(old)) < 1.1
    assert len(zlib.compress(recompiled(old))) == pytest.approx(len(zlib.compress(old)), rel=0.05)


def plan_with(tmp_path, line):
    (tmp_path / "plan.toml").write_text(f'preset = "smoke"\n[update]\n{line}\n')
    return planning.load(str(tmp_path / "plan.toml"))


@pytest.mark.parametrize(
    "line", ['faults = ["disk-full"]', "edge_cuts = 1", "boot_cuts = 1", "running_cuts = 1"]
)
def test_what_could_harm_an_owners_device_is_refused_at_its_line(tmp_path, line):
    with pytest.raises(InputError, match="never done to somebody's own system") as raised:
        require_harmless(plan_with(tmp_path, line))
    assert raised.value.line == 3


def test_the_agent_too_fills_only_a_disk_of_ctbenchs_own(tmp_path, monkeypatch):
    require_harmless(plan_with(tmp_path, 'faults = ["link-drop", "bad-release"]'))
    plan = plan_with(tmp_path, 'faults = ["link-drop", "disk-full"]')
    monkeypatch.setattr(paths, "OWN_SYSTEM", tmp_path / "own-system")
    assert choice.faults_to_cause(plan) == ["link-drop"]
    paths.OWN_SYSTEM.touch()
    assert choice.faults_to_cause(plan) == ["disk-full", "link-drop"]
