"""What an application writes into its own root is no damage, and hides none."""

import os
import shutil
import zlib

import pytest

from ctbench.agent.updates import integrity, root_files

BUILT = 1_700_000_000
IMAGE = {"etc/state.json": b"{}", "usr/bin/app": b"program", "var/cache/seed": b"seed"}
INTACT = {name: (zlib.crc32(content), BUILT) for name, content in IMAGE.items()}


def write(folder, name, content, time=None):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)
    if time:
        os.utime(folder / name, (time, time))


@pytest.fixture
def process(tmp_path):
    """A stand-in for a folder of /proc, with an overlay's layers as plain folders beside it."""
    for name, content in IMAGE.items():
        write(tmp_path / "base", name, b"from a lower layer", BUILT)
        for folder in ("top", "1/root"):
            write(tmp_path / folder, name, content, BUILT)
    (tmp_path / "upper").mkdir()
    layers = f"lowerdir={tmp_path}/top:{tmp_path}/base,upperdir={tmp_path}/upper,workdir=/w"
    (tmp_path / "1/mountinfo").write_text(
        f"70 50 0:41 / / rw,relatime master:9 - overlay overlay rw,{layers}\n"
        "71 70 0:44 / /proc rw - proc proc rw\n"
    )
    return tmp_path / "1"


def wrong(found):
    return integrity.wrong_files({"i": found}, [{"i": INTACT}], by_time=True)


def test_on_an_overlay_the_images_copy_is_judged(process, tmp_path):
    for folder in (process / "root", tmp_path / "upper"):
        write(folder, "etc/state.json", b'{"runs": 2}')
    shutil.rmtree(process / "root/var/cache")
    write(tmp_path / "upper", "var/cache", b"")  # In place of a whiteout.
    assert wrong(root_files.read(process, IMAGE)) == []

    write(tmp_path / "top", "etc/state.json", b"", BUILT)
    for folder in (process / "root", tmp_path / "top"):
        (folder / "usr/bin/app").unlink()
    assert wrong(root_files.read(process, IMAGE)) == ["/etc/state.json", "/usr/bin/app"]


def test_in_a_plain_root_a_files_time_tells_who_wrote_it(process):
    (process / "mountinfo").write_text("70 50 254:2 /images/app / rw - ext4 /dev/vda2 rw\n")
    assert root_files.overlay_of(process) is None

    def judged():
        return wrong(integrity.without_own_writes(root_files.read(process, IMAGE), [INTACT]))

    write(process / "root", "etc/state.json", b'{"runs": 2}')
    assert judged() == []
    write(process / "root", "usr/bin/app", b"", BUILT)
    (process / "root/var/cache/seed").unlink()
    assert judged() == ["/usr/bin/app", "/var/cache/seed"]
