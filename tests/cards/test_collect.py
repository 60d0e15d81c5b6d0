import lzma
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cards
from support.cards import RECORDS, RUN, ctbench

from ctbench.cards import image
from ctbench.cards.image import is_image
from ctbench.cards.source import results_folder
from ctbench.formats.errors import InputError

pytestmark = cards.needs("mcopy", "sfdisk")

FILES = {RECORDS: b"one\n", f"{RUN}/summary.txt": b"idle\r\n", "ctbench/STATUS.txt": b"DONE\n"}
COPY = "lxc/0002-5f3a/records.jsonl"


def compressed(folder):
    plain = cards.image(folder / "card.wic", FILES)
    (folder / "card.wic.xz").write_bytes(lzma.compress(plain.read_bytes(), preset=0))
    return folder / "card.wic.xz"


def bare_partition(folder):
    (folder / "boot").write_bytes(cards.image(folder / "card.img", FILES).read_bytes()[1 << 20 :])
    return folder / "boot"


SOURCES = {
    "image": lambda folder: cards.image(folder / "card.img", FILES),
    "compressed image": compressed,
    "bare partition": bare_partition,
    "name that a shell would change": lambda f: cards.image(f / "é $(x) [1] @@2.img", FILES),
    "mounted card": lambda folder: cards.mounted(folder / "BOOT", FILES),
    "its ctbench folder": lambda folder: cards.mounted(folder / "BOOT", FILES) / "ctbench",
    "results folder": lambda folder: cards.mounted(folder / "BOOT", FILES) / "ctbench/results",
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_kind_of_source_gives_the_same_results(tmp_path, kind):
    source = SOURCES[kind](tmp_path)
    assert is_image(source) == source.is_file()
    with results_folder(source) as folder:
        assert (folder / COPY).read_bytes() == b"one\n"
    done = ctbench("collect", source, "-o", tmp_path / "out")
    assert (done.exit_code, "Warning" in done.stderr) == (0, False)
    assert "collected 1 run of lxc (1 new)" in done.stdout
    assert (tmp_path / "out" / COPY).with_name("summary.txt").read_bytes() == b"idle\r\n"


def test_the_source_is_only_read(tmp_path):
    source = cards.image(tmp_path / "card.img", FILES)
    before = source.read_bytes()
    assert ctbench("collect", source, "-o", tmp_path / "out").exit_code == 0
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("later", "said", "kept"),
    [
        (b"one\n", "1 already there", [b"one\n"]),
        (b"on", "1 already there", [b"one\n"]),
        (b"one\ntwo\n", "1 extended", [b"one\ntwo\n"]),
        (b"other\n", "Both are kept", [b"one\n", b"other\n"]),
    ],
)
def test_collecting_again_loses_nothing(tmp_path, later, said, kept):
    card, out = cards.mounted(tmp_path / "BOOT", FILES), tmp_path / "out"
    ctbench("collect", card, "-o", out)
    (out / COPY).with_name("power.jsonl").write_bytes(b"attached on the host")
    (card / RECORDS).write_bytes(later)
    assert said in ctbench("collect", card, "-o", out).output
    assert "1 already there" in ctbench("collect", card, "-o", out).output
    assert sorted(path.read_bytes() for path in out.glob("*/*/records.jsonl")) == kept
    assert (out / COPY).with_name("power.jsonl").exists()


def test_a_run_that_lost_its_records_still_gives_up_its_journal(tmp_path):
    card = cards.mounted(tmp_path / "BOOT", {f"{RUN}/journal.txt": b"why"})
    assert ctbench("collect", card, "-o", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out" / COPY).with_name("journal.txt").read_bytes() == b"why"


def test_a_failed_card_says_why_without_steering_the_terminal(tmp_path):
    status = {"ctbench/STATUS.txt": b"FAILED\r\nlxc: \x1b[2Jthe daemon hung\r\n"}
    done = ctbench("collect", cards.image(tmp_path / "a.img", FILES | status), "-o", tmp_path / "o")
    assert done.exit_code == 0
    assert "  | FAILED\n  | lxc: [2Jthe daemon hung" in done.stderr


def test_a_card_that_refused_its_plan_says_why(tmp_path):
    card = cards.image(tmp_path / "card.img", {"ctbench/PLAN-ERROR.txt": b"line 3: no such key"})
    done = ctbench("collect", card, "-o", tmp_path / "out")
    assert done.exit_code == 2
    assert "line 3: no such key" in done.stderr
    assert "no runs" in done.stderr


def test_what_is_no_card_is_refused(tmp_path):
    (tmp_path / "table.csv").write_text("engine,metric,value\n")
    (tmp_path / "cut.wic.xz").write_bytes(compressed(tmp_path).read_bytes()[:400])
    shutil.copy(tmp_path / "card.wic", tmp_path / "wiped.img")
    with (tmp_path / "wiped.img").open("r+b") as wiped:
        wiped.seek(1 << 20)
        wiped.write(bytes(512))
    assert not is_image(tmp_path / "table.csv")
    causes = {"table.csv": "not a card", "cut.wic.xz": "cut short", "wiped.img": "boot partition"}
    for name, cause in causes.items():
        done = ctbench("collect", tmp_path / name, "-o", tmp_path / "out")
        assert (done.exit_code, name in done.stderr, cause in done.stderr) == (2, True, True)


def test_the_output_may_not_be_the_source(tmp_path):
    card = cards.mounted(tmp_path, FILES)
    assert "inside" in ctbench("collect", card, "-o", card / "ctbench/results/lxc").stderr


@given(st.binary(min_size=64, max_size=64))
def test_any_partition_table_gives_an_extent_or_a_message(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "table.img"
    path.write_bytes(bytes(446) + table + b"\x55\xaa")
    try:
        start, end = image.boot_extent(path)
    except InputError:
        entries = (table[at : at + 16] for at in range(0, 64, 16))
        assert 0xEE in table[4::16] or not any(one[4] == 0x0C and any(one[12:]) for one in entries)
    else:
        assert start < end
