"""Flashing goes only to files, and to loop devices that the tests make over their own files."""

import hashlib
import lzma
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import cards
from support.cards import RECORDS, ctbench

from ctbench.cards import blockmap, flashing, target
from ctbench.cards.fat import BootPartition
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs

pytestmark = cards.needs("bmaptool", "mcopy", "sfdisk", "xz")

PLAN = "ctbench/ctbench.toml"
ROOT = 5 << 20


@pytest.fixture
def built(tmp_path):
    """An image with its block map, named as BitBake names them."""
    plain = cards.image(tmp_path / "a.rootfs.wic", {PLAN: b'preset = "hour"\n'})
    with plain.open("r+b") as file:
        file.seek(ROOT)
        file.write(b"root" * 4096)
    subprocess.run(["bmaptool", "-q", "create", "-o", f"{plain}.bmap", plain], check=True)
    Path(f"{plain}.xz").write_bytes(lzma.compress(plain.read_bytes(), preset=0))
    return Path(f"{plain}.xz")


@contextmanager
def loop_device(file, *options):
    if os.geteuid() or not programs.locate("losetup"):
        pytest.skip("making a loop device needs root and losetup")
    losetup = programs.locate("losetup")
    made = subprocess.run([losetup, "-f", "--show", *options, file], capture_output=True, text=True)
    if made.returncode:
        pytest.skip(f"cannot make a loop device: {made.stderr.strip()}")
    try:
        yield Path(made.stdout.strip())
    finally:
        subprocess.run([losetup, "-d", made.stdout.strip()], check=True)


@pytest.fixture(params=["file", "device"])
def used_card(request, tmp_path):
    """A larger card that holds a run."""
    file = cards.image(tmp_path / "used.img", {RECORDS: b"one\n"}, root_mib=11)
    if request.param == "file":
        yield file
    else:
        with loop_device(file) as device:
            yield device


@pytest.mark.parametrize("with_map", [True, False])
def test_a_new_file_equals_the_image(built, tmp_path, with_map):
    if not with_map:
        built.with_suffix(".bmap").unlink()
    done = ctbench("flash", built, tmp_path / "card.img")
    assert (done.exit_code, "verified" in done.stdout) == (0, True)
    assert (tmp_path / "card.img").read_bytes() == built.with_suffix("").read_bytes()


def test_a_gpt_image_gets_its_plan_and_its_backup_table_at_the_cards_end(tmp_path, used_card):
    source = cards.laid_out(tmp_path / "a.wic", "gpt", {"Image": b"k"}, {PLAN: b""})
    done = ctbench("flash", source, used_card, "--plan", "smoke", "--yes", "--discard-results")
    assert done.exit_code == 0, done.stderr
    assert b'preset = "smoke"' in BootPartition(used_card).read(PLAN)
    assert used_card.read_bytes()[-512:].startswith(b"EFI PART")
    assert programs.run("sfdisk", "--verify", used_card).stderr == ""


def test_a_card_whose_table_points_beyond_its_end_may_be_flashed(built, tmp_path):
    file = cards.laid_out(tmp_path / "cut.img", "dos", None, None, None, None)
    os.truncate(file, 9 << 20)
    with loop_device(file) as device:
        assert ctbench("flash", built, device, "--yes").exit_code == 0


def block_map(image, version, algorithm, attribute, ranges=((0, 1023), (1280, 1283))):
    data, own = image.read_bytes(), "BmapFileSHA1" if version == "1.3" else "BmapFileChecksum"
    rows, blank = "", "0" * len(hashlib.new(algorithm).hexdigest())
    for first, last in ranges:
        digest = hashlib.new(algorithm, data[first * 4096 : (last + 1) * 4096]).hexdigest()
        rows += f'<Range {attribute}="{digest}"> {first} - {last} </Range>'
    fields = {"ImageSize": len(data), "BlockSize": 4096, "BlocksCount": len(data) // 4096}
    fields |= {"MappedBlocksCount": sum(last + 1 - first for first, last in ranges), own: blank}
    fields |= {"BlockMap": rows} | ({"ChecksumType": algorithm} if version > "1.3" else {})
    body = "".join(f"<{tag}> {value} </{tag}>\n" for tag, value in fields.items())
    text = f'<?xml version="1.0" ?>\n<bmap version="{version}">\n{body}</bmap>\n'
    return text.replace(blank, hashlib.new(algorithm, text.encode()).hexdigest())


@pytest.mark.parametrize(
    ("form", "is_used"),
    [
        (("1.3", "sha1", "sha1"), True),
        (("1.4", "sha256", "chksum"), True),
        (("2.0", "md5", "chksum"), True),
        # These leave data out, and bmaptool would not notice.
        (("1.2", "sha1", "sha1", [(0, 15)]), False),
        (("2.0", "sha256", "none", [(0, 15)]), False),
        (("2.0", "sha256", "chksum", []), False),
    ],
)
def test_every_form_of_block_map_gives_the_whole_image(built, tmp_path, form, is_used):
    plain = built.with_suffix("")
    built.with_suffix(".bmap").unlink()
    plain.with_suffix(".bmap").write_text(block_map(plain, *form))
    done = ctbench("flash", built, tmp_path / "card.img")
    assert (done.exit_code, "the whole image" not in done.stderr) == (0, is_used), done.stderr
    assert bool(blockmap.of(built).file) == is_used
    assert (tmp_path / "card.img").read_bytes() == plain.read_bytes()


def test_a_clearsigned_map_is_left_for_bmaptool_to_check(built):
    file, unsigned = built.with_suffix(".bmap"), blockmap.of(built)
    head, tail = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256", "-----BEGIN PGP SIGNATURE-----"
    file.write_text(f"{head}\n\n{file.read_text()}{tail}\n")
    assert blockmap.of(built) == unsigned


@pytest.mark.parametrize("text", ["", "<html/>", '<bmap version="2.0"><ImageSize>'])
def test_what_is_no_block_map_is_refused_in_plain_words(built, tmp_path, text):
    built.with_suffix(".bmap").write_text(text)
    done = ctbench("flash", built, tmp_path / "card.img")
    assert (done.exit_code, "not a block map, or it is cut short" in done.stderr) == (2, True)


def test_results_are_safe_until_a_whole_copy_exists(built, used_card, tmp_path):
    def refused():
        done = ctbench("flash", built, used_card, "--yes", "--plan", "smoke")
        return done.exit_code == 2 and "not been collected: lxc/0002-5f3a" in done.stderr

    assert refused()
    ctbench("collect", used_card, "-o", tmp_path / "out")
    BootPartition(used_card).write(RECORDS, b"one\ntwo\n")
    assert refused()
    ctbench("collect", used_card, "-o", tmp_path / "out")
    shutil.rmtree(tmp_path / "out")
    assert refused()
    ctbench("collect", used_card, "-o", tmp_path / "out")
    assert not refused()
    assert BootPartition(used_card).names("ctbench") == ["ctbench.toml"]
    assert b'preset = "smoke"' in BootPartition(used_card).read(PLAN)
    assert used_card.read_bytes()[ROOT : ROOT + 8] == b"rootroot"
    assert len(used_card.read_bytes()) == 16 << 20


@pytest.mark.parametrize(("answer", "status"), [("y\n", 0), ("n\n", 2), ("\n", 2), ("", 2)])
def test_it_asks_first(built, used_card, answer, status):
    done = ctbench("flash", built, used_card, "--discard-results", answer=answer)
    assert (done.exit_code, "Erase everything on" in done.stderr) == (status, True)
    assert BootPartition(used_card).has(RECORDS) == (status == 2)


def test_a_bad_plan_stops_it_before_anything_is_written(built, tmp_path):
    (tmp_path / "plan.toml").write_text('preset = "smoke"\nbots = 3\n')
    done = ctbench("flash", built, tmp_path / "card.img", "--plan", tmp_path / "plan.toml")
    assert (done.exit_code, "plan.toml, line 2" in done.stderr) == (2, True)
    assert not (tmp_path / "card.img").exists()


def test_a_map_from_another_build_leaves_the_old_file(built, tmp_path):
    plain, old = built.with_suffix(""), cards.image(tmp_path / "old.img", {"mine.txt": b"x"})
    BootPartition(plain).write(PLAN, b"changed since the map was made")
    done = ctbench("flash", plain, old, "--yes")
    assert (done.exit_code, "same build" in done.stderr) == (2, True)
    assert BootPartition(old).has("mine.txt")
    assert not list(tmp_path.glob(".*partial"))


def test_a_card_that_keeps_other_bytes_fails_verification(built, used_card, monkeypatch):
    def write_like_a_worn_card(source, blocks, destination):
        write(source, blocks, destination)
        with destination.open("r+b") as card:
            card.seek(ROOT + 9)
            card.write(b"?")

    write = flashing._write
    monkeypatch.setattr(flashing, "_write", write_like_a_worn_card)
    done = ctbench("flash", built, used_card, "--yes", "--discard-results")
    assert (done.exit_code, "not read back as" in done.stderr) == (2, True)


def test_unfit_files_are_refused(built, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for source, destination, cause in [
        (built, tmp_path / "notes.txt", "too small"),
        (built, built, "the image itself"),
        (built, tmp_path, "a folder"),
        (built, tmp_path / "card.img.xz", "uncompressed"),
        (built.with_suffix(".bmap"), tmp_path / "card.img", "not a card"),
    ]:
        done = ctbench("flash", source, destination, "--yes")
        assert (done.exit_code, cause in done.stderr) == (2, True), done.stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_unfit_devices_are_refused(built, tmp_path):
    small = cards.image(tmp_path / "small.img", root_mib=1)
    with loop_device(small) as device:
        assert "too small" in ctbench("flash", built, device, "--yes").stderr
        assert f"attached to {device}" in ctbench("flash", built, small, "--yes").stderr
    with loop_device(small, "--read-only") as device:
        assert "write-protected" in ctbench("flash", built, device, "--yes").stderr


@cards.needs("mke2fs")
def test_a_mounted_device_is_refused(built, tmp_path):
    programs.run("mke2fs", "-q", "-t", "ext4", tmp_path / "disk", "16M").check_returncode()
    (tmp_path / "mount").mkdir()
    with loop_device(tmp_path / "disk") as device:
        if subprocess.run(["mount", device, tmp_path / "mount"]).returncode:
            pytest.skip("cannot mount a loop device")
        try:
            done = ctbench("flash", built, device, "--yes")
        finally:
            subprocess.run(["umount", device], check=True)
    assert (done.exit_code, f"umount {device}" in done.stderr) == (2, True)


def described(path="/dev/sdx", **facts):
    """A stand-in for what lsblk says of a disk that is not here."""
    usual = {"type": "disk", "size": 16 * 10**9, "rm": True, "hotplug": False, "ro": False}
    unknown = {"tran": None, "model": None, "label": None, "mountpoints": [None]}
    return {"path": path, **usual, **unknown, **facts}


def part(**facts):
    return described("/dev/sdx1", **{"type": "part", **facts})


@pytest.mark.parametrize(
    ("disk", "cause"),
    [
        (described(children=[part(mountpoints=["/"])]), "system disk"),
        (described(children=[part(mountpoints=["[SWAP]"])]), "system disk"),
        (described(children=[part(children=[part(type="lvm", mountpoints=["/"])])]), "system disk"),
        (described(rm=False, tran="nvme"), "fixed disk"),
        (described(children=[part(mountpoints=["/media/me/BOOT"])]), "umount /dev/sdx1"),
        (described(children=[part(children=[part(type="crypt")])]), "in use"),
        (described(size=0), "no card"),
        (part(), "whole card"),
    ],
)
def test_disks_that_are_refused(disk, cause):
    with pytest.raises(InputError) as refusal:
        target.examine_disk(Path(disk["path"]), disk)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    "reader", [{}, {"rm": False, "tran": "usb"}, {"rm": False, "path": "/dev/mmcblk9"}]
)
def test_card_readers_are_accepted(reader):
    disk = described(**reader, model="Reader ", children=[part(label="BOOT")])
    assert target.examine_disk(Path(disk["path"]), disk).description == "Reader, 16.0 GB, 'BOOT'"
