"""`ctbench qemu` with the real QEMU. A few instructions stand in for the kernel and the agent."""

import json
import lzma
import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from support import cards, synthetic
from support.cards import RECORDS, ctbench

from ctbench.cards.fat import BootPartition
from ctbench.targets.qemu import images, machine

pytestmark = cards.needs("qemu-system-aarch64", "mcopy", "sfdisk")

DONE = "ctbench: [boot 1/1] idle, iteration 1/1\r\nctbench: finished: done\r\n"
SETUP = {"stage": "setup", "phase": "setup", "done": 0, "total": 1}
NAME = "ctbench-image-lxc-qemuarm64.rootfs.wic"


def kernel(console, powers_off=True):
    code = [
        0xD2A12001,  # movz x1, #0x0900, lsl #16    the UART
        0x10000122,  # adr  x2, text
        0x38401443,  # ldrb w3, [x2], #1
        0x34000063,  # cbz  w3, .+12
        0xB9000023,  # str  w3, [x1]
        0x17FFFFFD,  # b    .-12
        0xD2B08000,  # movz x0, #0x8400, lsl #16
        0xF2800100,  # movk x0, #8                  PSCI's SYSTEM_OFF
        0xD4000003 if powers_off else 0xD503207F,  # smc #0, or wfi
        0x17FFFFFF,  # b    .-4
    ]
    return struct.pack("<10I", *code) + console.encode() + b"\0"


def built(folder, console, name=NAME, **options):
    files = {"Image": kernel(console, **options), "ctbench/ctbench.toml": b'preset = "smoke"\n'}
    return cards.image(folder / name, {**files, RECORDS: b"one\n"})


def test_images_run_on_copies_and_are_collected(tmp_path):
    plain = built(tmp_path, DONE)
    before = plain.read_bytes()
    packed = tmp_path / "ctbench-image-docker-qemuarm64.rootfs.wic.xz"
    packed.write_bytes(lzma.compress(before, preset=0))
    out = tmp_path / "out, here"
    done = ctbench("qemu", plain, packed, "-o", out, "--plan", "hour", "--jobs", 2)
    assert (done.exit_code, done.stdout) == (0, ""), done.stderr
    assert "left] docker: collected 1 run" in done.stderr
    assert "iteration 1/1" not in done.stderr
    assert {path.name for path in out.iterdir()} == {"lxc", "lxc.console.log", "docker.console.log"}
    assert (out / "lxc/0002-5f3a/records.jsonl").read_bytes() == b"one\n"
    assert plain.read_bytes() == before


def test_a_kept_card_is_resumed_but_not_for_another_build(tmp_path):
    arguments = ("qemu", built(tmp_path, DONE), "-o", tmp_path / "out", "--keep", tmp_path / "keep")
    assert ctbench(*arguments, "--plan", "study").exit_code == 0
    assert "going on from" in ctbench(*arguments).stderr
    kept = BootPartition(tmp_path / "keep/lxc.img")
    assert b'preset = "study"' in kept.read("ctbench/ctbench.toml")
    built(tmp_path, DONE)
    assert "was not made from" in ctbench(*arguments).stderr


def test_the_cards_of_a_budgets_rounds_stay_until_they_have_ended(tmp_path):
    (budget := tmp_path / "budget.toml").write_text('prefer = ["storage.total"]')
    arguments = (
        "qemu",
        built(tmp_path, "last words\n"),
        "-o",
        tmp_path / "out",
        "--budget",
        budget,
    )
    assert "before its plan ended" in ctbench(*arguments).stderr
    assert "going on from" in ctbench(*arguments).stderr


def test_a_budget_ends_in_the_answer_and_the_report(tmp_path):
    budget, out = tmp_path / "budget.toml", tmp_path / "out"
    budget.write_text('[[limit]]\nmetric = "storage.total"\nmax = "300 MiB"\n')
    digest = ctbench("plan", "--budget", budget).stdout.partition("Digest")[2].split()[0]
    sources = []
    for engine in ("baseline", "lxc", "docker"):
        runs = synthetic.write_results(tmp_path / engine, [engine], identity={"plan": digest})
        files = {
            f"ctbench/results/{file.relative_to(runs)}": file.read_bytes()
            for file in runs.rglob("*.jsonl")
        }
        sources.append(cards.image(tmp_path / f"{engine}.wic", {"Image": kernel(DONE), **files}))
    done = ctbench("qemu", *sources, "-o", out, "--budget", budget)
    assert done.exit_code == 0, done.stderr
    assert "storage, for storage.total" in done.stderr and "docker is ruled out" in done.stderr
    assert "lxc" in done.stdout.split("\n\n")[0]
    assert (out / "report.html").exists() and not (out / ".cards-kept").exists()


def test_a_kept_card_stays_on_its_clock(tmp_path):
    source, out = built(tmp_path, DONE), tmp_path / "out"

    def said(card, *options):
        done = ctbench("qemu", source, "-o", out, "--keep", tmp_path / card, *options)
        return done.exit_code and done.stderr

    assert (said("a"), said("b", "--cpus", 2), said("b")) == (0, 0, 0)
    assert "began on a counted clock" in said("a", "--clock", "host")
    assert "began on the host's clock" in said("b", "--clock", "counted")
    assert "one CPU" in said("c", "--clock", "counted", "--cpus", 2)


@pytest.mark.parametrize(
    ("console", "powers_off", "said"),
    [
        ("ctbench: finished: failed\n", True, "the agent recorded a failure"),
        ("ctbench: [setup] testing\nlast words\n", True, "before its plan ended"),
        ("Kernel panic - not syncing: no root\n", False, "  | Kernel panic - not syncing: no root"),
    ],
)
def test_a_bad_end_is_status_1_and_is_still_collected(tmp_path, console, powers_off, said):
    done = ctbench("qemu", built(tmp_path, console, powers_off=powers_off), "-o", tmp_path / "out")
    assert (done.exit_code, said in done.stderr) == (1, True), done.stderr
    assert (tmp_path / "out/lxc/0002-5f3a/records.jsonl").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_the_results_and_no_process(tmp_path, number):
    source = built(tmp_path, f"ctbench-progress {json.dumps(SETUP)}\n", powers_off=False)
    with subprocess.Popen(
        [sys.executable, "-m", "ctbench", "qemu", source, "-o", tmp_path / "out"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        assert any("lxc: setup" in line for line in process.stderr)
        process.send_signal(number)
        assert process.wait(60) == 130
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["lxc", "lxc.console.log"]


def pi_card(path, device_tree=b"d"):
    arguments = b"console=tty1 root=/dev/mmcblk0p2 cgroup_enable=memory\n"
    files = {"kernel8.img": b"k", "bcm2711-rpi-4-b.dtb": device_tree, "cmdline.txt": arguments}
    return cards.image(path, files, root_mib=5)


@cards.needs("fdtput")
def test_a_pi_cards_device_tree_frees_the_console_and_the_card(tmp_path):
    nodes = "serial@7e201000 { bluetooth {}; }; mmc@7e300000 { mmc-pwrseq = <1>; };"
    source = f"/dts-v1/; / {{ aliases {{}}; soc {{ {nodes} }}; }};".encode()
    disk = pi_card(
        tmp_path / "pi.img", subprocess.check_output(["dtc", "-q", "-Idts", "-Odtb"], input=source)
    )
    images.guest("pi", disk, tmp_path / "log", images.Size())
    edited = subprocess.check_output(["dtc", "-q", "-Odts", tmp_path / "pi.dtb"], text=True)
    assert 'serial0 = "/soc/serial@7e201000"' in edited
    assert "bluetooth" not in edited
    assert "pwrseq" not in edited


@cards.needs("fdtput")
def test_a_pi_card_keeps_its_arguments_but_for_root_and_console(tmp_path):
    disk = pi_card(tmp_path / "pi.img")
    command = images.guest("pi", disk, tmp_path / "log", images.Size()).command
    arguments = command[command.index("-append") + 1].split()
    signature = disk.read_bytes()[440:444][::-1].hex()
    assert "cgroup_enable=memory" in arguments
    assert [word for word in arguments if word.startswith(("root=", "console="))] == [
        f"root=PARTUUID={signature}-02",
        "console=ttyAMA0",
    ]
    assert disk.stat().st_size == 16 << 20


def test_a_qemu_without_the_pi_says_so(tmp_path):
    assert machine.has_board("qemu-system-aarch64", "virt")
    if machine.has_board("qemu-system-aarch64", "raspi4b"):
        pytest.skip("this QEMU has raspi4b")
    done = ctbench("qemu", pi_card(tmp_path / "pi.img"), "-o", tmp_path / "out")
    assert (done.exit_code, "QEMU 9 or later" in done.stderr) == (2, True)


def test_an_image_without_a_kernel_or_a_plan_is_refused(tmp_path):
    for files, cause in [({}, "no 64-bit kernel"), ({"Image": b"k"}, "--plan")]:
        done = ctbench("qemu", cards.image(tmp_path / "a.img", files), "-o", tmp_path / "out")
        assert (done.exit_code, cause in done.stderr) == (2, True)


def test_guests_are_named_by_engine_where_that_is_enough():
    pi = Path("ctbench-image-lxc-raspberrypi4-64.rootfs-20260101120000.wic.xz")
    assert images.names([pi, Path("card.img")]) == ["lxc", "card"]
    assert images.names([pi, Path(NAME)])[1] == "ctbench-image-lxc-qemuarm64"
