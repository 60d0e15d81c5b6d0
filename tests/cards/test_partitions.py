"""A card with a root for each engine, most of them in logical partitions."""

import json

import pytest
from support import archives, cards
from support.cards import RECORDS, ctbench

from ctbench.cards import image, roots
from ctbench.hostutil import programs

pytestmark = cards.needs("mcopy", "sfdisk", "mke2fs")

ENGINES = {"baseline": 2, "docker": 5, "lxc": 3, "flatpak": 4}


@pytest.fixture
def card(tmp_path):
    return archives.shootout_card(tmp_path / "card.img", ENGINES, {RECORDS: b"one\n"})


def test_the_partitions_are_those_that_sfdisk_sees(card):
    listed = json.loads(programs.run("sfdisk", "--json", card).stdout)["partitiontable"]
    assert image.partitions(card) == [
        (part["start"] * 512, (part["start"] + part["size"]) * 512)
        for part in listed["partitions"]
        if part["type"] != "f"
    ]


def test_each_engines_root_is_found_with_its_free_space(card):
    found = roots.of_engines(card)
    assert [root.label for root in found] == list(ENGINES)
    assert all(0.8 < root.free_bytes / (ENGINES[root.label] << 20) < 1 for root in found)


def test_it_is_collected_even_if_cut_short(card, tmp_path):
    with card.open("r+b") as file:
        file.truncate(7 << 20)
    assert len(image.partitions(card)) == 3
    assert ctbench("collect", card, "-o", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out/lxc/0002-5f3a/records.jsonl").read_bytes() == b"one\n"
