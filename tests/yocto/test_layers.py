"""What can be checked of the layers without BitBake; scripts/check-layers does the rest."""

import io
import re
import shutil
import subprocess
import tarfile
import textwrap
from hashlib import sha256
from pathlib import Path

import pytest

from ctbench.formats.engines import engine_names, engine_specs

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", engine_names())
def test_an_engine_has_its_image_kas_file_and_kernel_options(name):
    image = (ROOT / f"recipes-images/images/ctbench-image-{name}.bb").read_text()
    assert f'CTBENCH_ENGINE = "{name}"' in image
    assert f"target: ctbench-image-{name}\n" in (ROOT / f"kas/rpi4-{name}.yml").read_text()
    fragment = " ".join(file.read_text() for file in ROOT.glob("files/kernel/*.cfg")).split()
    needed = engine_specs()[name].all_kernel_options("crun")
    assert {f"CONFIG_{option}=y" for option in needed} <= set(fragment)


def test_every_upstream_repository_is_pinned_and_ignored():
    text = "".join(path.read_text() for path in (ROOT / "kas").rglob("*.yml"))
    pinned = re.findall(r"url: https://\S+\n.*\n +commit: [0-9a-f]{40}\n +path: layers/", text)
    assert len(pinned) == text.count("url:") > 0


@pytest.mark.parametrize("file", sorted(ROOT.glob("kas/boards/*.yml")), ids=lambda file: file.stem)
def test_the_manual_has_each_board_with_its_machine(file):
    machine = re.search(r"^machine: (.*)", file.read_text(), re.MULTILINE)[1]
    manual = (ROOT / "docs/reference/yocto.md").read_text().splitlines()
    assert any(f"`{file.name}`" in row and f"`{machine}`" in row for row in manual)


def test_the_build_that_checks_porting_has_the_manuals_settings():
    settings = re.search(
        r"`local.conf`:\n\n```\n(.*?)```", (ROOT / "docs/guides/own-build.md").read_text(), re.S
    )
    assert (
        (ROOT / "kas/porting/poky.yml").read_text().endswith(textwrap.indent(settings[1], "    "))
    )


def test_the_template_has_the_layers_of_the_kas_files():
    kas = (ROOT / "kas/include/base.yml").read_text() + (ROOT / "kas/include/rpi4.yml").read_text()
    template = (ROOT / "meta-ctbench/conf/templates/default/bblayers.conf.sample").read_text()
    in_kas = set(re.findall(r"^ +(meta[\w-]*):$", kas, re.MULTILINE)) - {"meta-openembedded"}
    assert set(re.findall(r"/(meta[\w-]*) \\", template)) == in_kas


@pytest.fixture
def checkout(tmp_path):
    for folder in ("scripts", "recipes-containers"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "conf").mkdir()
    return tmp_path


def pin(checkout, member):
    """With a stand-in for the release archive, which holds one empty file."""
    archive = checkout / "balena-engine-v20.10.43-arm64.tar.gz"
    with tarfile.open(archive, "w:gz") as tar:
        tar.addfile(tarfile.TarInfo(member), io.BytesIO())
    result = subprocess.run([checkout / "scripts/pin-balena", checkout], capture_output=True)
    return result, sha256(archive.read_bytes()).hexdigest()


def test_pinning_balena_writes_the_archives_checksum_once(checkout):
    result, checksum = pin(checkout, "./balena-engine")
    written = checkout / "conf/balena-engine-pin.conf"
    assert result.returncode == 0
    assert pin(checkout, "balena-engine")[0].returncode == 2
    assert written.read_text() == f'CTBENCH_BALENA_SHA256:aarch64 = "{checksum}"\n'


def test_pinning_refuses_another_archive(checkout):
    result, _ = pin(checkout, "index.html")
    assert result.returncode == 2
    assert not (checkout / "conf/balena-engine-pin.conf").exists()
