"""Damaged cards and interrupted writes lose nothing."""

import itertools
import lzma
import os
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from support import cards
from support.cards import RECORDS, ctbench

from ctbench.cards import contents, files, target
from ctbench.formats.errors import InputError

pytestmark = cards.needs("mcopy", "sfdisk")

MIB = 1 << 20
FILES = {RECORDS: b'{"type":"run","format":1}\n' * 500}
PLAN = 'suites = ["application"]\n[application.app]\nimage = "{}.tar"\n'


@pytest.mark.parametrize("name", ["cut.img", "cut.img.xz"])
def test_an_image_that_is_cut_short_is_refused(tmp_path, name):
    part = cards.image(tmp_path / "whole.img", FILES).read_bytes()[: 2 * MIB]
    (tmp_path / name).write_bytes(lzma.compress(part, preset=0) if "xz" in name else part)
    for command in (["collect", "-o", tmp_path / "out"], ["compare"]):
        done = ctbench(*command, tmp_path / name)
        assert (done.exit_code, "cut short" in done.stderr) == (2, True)


def wiped(path, start, size):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(bytes(size))
    return target.examine(path)


@pytest.mark.parametrize("part", ["table", "boot sector", "FAT", "root folder"])
def test_a_damaged_card_is_not_taken_for_an_empty_one(tmp_path, part):
    card = cards.image(tmp_path / "card.img", FILES)
    root = card.read_bytes().index(b"CTBENCH    ") // 512 * 512
    places = {
        "table": (0, 512),
        "boot sector": (MIB, 512),
        "FAT": (MIB + 512, root - MIB - 512),
        "root folder": (root, 512),
    }
    with pytest.raises(InputError, match="--discard-results"):
        target.require_collected(wiped(card, *places[part]))


def test_a_blank_or_foreign_card_may_be_flashed(tmp_path):
    card = cards.image(tmp_path / "card.img", {"config.txt": b"another system"})
    assert target.require_collected(target.examine(card)) is None
    assert target.require_collected(wiped(card, 0, 512)) is None


def application(folder, version, size=9):
    made = {}
    for name in ("app.tar.gz", "app.json"):
        file = made[f"{contents.APPLICATIONS}/{name}"] = folder / f"{version}-{name}"
        file.write_text(version * (size if "tar" in name else 1))
    return PLAN.format(version), made


@pytest.fixture(params=[cards.image, cards.mounted])
def boot(request, tmp_path):
    card = files.writable(request.param(tmp_path / "card", FILES))
    contents.put(card, *application(tmp_path, "old"))
    return card


def test_a_stop_after_any_write_leaves_the_old_application(tmp_path, boot, monkeypatch):
    write = boot.write
    for last in range(3):
        count = itertools.count()

        def torn(name, content, last=last, count=count):
            stops = next(count) == last
            write(name, content[:2] if stops else content)
            if stops:  # As if killed: nothing is cleared away.
                monkeypatch.setattr(boot, "remove_folder", lambda _: None)
                raise KeyboardInterrupt

        monkeypatch.setattr(boot, "write", torn)
        with suppress(KeyboardInterrupt):
            contents.put(boot, *application(tmp_path, "new"))
        monkeypatch.undo()
        assert contents.first_mismatch(boot, *application(tmp_path, "old")) is None
    contents.put(boot, *application(tmp_path, "new"))
    assert contents.first_mismatch(boot, *application(tmp_path, "new")) is None
    assert sorted(boot.names("ctbench")) == ["applications", "ctbench.toml", "results"]


def test_an_archive_that_lost_its_manifest_goes_but_the_users_stays(boot):
    boot.remove(f"{contents.APPLICATIONS}/app.json")
    boot.write(f"{contents.APPLICATIONS}/mine.tar.gz", b"mine")
    contents.put(boot, 'preset = "smoke"')
    assert boot.names(contents.APPLICATIONS) == ["mine.tar.gz"]


def test_an_application_is_replaced_where_two_would_not_fit(tmp_path):
    boot = files.writable(cards.image(tmp_path / "card.img", FILES))
    for version in ("old", "new"):
        added = application(tmp_path, version, 800_000)
        contents.put(boot, *added)
        assert contents.first_mismatch(boot, *added) is None


def test_the_renaming_outlives_a_kill(tmp_path, boot):
    new = application(tmp_path, "new")
    if not (child := os.fork()):
        os.setpgid(0, 0)
        start = subprocess.Popen.communicate

        def killed_once_it_renames(process, *arguments, **options):
            if "replace" in str(process.args) or "mmove" in str(process.args):
                any(os.getsid(process.pid) != os.getsid(0) or time.sleep(0.01) for _ in range(99))
                os.killpg(0, signal.SIGKILL)
            return start(process, *arguments, **options)

        subprocess.Popen.communicate = killed_once_it_renames
        try:
            contents.put(boot, *new)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    for _ in range(100):
        with suppress(InputError):
            if not boot.names("ctbench/.incoming"):
                break
        time.sleep(0.1)
    assert contents.first_mismatch(boot, *new) is None
