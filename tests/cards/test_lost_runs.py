"""Runs that a damaged card no longer lists are neither erased nor left behind."""

import random

import pytest
from support import cards
from support.cards import ctbench

from ctbench.cards import blank, lost_files, target
from ctbench.cards.fat import BootPartition
from ctbench.cards.image import MIB, Extent
from ctbench.formats import records
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs

pytestmark = cards.needs("mcopy", "sfdisk")


def run(engine, counter):
    header = {"type": "run", "engine": engine, "counter": counter, "boot_id": f"{counter:08x}-00"}
    lines = [header, *({"type": "note", "number": n} for n in range(300))]
    return f"{engine}/{counter:04d}-{counter:08x}/records.jsonl", b"".join(
        map(records.encode, lines)
    )


RUNS = dict([run("lxc", 2), run("lxc", 3), run("docker", 4)])
FILES = {f"ctbench/results/{name}": content for name, content in RUNS.items()}


def lose(card, folder):
    """Zeroes the sector that lists the folder. mtools says where that is."""
    shown = programs.run("mshowfat", "-i", f"{card}@@{MIB}", f"::/{folder}").stdout
    cluster = int(shown.partition("<")[2].partition(">")[0])
    disk = bytearray(card.read_bytes())
    own_entry = next(
        at
        for at in range(0, len(disk), 512)
        if disk.startswith(b".          \x10", at)
        and int.from_bytes(disk[at + 26 : at + 28], "little") == cluster
    )
    disk[own_entry : own_entry + 512] = bytes(512)
    card.write_bytes(disk)


def collected(out):
    return {str(f.relative_to(out)): f.read_bytes() for f in out.glob("*/*/records.jsonl")}


def may_be_flashed(card):
    try:
        target.require_collected(target.examine(card))
    except InputError as refusal:
        assert "--discard-results" in refusal.remedy
        return False
    return True


@pytest.mark.parametrize(
    "folder",
    ["ctbench", "ctbench/results", "ctbench/results/lxc", "ctbench/results/lxc/0002-00000002"],
)
def test_they_stop_flash_until_collect_has_recovered_them(tmp_path, folder):
    card = cards.image(tmp_path / "card.img", FILES)
    lose(card, folder)
    assert not may_be_flashed(card)
    done = ctbench("collect", card, "-o", tmp_path / "out")
    assert "The card is damaged" in done.stderr
    assert collected(tmp_path / "out") == RUNS
    assert may_be_flashed(card)


@pytest.mark.parametrize(("mib", "options", "kind"), [(20, ["-c", "4"], 16), (36, ["-F"], 32)])
def test_on_larger_file_systems(tmp_path, mib, options, kind):
    card = tmp_path / "card.img"
    boot = blank.create(card, mib, 1)
    size = ["-T", str(mib * 2048), "-h", "64", "-s", "32"]
    programs.run("mformat", "-i", f"{card}@@{MIB}", *size, *options, "::").check_returncode()
    assert b"FAT%d" % kind in card.read_bytes()[MIB : MIB + 90]
    for name, content in FILES.items():
        boot.write(name, content)
    lose(card, "ctbench/results")
    ctbench("collect", card, "-o", tmp_path / "out")
    assert collected(tmp_path / "out") == RUNS


@pytest.mark.parametrize("name", ["FOUND.000/FILE0000.CHK", "FSCK0000.REC"])
def test_what_a_repair_has_salvaged_is_collected(tmp_path, name):
    place, content = run("lxc", 2)
    card = cards.image(tmp_path / "card.img", {"ctbench/ctbench.toml": b"x", name: content})
    assert not may_be_flashed(card)
    ctbench("collect", card, "-o", tmp_path / "out")
    assert collected(tmp_path / "out") == {place: content}


def test_deleted_runs_stay_deleted(tmp_path):
    in_trash = {".Trash-1000/files/records.jsonl": run("podman", 7)[1]}
    card = cards.image(tmp_path / "card.img", FILES | in_trash)
    BootPartition(card).remove_folder("ctbench/results")
    assert may_be_flashed(card)


def test_a_run_that_the_agent_wrote_anew_counts_once(tmp_path):
    card = cards.image(tmp_path / "card.img", FILES)
    lose(card, "ctbench/results")
    for name, content in FILES.items():
        BootPartition(card).write(name, content)
    done = ctbench("collect", card, "-o", tmp_path / "out")
    assert (collected(tmp_path / "out"), "damaged" in done.stderr) == (RUNS, False)


def test_no_damage_makes_the_search_fail(tmp_path):
    card = cards.image(tmp_path / "card.img", FILES)
    whole, chance = card.read_bytes()[MIB : MIB + 120_000], random.Random(1)
    found = 0
    for _ in range(100):
        disk = bytearray(whole)
        for _ in range(8):
            disk[chance.randrange(chance.choice([48, 600, 40_000]))] = chance.randrange(256)
        card.write_bytes(disk)
        found += len(lost_files.starting_with(card, Extent(0, 4 * MIB), b""))
    assert found


def test_a_plan_beside_collected_results_does_not_hide_them(tmp_path):
    kept = cards.mounted(tmp_path / "kept", {**RUNS, "ctbench.toml": b'preset = "hour"'})
    assert ctbench("collect", kept, "-o", tmp_path / "out").exit_code == 0
    assert collected(tmp_path / "out") == RUNS
