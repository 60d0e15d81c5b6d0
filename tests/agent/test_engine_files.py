"""What the engines make of a container, where that needs no engine."""

import os
import socket
from pathlib import Path

import pytest

from ctbench.agent import engines
from ctbench.agent.commands import Commands
from ctbench.agent.engines.flatpak import fold_into_usr
from ctbench.agent.instruments import exposure
from ctbench.agent.services.containers import Container
from ctbench.formats.apps.services import Limits, Service


class Recorder(Commands):
    def __init__(self):
        super().__init__(5)
        self.words = []

    def run(self, *command, **_):
        self.words += map(str, command)
        return ""


@pytest.mark.parametrize("name", ["baseline", "docker", "podman", "nspawn"])
def test_a_plans_words_reach_the_engine_whole(name):
    commands, words = Recorder(), ["echo", "a b; `c`", "--privileged"]
    engines.load(name)(commands).start(
        Container(Service("app", words, limits=Limits(memory_mib=64)))
    )
    assert commands.words[-3:] == words
    assert {"--memory=67108864", "--property=MemoryMax=64M"} & set(commands.words)


def test_flatpak_says_what_it_cannot_honour():
    flatpak = engines.load("flatpak")(Recorder())
    assert flatpak.unmet(Container(Service("app", ["true"]))) == []
    (said,) = flatpak.unmet(
        Container(Service("app", ["true"], devices=(("/dev/ttyUSB0", "/dev/ttyUSB0"),)))
    )
    assert "every device" in said


def test_an_alpine_like_root_is_folded_into_a_runtime(tmp_path):
    for name in ("bin/busybox", "lib/ld-musl.so.1", "usr/lib/libz.so.1", "etc/app.conf", "opt/x"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "srv").mkdir()
    (tmp_path / "bin/sh").symlink_to("/bin/busybox")
    (tmp_path / "lib/libz.so").symlink_to("../usr/lib/libz.so.1")

    assert fold_into_usr(tmp_path) == ["/opt"]
    assert (tmp_path / "usr/etc/app.conf").read_text() == "etc/app.conf"
    assert (tmp_path / "usr/bin/sh").readlink() == Path("/bin/busybox")
    assert (tmp_path / "usr/lib/libz.so").readlink() == Path("/usr/lib/libz.so.1")


def test_folding_follows_no_link_out_of_the_root(tmp_path):
    root, outside = tmp_path / "root", tmp_path / "outside"
    for folder in (root / "usr", root / "etc", outside):
        folder.mkdir(parents=True)
    (root / "usr/etc").symlink_to(outside)
    (root / "etc/passwd").touch()
    fold_into_usr(root)
    assert list(outside.iterdir()) == []


def test_listeners_are_read_from_the_kernels_tables(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as caller:
        caller.connect(server.getsockname())
        names = [name for _, name in exposure.listening(Path("/proc/net"))]
        assert f"tcp {server.getsockname()[1]}" in names
        assert f"tcp {caller.getsockname()[1]}" not in names


def test_a_socket_that_the_kernel_named_has_the_same_name_at_every_boot():
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("")
        server.listen()
        names = dict(exposure.listening(Path("/proc/net")))
        assert names[str(os.fstat(server.fileno()).st_ino)] == "@*"


def test_the_baseline_finds_a_command_on_the_last_path_that_was_set():
    commands, paths = Recorder(), ("PATH=/bin", "PATH=/usr/sbin:.:/usr/bin")
    engines.load("baseline")(commands).start(Container(Service("app", ["true"], environment=paths)))
    searched = [word.rpartition("=")[2] for word in commands.words if "ExecSearchPath" in word]
    assert searched == ["/usr/sbin", "/usr/bin"]
