"""Small card images, made with the real sfdisk and mtools."""

import pytest
from click.testing import CliRunner

from ctbench.cards import blank
from ctbench.cards import image as disk_image
from ctbench.cards.fat import BootPartition
from ctbench.cli import main
from ctbench.hostutil import programs

RUN = "ctbench/results/lxc/0002-5f3a"
RECORDS = f"{RUN}/records.jsonl"


def needs(*names):
    missing = [name for name in names if not programs.locate(name)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def image(path, files=None, root_mib=3):
    """A card of 8 MiB, or more, with these files on its boot partition."""
    boot = blank.create(path, 4, root_mib)
    for name, content in (files or {}).items():
        boot.write(name, content)
    return path


def laid_out(path, label, *partitions):
    """Each of 4 MiB: a FAT with these files, or for None one with nothing on it."""
    with path.open("wb") as file:
        file.truncate((3 + 5 * len(partitions)) << 20)
    fat, other = ("uefi", "linux") if label == "gpt" else ("c", "linux")
    rows = [f"size=4MiB, type={other if files is None else fat}" for files in partitions]
    table = "\n".join([f"label: {label}", *rows, ""])
    programs.run("sfdisk", "-q", "--no-tell-kernel", path, stdin=table).check_returncode()
    for extent, files in zip(disk_image.partitions(path), partitions, strict=True):
        if files is not None:
            boot = BootPartition(path, extent=extent)
            boot.format("BOOT")
            for name, content in files.items():
                boot.write(name, content)
    return path


def mounted(folder, files):
    """The same files as they look on a mounted card."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def ctbench(*arguments, answer=None):
    return CliRunner().invoke(main, list(map(str, arguments)), answer, catch_exceptions=False)


@pytest.fixture(autouse=True)
def private_ledger(tmp_path_factory):
    """Keeps what the tests collect out of the user's own record of collected runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.delenv("SUDO_USER", raising=False)
        yield
