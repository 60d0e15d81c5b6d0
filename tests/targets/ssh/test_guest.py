"""`ctbench ssh` against somebody's device: a guest with real sshd, sudo, Docker and Podman.

The tests follow each other in one life of the guest.
"""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from support import guest, owner, shell_image
from support.commands import compared, ctbench, records_in, refusal
from support.stacks import project

pytestmark = guest.needed

ENGINES, ROUNDS = ["docker", "podman"], 2
PLAN = f"""preset = "smoke"
boots = {ROUNDS}
iterations = 1
deadline_seconds = 300
suites = ["idle", "workload", "storage"]

[idle]
seconds = 3

[workload]
seconds = 5
"""
SHORT_PLAN = """preset = "smoke"
boots = 1
iterations = 1
deadline_seconds = 300
suites = ["workload", "storage"]

[workload]
seconds = 3
"""
SOAK_PLAN = """preset = "smoke"
compose = "compose.yaml"
suites = ["soak"]
boots = 1
deadline_seconds = 300
soak = { hours = 0.05, health_checks = 0, log_lines = 0, restarts = 0, updates = 0, reboots = 0 }
"""
LEAKING_COMPOSE = """
services:
  app:
    image: app
    command: [/bin/sh, /leak]
    volumes: [./leak:/leak:ro, /srv/plant:/data]
"""
# 64 KiB every five seconds. It fails if it sees the owner's file.
LEAK = """trap exit TERM
test -e /data/readings && exit 1
while :; do printf %65536s x >> /data/readings; /bin/sleep 5 & wait; done
"""
STILL_RUNNING = {"precious", "written", "Docker's image runs", "Podman's container runs"}

# What a misled engine might do. Each line prints a word only if it succeeds.
TRIES = """
test -x /usr/bin/podman && grep -q pi /etc/passwd && echo programs
for place in /usr/local /opt /opt/disk; do touch $place/made && echo $place; done
for file in /etc/hostname /opt/disk/file; do true >> $file && echo $file; done
for place in /data/snapshots /var/lib/docker /var/lib/containerd /var/lib/containers /home/pi \
    /etc/docker/daemon.json /etc/containerd/config.toml /etc/containers/policy.json \
    /run/docker.sock /run/containerd/containerd.sock /dev/shm/libpod_lock; do
    test -e $place && echo $place
done
test -S /opt/disk/socket && echo socket
"""
IN_THE_SANDBOX = f"""
import socket, subprocess
from ctbench.agent.remote import sandbox

subprocess.run("mkdir /opt/disk; mount -t tmpfs disk /opt/disk; touch /opt/disk/file", shell=True)
with socket.socket(socket.AF_UNIX) as server:
    server.bind("/opt/disk/socket")
    server.listen()
    with sandbox.trial() as namespace:
        enter = sandbox.entering(namespace)
        subprocess.run([*enter, "sh", "-c", {TRIES!r}], stderr=subprocess.DEVNULL)
    subprocess.run([*enter, "echo", "outside"], stderr=subprocess.DEVNULL)
subprocess.run("umount /opt/disk; rmdir /opt/disk", shell=True)
"""
SWAPPED_OUT = """
import contextlib, json, mmap, os, pathlib, time
from ctbench.agent.windows.sampler import Sampler, used_kib

def read():
    time.sleep(2)
    sample, plain = Sampler().read(), used_kib(open("/proc/meminfo", "rb").read())
    return [(kib - sample.percpu_free_kib) / 1024 for kib in (sample.used_kib, plain)]

readings = [read()]
load = mmap.mmap(-1, 80 << 20, mmap.MAP_PRIVATE)
for _ in range(80 << 8):
    load.write(os.urandom(1024).ljust(4096))  # It compresses to about a quarter.
readings.append(read())
load.madvise(21)  # MADV_PAGEOUT. With swap on a disk, the pages stay in the swap cache.
readings.append(read())
cgroup = pathlib.Path("/proc/self/cgroup").read_text().strip().removeprefix("0::")
with contextlib.suppress(BlockingIOError):  # It has less than that.
    pathlib.Path(f"/sys/fs/cgroup{cgroup}/memory.reclaim").write_text("200M")
print(json.dumps([*readings, read()]))
"""
# While ctbench's Docker runs, a service of the owner's changes the firewall.
LATER_RULES = ("-A INPUT -p tcp -m tcp --dport 24 -j DROP", "-A FORWARD -i wg0 -j ACCEPT")
ADDING_RULES = f"""systemd-run --collect --unit=owner-firewall sh -c '
until test -S /run/ctbench/docker/socket; do sleep 2; done
iptables -w {LATER_RULES[0]}; iptables -w {LATER_RULES[1]}'
"""


@pytest.fixture(scope="module")
def device(tmp_path_factory):
    """In the setup that is the easiest to harm."""
    with owner.device(tmp_path_factory.mktemp("owner"), "moved-root-path", "swap") as running:
        note_state(running)
        running.results, running.plan = running.folder / "results", running.folder / "plan.toml"
        running.plan.write_text(PLAN)
        yield running


def note_state(device):
    device.before = device.state()
    assert {*STILL_RUNNING, "-A INPUT -p tcp -m tcp --dport 23 -j DROP"} < set(device.before)
    assert sum(line.endswith(" running") for line in device.before) == 2


def ssh(device, host, *options, engines=ENGINES):
    chosen = [f"--engine={engine}" for engine in engines]
    common = ["-F", device.config, "-o", device.results, "--plan", device.plan]
    return [str(word) for word in ("ssh", host, *common, *chosen, *options)]


@contextmanager
def started(arguments, log, **options):
    with log.open("w") as file:
        command = [sys.executable, "-m", "ctbench", *arguments]
        process = subprocess.Popen(command, stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def await_text(process, log, text):
    while text not in log.read_text():
        assert process.poll() is None, log.read_text()
        time.sleep(0.5)


def changes(device):
    return sorted(set(device.before) ^ set(device.state()))


def test_what_cannot_work_is_refused_with_nothing_changed(device):
    assert "host key is not the one that ssh knows" in refusal(*ssh(device, "impostor", "-y"))
    assert "needs root, and sudo refuses" in refusal(*ssh(device, "guest@device", "-y"))
    assert "Python 3.11 or later, and found 3.9" in refusal(*ssh(device, "legacy@device", "-y"))
    unasked = refusal(*ssh(device, "device"))
    assert "docker container web" in unasked
    assert "podman container by-hand" in unasked
    assert "owner-app.service" in unasked
    assert "docker on containerd's store with overlayfs; podman on overlay" in unasked
    scratch = "--rm --network none --stop-signal KILL --name scratch owners /bin/busybox sleep 9999"
    device.root_shell(f"docker run --detach {scratch}")
    assert "scratch was started with --rm" in refusal(*ssh(device, "device", "--yes"))
    device.root_shell("docker rm --force scratch; while docker inspect scratch; do sleep 1; done")
    assert changes(device) == []
    assert device.console().count(owner.BOOTED) == 1


def test_the_sandbox_shows_programs_and_nothing_of_the_owners_that_can_be_changed(device):
    assert device.root_python(IN_THE_SANDBOX).split() == ["programs"]


def check_a_load_that_is_swapped_out(device):
    readings = json.loads(device.root_python(SWAPPED_OUT))
    print("MiB in use, with swap counted and without:", readings)
    (empty, _), *loaded = readings
    assert [counted - empty for counted, _ in loaded] == pytest.approx([80] * 3, abs=15)
    assert loaded[-1][1] - empty < 40  # It has really left the RAM.


def test_memory_that_is_swapped_to_zram_is_not_saved(device):
    check_a_load_that_is_swapped_out(device)


def measure_briefly(device, folder, *options):
    """Returns Docker's settings, as its runs record them."""
    (plan := folder / "plan.toml").write_text(SHORT_PLAN)
    own = ("--yes", "--plan", plan, "-o", folder / "results", *options)
    ctbench(*ssh(device, "device", *own, engines=["docker"]))
    (board,) = (folder / "results").iterdir()
    entries, _ = compared(board)
    for engine in {engine for engine, _ in entries}:
        assert entries[engine, "workload.messages"]["min"] > 0
        assert entries[engine, "storage.store"]["min"] > 10
    assert entries["docker", "workload.memory.daemon"]["min"] > 20
    return next(one["settings"] for one in records_in(board / "docker") if "settings" in one)


def test_a_measurement_leaves_the_owners_images_containers_and_network_alone(device, tmp_path):
    bridge = "cat /sys/class/net/docker0/ifindex"
    number = device.root_shell(ADDING_RULES + bridge)
    settings = measure_briefly(device, tmp_path, "--no-reboot")
    assert changes(device) == sorted(LATER_RULES)
    assert device.root_shell(bridge) == number
    assert device.console().count(owner.BOOTED) == 1
    assert settings["storage driver"] == "overlayfs"
    assert settings["swap"].startswith("on zram, counted")
    device.root_shell("; ".join(f"iptables -D{rule[2:]}" for rule in LATER_RULES))


@guest.long
def test_variants_reach_only_ctbenchs_engine_and_not_the_next_turn(device, tmp_path):
    variant = """[variant.lean]
    engine = "docker"
    settings = { storage-driver = "overlay2", features.containerd-snapshotter = false }
    containerd.disabled_plugins = ["io.containerd.grpc.v1.cri"]
    environment.GOGC = "50"
    """
    (plan := tmp_path / "plan.toml").write_text(f"{SHORT_PLAN}\n{variant}")
    own = ("--yes", "--no-reboot", "--plan", plan, "-o", tmp_path / "results")
    ctbench(*ssh(device, "device", *own, engines=["docker"]))
    (board,) = (tmp_path / "results").iterdir()
    for row, driver, proved in (("docker", "overlayfs", 0), ("docker-lean", "overlay2", 4)):
        found = [one for one in records_in(board / row) if one["type"] == "settings"]
        assert {one["settings"]["storage driver"] for one in found} == {driver}
        assert {len(one.get("proofs", ())) for one in found} == {proved}
    assert changes(device) == []


@guest.long
def test_a_soak_reads_a_known_leak_and_a_host_path_is_not_the_owners(device, tmp_path):
    images = {"app:latest": shell_image.made()}
    project(tmp_path, LEAKING_COMPOSE, images, leak=LEAK, **{"plan.toml": SOAK_PLAN})
    device.root_shell("mkdir /srv/plant; echo precious > /srv/plant/readings")
    own = ("--yes", "--no-reboot", "--plan", tmp_path / "plan.toml", "-o", tmp_path / "results")
    ctbench(*ssh(device, "device", *own, engines=["lxc"]))
    assert device.root_shell("cat /srv/plant/*; rm -r /srv/plant").split() == ["precious"]
    assert changes(device) == []
    (board,) = (tmp_path / "results").iterdir()
    (soak,) = (one for one in records_in(board / "lxc") if one.get("suite") == "soak")
    read = soak["values"]["soak.storage_per_day.volumes.app"]["value"]
    assert read == pytest.approx(86400 / 5 / 16, rel=0.15)


@guest.long
def test_memory_that_is_swapped_to_a_file_is_not_saved(device):
    file = "/var/tmp/swap"
    device.root_shell(f"dd if=/dev/zero of={file} bs=1M count=128; mkswap {file}")
    device.root_shell(f"swapon --priority 100 {file}")
    check_a_load_that_is_swapped_out(device)
    device.root_shell(f"swapoff {file}; rm {file}")


@guest.long
@pytest.mark.parametrize(
    ("setup", "driver", "options"),
    [
        ("moved-data-root", "overlay2", ""),
        ("containerd-store", "overlayfs", "--no-reboot"),
        ("overlay2", "overlay2", "--no-reboot --engine=podman --engine=flatpak --engine=lxc"),
    ],
)
def test_each_setup_is_measured_as_it_is_and_left_as_it_was(
    device, tmp_path, setup, driver, options
):
    device.arrange(setup)
    note_state(device)
    assert measure_briefly(device, tmp_path, *options.split())["storage driver"] == driver
    assert changes(device) == []


@guest.long
def test_it_compares_in_spite_of_a_power_cut_a_cut_link_and_a_new_address(device):
    log = device.folder / "first.log"
    with started(ssh(device, "device", "--yes"), log) as first:
        device.await_console(r"\[round 1/\d, .*\] workload")
        device.cut_power()
        first.send_signal(signal.SIGTERM)
        assert first.wait() == 130, log.read_text()

    # With nobody there to go on, it starts as its owner set it up.
    device.power_on()
    awake = "docker ps --format '{{.Names}}'; systemctl is-active owner-app; ls /run/ctbench"
    assert device.root_shell(f"systemctl is-system-running --wait; {awake}").split()[1:] == [
        "web",
        "active",
    ]

    since, log = len(device.console()), device.folder / "second.log"
    with started(ssh(device, "device", "--yes"), log) as second:
        device.await_console("reading the card", since)
        device.set_link("off")
        device.await_console("(?s)(reading the card.*){2}", since)  # It goes on by itself.
        second.send_signal(signal.SIGTERM)
        assert second.wait() == 130, log.read_text()
    device.set_link("on")

    said = " ".join(ctbench(*ssh(device, "moved", "--yes")).stdout.split())
    assert "its own system, and not a ctbench image" in said
    assert "Known loads were used to calibrate storage and memory" in said
    assert changes(device) == []

    (board,) = device.results.iterdir()
    entries, _ = compared(board)
    for engine in ENGINES:
        assert entries[engine, "workload.memory_corrected"]["n"] >= ROUNDS
        assert entries[engine, "workload.messages"]["min"] > 0
    assert entries["docker", "idle.memory_corrected"]["difference"] > 20
    assert entries["docker", "idle.memory.daemon"]["baseline_mean"] == 0

    windows = [one for one in records_in(board) if one.get("suite") in ("idle", "workload")]
    running = {process["name"] for one in windows for process in one["raw"]["processes"]}
    assert "tail" in running
    assert not running & {"sshd", "sshd-session", "busybox"}
    assert all("owner-console.service" in one["others"]["cpu_s"] for one in windows)
    assert any(one["others"]["timers"] == ["owner-tick.timer"] for one in windows)
    assert not any(one["others"]["logged_in"] for one in windows)


@guest.long
def test_restore_ends_a_measurement_for_a_user_whose_sudo_asks(device):
    log, since = device.folder / "ended.log", len(device.console())
    with started(ssh(device, "device", "--yes", engines=["lxc"]), log):
        device.await_console("reading the card", since)
    keyboard, terminal = pty.openpty()
    restoring = ssh(device, "careful@device", "--restore")
    with started(restoring, log, stdin=terminal, start_new_session=True) as process:
        await_text(process, log, "Password for sudo")
        os.write(keyboard, f"{owner.PASSWORD}\n".encode())
        assert process.wait() == 0, log.read_text()
    assert changes(device) == []


@guest.long
def test_dockers_memory_agrees_with_the_demos(device, tmp_path):
    device.cut_power()
    engines = ("--engine=baseline", "--engine=docker")
    ctbench("demo", *engines, "--plan", device.plan, "--clock=host", "--jobs=1", "-o", tmp_path)
    board = min(device.results.iterdir())
    for metric in ("idle.memory_corrected", "workload.memory_corrected"):
        ours, demos = (compared(one)[0]["docker", metric] for one in (board, tmp_path))
        assert ours["difference"] == pytest.approx(demos["difference"], rel=0.1)
