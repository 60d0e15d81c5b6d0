"""`ctbench add`, and the same through `flash` and `qemu`."""

import bz2
import gzip
import hashlib
import json
import lzma

import pytest
import zstandard
from support import archives, cards
from support.archives import MANIFEST, PI_FILES, PLAN, ROOT, Image, member, oci
from support.cards import RECORDS, ctbench

from ctbench.cards import files
from ctbench.cards.fat import BootPartition

pytestmark = cards.needs("skopeo", "umoci", "mcopy", "sfdisk", "mke2fs")


@pytest.fixture(params=["image", "mounted"])
def card(request, tmp_path):
    make = cards.image if request.param == "image" else cards.mounted
    return make(tmp_path / "card", {**PI_FILES, f"{PLAN}.txt": b"old", RECORDS: b"one\n"})


def holds(card, plan):
    boot = files.writable(card)
    digest = hashlib.sha256(boot.read(ROOT)).hexdigest()
    manifest = json.loads(boot.read(MANIFEST))
    return (boot.read(PLAN), manifest["sha256"]) == (plan.read_bytes(), digest)


def noise(size):
    return oci(Image([member("noise", hashlib.shake_128().digest(size))]))


def test_a_new_plan_replaces_the_old_and_its_applications_but_no_results(tmp_path, card):
    first = archives.plan(tmp_path, oci(Image()), name="old")
    assert ctbench("add", card, "--plan", first).exit_code == 0
    boot = files.writable(card)
    boot.write("ctbench/applications/notes.json", b"mine")
    plan = archives.plan(tmp_path, oci(Image()))
    done = ctbench("add", card, "--plan", plan)
    assert (done.exit_code, holds(card, plan)) == (0, True), done.stderr
    assert sorted(boot.names("ctbench/applications")) == ["app.json", "app.tar.gz", "notes.json"]
    assert (boot.has(f"{PLAN}.txt"), boot.read(RECORDS)) == (False, b"one\n")


def test_the_room_of_what_is_replaced_counts(tmp_path):
    card = cards.image(tmp_path / "card.img", PI_FILES)
    plan = archives.plan(tmp_path, noise(2_500_000))
    assert [ctbench("add", card, "--plan", plan).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (lambda: oci(Image(architecture="arm")), "the card is linux/arm64"),
        (lambda: noise(4_500_000), "on the boot partition"),
        (lambda: oci(Image([member("zeros", bytes(1_500_000))])), "on the partition 'lxc'"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, archive, cause):
    card = archives.shootout_card(tmp_path / "card.img", {"baseline": 6, "docker": 6, "lxc": 2})
    before = card.read_bytes()
    done = ctbench("add", card, "--plan", archives.plan(tmp_path, archive()))
    assert (done.exit_code, cause in done.stderr) == (2, True), done.stderr
    assert card.read_bytes() == before


def test_the_selectors_small_root_needs_no_room(tmp_path):
    card = archives.shootout_card(tmp_path / "card.img", {"baseline": 6, "lxc": 6})
    plan = archives.plan(tmp_path, oci(Image([member("zeros", bytes(1_500_000))])))
    assert (ctbench("add", card, "--plan", plan).exit_code, holds(card, plan)) == (0, True)


def test_an_unknown_board_needs_its_architecture_named(tmp_path):
    card = cards.mounted(tmp_path / "card", {"fitImage": b"k", PLAN: b""})
    arguments = ("add", card / "ctbench", "--plan", archives.plan(tmp_path, oci(Image())))
    assert "--architecture" in ctbench(*arguments).stderr
    assert ctbench(*arguments, "--architecture", "arm64").exit_code == 0
    assert holds(card, tmp_path / "plan.toml")


def test_wrong_targets_and_missing_archives_are_named(tmp_path):
    plan = archives.plan(tmp_path, b"")
    (tmp_path / "app.tar").unlink()
    card = cards.image(tmp_path / "card.img", PI_FILES)
    (tmp_path / "a.wic.xz").write_bytes(b"")
    for target, cause in [
        (tmp_path, "not a ctbench card"),
        (tmp_path / "a.wic.xz", "ctbench flash"),
        (card, "line 4: There is no file"),
    ]:
        done = ctbench("add", target, "--plan", plan)
        assert (done.exit_code, cause in done.stderr) == (2, True), done.stderr


def test_an_archive_is_not_overwritten_by_its_own_result(tmp_path):
    card, archive = cards.mounted(tmp_path, {**PI_FILES, ROOT: b""}), oci(Image())
    done = ctbench("add", card, "--plan", archives.plan(card, archive, file=ROOT))
    assert (done.exit_code, (card / ROOT).read_bytes()) == (2, archive)


@cards.needs("bmaptool", "xz")
def test_flash_refuses_before_it_erases_and_adds_otherwise(tmp_path):
    plain = archives.shootout_card(tmp_path / "a.wic", {"baseline": 2, "docker": 2, "lxc": 2})
    built, card = tmp_path / "a.wic.xz", tmp_path / "card.img"
    built.write_bytes(lzma.compress(plain.read_bytes(), preset=0))
    before = b"x" * plain.stat().st_size
    card.write_bytes(before)
    plan = archives.plan(tmp_path, oci(Image([member("zeros", bytes(1_500_000))])))
    done = ctbench("flash", built, card, "--yes", "--plan", plan)
    assert (done.exit_code, "'baseline'" in done.stderr, card.read_bytes()) == (2, True, before)
    plan = archives.plan(tmp_path, oci(Image()))
    done = ctbench("flash", built, card, "--yes", "--plan", plan)
    assert (done.exit_code, holds(card, plan)) == (0, True), done.stderr


def test_qemu_gives_the_guests_card_the_applications(tmp_path, monkeypatch):
    from ctbench.targets.rounds import Rounds

    monkeypatch.setattr(Rounds, "run_plans", lambda _: None)
    built = archives.shootout_card(tmp_path / "a.wic", {"lxc": 2, "docker": 2}, {"Image": b"k"})
    plan = archives.plan(tmp_path, oci(Image()))
    done = ctbench("qemu", built, "-o", tmp_path / "out", "--keep", tmp_path, "--plan", plan)
    assert (done.exit_code, holds(tmp_path / "a.img", plan)) == (0, True), done.stderr
    assert not BootPartition(built).has(ROOT)


def test_the_old_application_is_not_removed_first_unasked(tmp_path):
    card = cards.image(tmp_path / "card.img", PI_FILES)
    old = archives.plan(tmp_path, noise(2_400_000))
    assert ctbench("add", card, "--plan", old).exit_code == 0
    before, new = card.read_bytes(), archives.plan(tmp_path, noise(2_400_001))
    done = ctbench("add", card, "--plan", new)
    assert (done.exit_code, "--remove-old-first" in done.stderr) == (2, True)
    assert card.read_bytes() == before
    done = ctbench("add", card, "--plan", new, "--remove-old-first")
    assert (done.exit_code, holds(card, new), card.read_bytes() == before) == (0, True, False)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_what_is_no_tar_is_refused_before_it_is_unpacked(tmp_path, card, pack):
    # Unpacking would come to the damage at the end, and report that.
    plan = archives.plan(tmp_path, pack(bytes(1 << 20)) + pack(b"more")[:-3])
    done = ctbench("add", card, "--plan", plan)
    assert (done.exit_code, "not a tar archive" in done.stderr) == (2, True)
