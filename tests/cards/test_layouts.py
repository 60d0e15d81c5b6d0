"""Cards with a board's own layout: GPT, and ctbench's FAT behind other partitions."""

import lzma
import os

import pytest
from support import cards
from support.cards import RECORDS, ctbench

from ctbench.applications import architecture
from ctbench.cards import fat, image, roots, target
from ctbench.cards.layout import RUN_START
from ctbench.formats import boards
from ctbench.formats.errors import InputError
from ctbench.hostutil import programs

pytestmark = cards.needs("mcopy", "sfdisk")

RUN = RUN_START + b"}\n"
OURS = {RECORDS: RUN}
LOADER = {"EFI/BOOT/bootx64.efi": b"l"}


def collected(card, tmp_path):
    done = ctbench("collect", card, "-o", tmp_path / "out")
    assert done.exit_code == 0, done.stderr
    return (tmp_path / "out/lxc/0002-5f3a/records.jsonl").read_bytes()


def wipe(card, start, size=512):
    with card.open("r+b") as file:
        file.seek(start)
        file.write(bytes(size))


def refusal(card):
    with pytest.raises(InputError) as raised:
        target.require_collected(target.examine(card))
    return raised.value.cause


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("label", "partitions"),
    [("gpt", [OURS, None]), ("gpt", [None, LOADER, None, OURS]), ("dos", [None, LOADER, OURS])],
)
def test_the_partition_is_found_by_what_it_holds(tmp_path, label, partitions, packed):
    card = cards.laid_out(tmp_path / "card.img", label, *partitions)
    if packed:
        (tmp_path / "card.img.xz").write_bytes(lzma.compress(card.read_bytes(), preset=0))
        card = tmp_path / "card.img.xz"
    assert image.partitions(card)[1] == (5 << 20, 9 << 20)
    assert collected(card, tmp_path) == RUN


def test_a_plan_is_added_to_that_partition_alone(tmp_path):
    card = cards.laid_out(tmp_path / "card.img", "gpt", LOADER, None, OURS)
    before = card.read_bytes()[: 9 << 20]
    assert ctbench("add", card, "--plan", "smoke").exit_code == 0
    assert b'"smoke"' in fat.BootPartition(card).read("ctbench/ctbench.toml")
    assert card.read_bytes()[: 9 << 20] == before


@pytest.mark.parametrize("size", [6 << 20, 64 << 20])
def test_a_gpt_card_is_read_though_it_ends_elsewhere_than_its_table_says(tmp_path, size):
    card = cards.laid_out(tmp_path / "card.img", "gpt", OURS, None)
    os.truncate(card, size)
    assert collected(card, tmp_path) == RUN


def test_one_copy_of_the_table_is_enough_and_none_is_said(tmp_path):
    card = cards.laid_out(tmp_path / "card.img", "gpt", OURS, None)
    wipe(card, 512)
    assert collected(card, tmp_path) == RUN
    wipe(card, card.stat().st_size - 512)
    done = ctbench("collect", card, "-o", tmp_path / "out")
    assert (done.exit_code, "GPT partition table is damaged" in done.stderr) == (2, True)
    assert "It holds results" in refusal(card)


def test_results_behind_a_loaders_partition_are_not_flashed_over(tmp_path, monkeypatch):
    card = cards.laid_out(tmp_path / "card.img", "gpt", LOADER, None, OURS)
    assert "have not been collected" in refusal(card)
    monkeypatch.setattr(target, "_SEARCHED", 4 << 20)
    wipe(card, image.partitions(card)[2].start)
    assert "It holds results" in refusal(card)


@pytest.mark.parametrize("partitions", [[None], [LOADER, None]])
def test_another_systems_gpt_disk_may_be_flashed(tmp_path, partitions):
    card = cards.laid_out(tmp_path / "card.img", "gpt", *partitions)
    target.require_collected(target.examine(card))
    done = ctbench("collect", card, "-o", tmp_path / "out")
    assert (done.exit_code, "repairs itself" in done.stderr) == (2, False)


@cards.needs("mke2fs")
def test_a_boards_small_partition_is_not_taken_for_an_engines_root(tmp_path):
    card = cards.laid_out(tmp_path / "card.img", "gpt", OURS, None, None)
    sizes = {"root": "4M", "env": "1M"}
    for (label, size), extent in zip(sizes.items(), image.partitions(card)[1:], strict=True):
        options = ("-qF", "-L", label, "-E", f"nodiscard,offset={extent.start}")
        programs.run("mke2fs", *options, card, size).check_returncode()
    assert [root.label for root in roots.of_engines(card)] == ["root"]


def test_a_loader_tells_the_architecture(tmp_path):
    card = cards.laid_out(tmp_path / "card.img", "gpt", LOADER | OURS)
    assert architecture.of_card(fat.BootPartition(card), card) == "amd64"


@pytest.mark.parametrize(
    ("files", "board"),
    [
        ("kernel_2712.img bcm2712-rpi-5-b.dtb bcm2712-rpi-cm5-cm5io.dtb", boards.PI_5),
        ("KERNEL8.IMG bcm2711-rpi-4-b.dtb bcm2711-rpi-cm4.dtb", boards.PI_4),
        ("kernel8.img bcm2710-rpi-3-b.dtb", boards.PI_3),
        ("kernel8.img bcm2710-rpi-zero-2.dtb", boards.PI_ZERO_2_W),
        ("kernel7l.img bcm2711-rpi-4-b.dtb", boards.PI_32_BIT),
    ],
)
def test_a_pi_is_told_by_its_kernel_and_device_tree(files, board):
    assert boards.of_card(files.split()) == (board, files.split()[0])
