"""The layer that `ctbench ship` writes, checked by the programs that will read it."""

import io
import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import cards
from support.archives import Image, member
from support.commands import ctbench, refusal
from support.stacks import BASE, needs_compose, project

from ctbench.formats.engines import engine_specs

pytestmark = needs_compose

ROOT = Path(__file__).parents[3]
ENGINES = [name for name, spec in engine_specs().items() if spec.yocto_packages is not None]
COMPOSE = """
name: plant-7
services:
  web:
    image: app
    command: [serve, "it's $$HOME; 100%"]
    user: web
    restart: always
    ports: [8080:80]
    healthcheck: {test: [CMD, check]}
    volumes: [./site:/site:ro, ./state:/state, data:/data, /etc/localtime:/etc/localtime:ro]
volumes: {data: }
"""
PLAN = """compose = "compose.yaml"
[variant.lean]
engine = "docker"
runtime = "crun"
settings = { userland-proxy = false }
compose = "more.yaml"
zram_mib = 64
[variant.brief]
engine = "podman"
settings.storage.transient_store = true
"""


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    more = "services: {web: {environment: {LEVEL: quiet}}}"
    beside = {"site/index.html": "hello", "state/count": "0", "plan.toml": PLAN, "more.yaml": more}
    return project(tmp_path_factory.mktemp("project"), COMPOSE, **beside).with_name("plan.toml")


@pytest.fixture(scope="module")
def layers(plan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layers")
    for row in (*ENGINES, "docker-lean", "podman-brief"):
        ctbench("ship", plan, "--engine", row, "-o", folder / row)
    return folder


def own_files(layer):
    return next(layer.glob("recipes-containers/*-stack/files"))


def test_it_covers_five_engines():
    assert ENGINES == ["docker", "balena", "podman", "lxc", "nspawn"]


@cards.needs("oelint-adv")
def test_the_recipes_pass_oelint(layers):
    recipes = [path for end in ("*.bb", "*.bbappend", "layer.conf") for path in layers.rglob(end)]
    options = ("--quiet", "--release=wrynose", "--hide=info", "--jobs=1")
    offline = "--suppress=oelint.vars.homepageping"
    command = ["oelint-adv", *options, offline, *recipes]
    done = subprocess.run(command, cwd=layers, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


@cards.needs("shellcheck")
def test_the_scripts_pass_shellcheck(layers):
    scripts = [*layers.glob("*/recipes-containers/*/files/scripts/*")]
    assert {"up", "update"} <= {script.name for script in scripts}
    # That a $ in single quotes stays a $ is the purpose of those quotes.
    command = ["shellcheck", "--exclude=SC2016", *scripts]
    assert subprocess.run(command, capture_output=True, text=True).stdout == ""


def test_nothing_of_ctbench_is_in_a_layer(layers):
    files = [path for path in layers.rglob("*") if path.is_file()]
    assert len(files) > 100
    for path in files:
        assert (
            b"ctbench" not in (path.read_bytes() + str(path.relative_to(layers)).encode()).lower()
        )


def test_the_same_project_gives_the_same_bytes(plan, layers, tmp_path):
    ctbench("ship", plan, "--engine", "nspawn", "-o", tmp_path)
    assert subprocess.run(["diff", "-r", layers / "nspawn", tmp_path]).returncode == 0


def test_read_only_files_follow_each_release_and_written_ones_are_copied_once(layers):
    data = own_files(layers / "podman") / "data"
    assert (data / "project/site/index.html").read_text() == "hello"
    with tarfile.open(data / "volumes/state.tar.gz") as tar:
        assert {one.name: one.uid for one in tar} == {"state": 33, "state/count": 33}
    assert "tzdata-core" in next(data.parents[1].glob("*.bb")).read_text()


def test_a_variant_brings_its_settings_its_runtime_and_its_compose_file(layers):
    own = own_files(layers / "docker-lean")
    settings = json.loads((own / "etc/docker/daemon.json").read_text())
    assert (settings["userland-proxy"], settings["default-runtime"]) == (False, "crun")
    assert "--env=LEVEL=quiet" in (own / "scripts/up").read_text()
    recipe = next(own.parent.glob("*.bb")).read_text()
    assert '"crun docker-moby' in recipe
    assert '"plant7-stack.target zram-swap.service"' in recipe
    fragment = next(layers.glob("docker-lean/recipes-kernel/*/*/*.cfg")).read_text().split()
    needed = ("ZRAM", *engine_specs()["docker"].all_kernel_options("crun"))
    assert {f"CONFIG_{option}=y" for option in needed} <= set(fragment)
    storage = next((layers / "podman-brief").rglob("storage.conf")).read_text()
    assert 'driver = "overlay"' in storage
    assert "transient_store = true" in storage


def test_the_kernel_and_balena_are_as_in_the_images_that_are_measured(layers):
    measured = (ROOT / "files/kernel/ctbench.cfg").read_text().partition("# The agent:")[0]
    shipped = next(layers.glob("lxc/recipes-kernel/*/*/*.cfg")).read_text()
    options = [[w for w in text.split() if w.startswith("CONFIG_")] for text in (measured, shipped)]
    assert options[0] == options[1]
    ours, theirs = (top / "recipes-containers/balena-engine" for top in (ROOT, layers / "balena"))
    for name in ("balena-engine/daemon.json", "balena-engine/balena-engine.service"):
        assert (ours / name).read_text() == (theirs / name).read_text()
    recipes = [(top / next(ours.glob("*.bb")).name).read_text() for top in (ours, theirs)]
    assert len({text.partition("SYSTEMD_SERVICE")[2] for text in recipes}) == 1


def test_a_file_keeps_its_capabilities(tmp_path):
    capabilities = {"SCHILY.xattr.security.capability": "\x01\0\0\x02\0 " + "\0" * 14}
    image = Image([*BASE, member("bin/ping", b"", pax_headers=capabilities)])
    file = project(tmp_path, "services: {a: {image: app, command: ping}}", {"app:latest": image})
    ctbench("ship", "--compose", file, "--engine", "lxc", "-o", tmp_path / "layer")
    own = own_files(tmp_path / "layer")
    with tarfile.open(fileobj=io.BytesIO((own / "data/images/a.tar.gz").read_bytes())) as tar:
        assert tar.getmember("./bin/ping").pax_headers == capabilities
    assert "tar --xattrs" in (own / "scripts/update").read_text()


def test_a_folder_with_anything_in_it_is_left_alone(plan, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert "is not empty" in refusal("ship", plan, "--engine", "lxc", "-o", tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("README.md", "mine")]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--engine", "flatpak"], "writes no layer for flatpak"),
        (["--engine", "dokcer"], "nspawn, docker-lean, podman-brief."),
        (["--engine", "lxc", "--name", "a b"], "small letters and digits"),
        (["--engine", "lxc", "--secret", "PASWORD"], "no variable, file or service called PASWORD"),
    ],
)
def test_a_refusal_writes_nothing(plan, tmp_path, arguments, said):
    assert said in refusal("ship", plan, *arguments, "-o", tmp_path / "layer")
    assert not (tmp_path / "layer").exists()


def test_a_plan_without_a_compose_file_is_refused(tmp_path):
    assert "names no compose file" in refusal("ship", "smoke", "--engine", "lxc", "-o", tmp_path)


def test_a_line_break_cannot_add_a_setting(tmp_path):
    text = 'services: {a: {image: app, command: a, working_dir: "/a\\nlxc.hook.start = x"}}'
    said = refusal(
        "ship", "--compose", project(tmp_path, text), "--engine", "lxc", "-o", tmp_path / "o"
    )
    assert "a configuration file cannot hold" in said


@pytest.mark.parametrize(
    ("check", "written"),
    [("[CMD, check]", "CMD check"), ("[CMD, check, a b]", r"[\"check\", \"a b\"]")],
)
def test_podman_is_given_a_health_check_that_needs_no_shell(tmp_path, check, written):
    file = project(
        tmp_path, f"services: {{a: {{image: app, command: a, healthcheck: {{test: {check}}}}}}}"
    )
    ctbench("ship", "--compose", file, "--engine", "podman", "-o", tmp_path / "layer")
    assert f'"--health-cmd={written}"' in next(tmp_path.rglob("*.container")).read_text()


def test_a_missing_host_folder_is_made_for_its_writer_and_not_for_everyone(tmp_path):
    compose = """
services:
  admin: {image: app, volumes: [/srv/shared:/shared]}
  reader: {image: app, user: "7:7", volumes: [/srv/shared:/shared:ro, /srv/read:/read:ro]}
  writer: {image: app, user: "8:9", volumes: [/srv/shared:/shared]}
"""
    layer = tmp_path / "layer"
    ctbench("ship", "--compose", project(tmp_path, compose), "--engine", "lxc", "-o", layer)
    (made,) = own_files(layer).glob("etc/tmpfiles.d/*.conf")
    assert made.read_text() == "d /srv/read :0755 :0 :0\nd /srv/shared :0755 :8 :9\n"
    assert "uses 172.31.99.0/24" in (layer / "README.md").read_text()


def test_a_variant_that_the_plan_lacks_is_explained(plan, tmp_path):
    said = refusal("ship", plan, "--engine", "docker-tuned", "-o", tmp_path)
    assert "docker-lean" in said and "[variant.NAME]" in said
