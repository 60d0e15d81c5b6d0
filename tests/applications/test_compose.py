"""A compose file, resolved by the real Compose, becomes a stack or is refused for its reason."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import tarfile
import time

import pytest
from support import cards
from support.archives import PI_FILES, Image, docker, folder, link, member
from support.commands import ctbench, refusal
from support.stacks import BASE, named, needs_compose, prepared, project

from ctbench.formats import planning
from ctbench.formats.apps import applications, stacks
from ctbench.formats.apps.services import Health, Limits, Port

pytestmark = needs_compose

IMAGES = {
    "app:latest": Image(
        BASE,
        [folder("data", uid=33), member("data/seed", b"1", uid=33), link("var/run", "/run")],
        Entrypoint=["init"],
        Cmd=["serve"],
        Env=["KEPT=image", "UNSET=image"],
        Volumes={"/cache": {}},
        Healthcheck={"Test": ["CMD", "ping"], "Interval": 7 * 10**9},
    ),
    "example.org/other:2": Image(BASE, [member("other")], Cmd=["other"]),
}
WHOLE = """
version: "2.1"
x-usual: &usual {image: app, restart: unless-stopped}
services:
  Web_UI:
    <<: *usual
    user: web
    group_add: [dialout]
    working_dir: /srv
    entrypoint: ./run
    environment: {PASSWORD: "${PASSWORD}", PRICE: "$$5", UNSET: }
    env_file: more.env
    ports: ["8080:80", "127.0.0.1:5353:53/udp"]
    volumes: [data:/data:ro, ./conf/inner:/var/run/inner, ./conf:/conf]
    tmpfs: /tmp:size=1m
    secrets: [key]
    devices: ["/dev/ttyUSB0:/dev/meter"]
    cap_drop: [ALL]
    deploy: {resources: {limits: {cpus: "0.5", memory: 64m}}}
    logging: {driver: json-file, options: {max-size: 1m}}
    healthcheck: {test: check it, interval: 1m30s, timeout: 500ms}
    blkio_config: {weight: 300}
    labels: {io.balena.features.dbus: "1", other: x}
    depends_on:
      store: {condition: service_healthy}
      a-migration: {condition: service_completed_successfully}
  store: {<<: *usual, container_name: db, volumes: [data:/data]}
  a-migration: {extends: {file: common.yaml, service: tool}}
  debugger: {image: absent, profiles: [debug]}
volumes: {data: }
secrets: {key: {file: key.txt}}
"""
BESIDE = {
    ".env": "PASSWORD=from-dot-env\n",
    "more.env": "MORE=from-env-file\n",
    "key.txt": "from-secret\n",
    "conf/inner/a.conf": "a",
    "common.yaml": "services: {tool: {image: 'example.org/other:2'}}",
    "compose.override.yaml": "services: {store: {command: [overridden]}}",
}


@pytest.fixture(autouse=True)
def stores(tmp_path, monkeypatch):
    """Stand-ins for `docker save` and `podman save`, which give NAME.tar of this folder."""
    place = tmp_path / "stores"
    place.mkdir()
    for name in ("docker", "podman"):
        real = shutil.which(name)
        other = f'exec {real} "$@"' if real and name == "docker" else "exit 1"
        save = f'exec cp {place}/{name}.tar "$3"'
        (place / name).write_text(f'#!/bin/sh\n[ "$1" = save ] && {save}\n{other}\n')
        (place / name).chmod(0o755)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{place}{os.pathsep}{os.environ['PATH']}")
    return place


def one(text):
    return f"services: {{one: {{{text}}}}}"


def test_a_whole_file_is_honoured_and_the_rest_is_named(tmp_path):
    with prepared(project(tmp_path, WHOLE, IMAGES, **BESIDE)) as (stack, files, said):
        with tarfile.open(files[stacks.FILES]) as tar:
            held = {m.name: (m.uid, tar.extractfile(m).read()) for m in tar if m.isfile()}
        with tarfile.open(files[stacks.IMAGES]) as tar:
            layers = [name for name in tar.getnames() if name.endswith(".gz")]
        skopeo = ("skopeo", "inspect", "--config", "--raw")
        tagged = f"docker-archive:{files[stacks.IMAGES]}:{stacks.tag(stack.services[0])}"
        config = json.loads(subprocess.check_output([*skopeo, tagged]))["config"]
    store, migration, web = stack.services
    assert [s.name for s in stack.services] == ["store", "a-migration", "web-ui"]
    assert (store.command, store.names) == (["init", "overridden"], ("store", "db"))
    assert store.health == Health(("ping",), interval_s=7)
    assert config["Healthcheck"]["Test"] == ["CMD", "ping"]
    assert (migration.one_shot, migration.command, web.after) == (True, ["other"], ("store",))

    assert (web.command, web.user, web.restart) == (["/srv/run"], "33:34", "always")
    assert {"PASSWORD=from-dot-env", "MORE=from-env-file", "PRICE=$5"} < set(web.environment)
    assert {"KEPT=image", "HOME=/srv"} < set(web.environment)
    assert not any(variable.startswith("UNSET") for variable in web.environment)
    assert web.ports == (Port(8080, 80), Port(5353, 53, "udp", is_local=True))
    assert web.health == Health(("/bin/sh", "-c", "check it"), 90, 0.5)
    assert (web.limits, web.dropped_capabilities) == (Limits(64, 0.5), ("ALL",))
    assert web.devices == (("/dev/ttyUSB0", "/dev/meter"),)
    assert web.tmpfs == (("/tmp", "size=1m,mode=1777"),)
    assert (web.docker_options, web.groups) == (
        (("logging.options", "--log-opt=max-size=1m"),),
        (20,),
    )
    assert web.host_mounts == (("/run/dbus", "/host/run/dbus", False),)

    at = {mount.target: mount for mount in web.mounts}
    assert list(at) == ["/cache", "/conf", "/data", "/run/inner", "/run/secrets/key"]
    assert store.mounts[1] == at["/data"]._replace(read_only=False) != at["/data"]
    assert store.mounts[0].source != at["/cache"].source
    assert at["/run/inner"].source == f"{at['/conf'].source}/inner"
    assert held == {
        f"{at['/data'].source}/seed": (33, b"1"),
        f"{at['/run/inner'].source}/a.conf": (33, b"a"),
        at["/run/secrets/key"].source: (33, b"from-secret\n"),
    }

    assert (web.image, len(stack.layers), len(layers)) == ("store", 2, 3)
    digest = hashlib.sha256(IMAGES["app:latest"].config).hexdigest()
    assert stack.origins["web-ui"] == f"app sha256:{digest}"
    assert {"from-dot-env", "from-env-file", "from-secret\n"} < set(stack.private)
    told = "\n".join(said)
    assert "web-ui runs without blkio_config.weight: ctbench does not yet" in told
    assert "profiles debug" in told and "ignored: labels" in told and "from-" not in told


def test_the_digest_follows_what_runs_and_not_where_it_lay(tmp_path):
    def digest(place, content):
        file = project(tmp_path / place, one("image: app, volumes: [./a:/a]"), a=content)
        with prepared(file) as (stack, _, _):
            return stack.digest

    assert digest("here", "1") == digest("there", "1") != digest("changed", "2")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (one("image: absent, pull_policy: never"), ["no image absent", "docker save"]),
        (one("build: ."), ["builds nothing", "docker compose build"]),
        (
            one("image: app, secrets: [a]") + "\nsecrets: {a: {file: away/x}}",
            ["outside the project"],
        ),
        (one("image: app, platform: linux/amd64"), ["linux/amd64", "cannot run"]),
        (one("image: app, sysctls: {vm.swappiness: 1}"), ["vm.swappiness"]),
        (one("image: app, security_opt: ['seccomp=none.json']"), ["seccomp profile none.json"]),
        (one("image: app, user: nobody"), ["'nobody' is not in"]),
        (one("image: app, scale: 2"), ["2 copies"]),
        (one("image: app, imag: x"), ["Compose refuses it", "imag"]),
        (
            "services: {a: {image: app, depends_on: [b]}, b: {image: app, depends_on: [a]}}",
            ["cycle", "out of depends_on"],
        ),
        (
            "services: {a: {image: app, ports: ['80:1']}, b: {image: app, ports: ['80:2']}}",
            ["80/tcp is published twice, by a and by b"],
        ),
        (
            "services: {a: {image: app},\n"
            "  b: {image: app, depends_on: {a: {condition: service_healthy}}}}",
            ["no health check"],
        ),
    ],
)
def test_what_cannot_run_is_refused_before_anything_is_written(tmp_path, text, words):
    card = cards.mounted(tmp_path / "card", PI_FILES)
    file = project(tmp_path / "project", text)
    file.with_name("away").symlink_to(card)
    before = sorted(card.rglob("*"))
    said = refusal("add", card, "--compose", file)
    assert all(word in said for word in words), said
    assert sorted(card.rglob("*")) == before


def test_a_card_gets_the_stack_with_no_plan_and_loses_it_with_the_next(tmp_path):
    card = cards.mounted(tmp_path / "card", PI_FILES)
    text = "services: {a: {image: app, ports: ['81:80']}, b: {image: app, ports: ['82:80']}}"
    ctbench("add", card, "--compose", project(tmp_path / "project", text))
    plan = planning.load_from_card(card / "ctbench")
    assert plan[planning.SUITES] == ["idle", "application", "storage"]
    assert str(tmp_path) not in plan.text
    assert [service.name for service in applications.services(plan)] == ["a", "b"]
    shown = ctbench("plan", plan.path).stdout
    assert "measured at rest" in shown
    assert (
        "nothing runs: a and b both listen on the port 80"
        in shown.partition("baseline, flatpak")[2]
    )
    ctbench("add", card, "--plan", "smoke")
    assert list((card / "ctbench/applications").iterdir()) == []


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("[application.two]\nready_port = 1", "line 2: The compose file has no service two"),
        ("[application.one]\ncommand = ['x']", "line 3: application.one.command cannot stand"),
        ("[application.one]\nload = ['{port:9}']", "line 3: No service publishes 9"),
    ],
)
def test_a_table_only_adds_to_a_service(tmp_path, table, words):
    file = project(tmp_path, one("image: app"), **{"plan.toml": f"boots = 3\n{table}\n"})
    assert words in refusal("plan", tmp_path / "plan.toml", "--compose", file)


def test_a_table_may_name_the_archive(tmp_path):
    file = project(tmp_path, one("image: app"), **{"plan.toml": "[application.one]\nimage = 'own'"})
    (tmp_path / "own").write_bytes(docker(Image(Cmd=["own"])))
    with prepared(file, tmp_path / "plan.toml") as (stack, _, _):
        assert stack.services[0].command == ["own"]


def test_a_store_is_asked_until_one_has_the_cards_architecture(tmp_path, stores):
    (stores / "docker.tar").write_bytes(docker(Image(architecture="amd64", Cmd=["docker's"])))
    (stores / "podman.tar").write_bytes(docker(Image(Cmd=["podman's"])))
    with prepared(project(tmp_path, one("image: mine, pull_policy: never"))) as (stack, _, _):
        assert stack.services[0].command == ["podman's"]


@pytest.fixture
def registry(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    name = "{}:{}".format(*address)
    settings = {"version": "0.1", "storage": {"inmemory": {}}, "http": {"addr": name}}
    (tmp_path / "registry.yml").write_text(json.dumps(settings))
    serve = ["docker-registry", "serve", tmp_path / "registry.yml"]
    with subprocess.Popen(serve, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(address) == 0:
                        break
                time.sleep(0.05)
            yield name
        finally:
            server.terminate()


@cards.needs("docker-registry")
def test_a_registry_gives_the_image_with_its_health_check(tmp_path, registry, stores):
    pushed = {"arm": IMAGES["app:latest"], "pc": Image(architecture="amd64")}
    for tag, image in pushed.items():
        (tmp_path / "pushed").write_bytes(named({"x:1": image}))
        places = ("docker-archive:pushed", f"docker://{registry}/app:{tag}")
        push = ("skopeo", "copy", "--quiet", "--dest-tls-verify=false", *places)
        subprocess.run(push, cwd=tmp_path, check=True)
    with prepared(project(tmp_path, one(f"image: '{registry}/app:arm'"))) as (stack, _, _):
        assert stack.services[0].health.command == ("ping",)
        assert stack.origins["one"].endswith(hashlib.sha256(pushed["arm"].config).hexdigest())
    for tag, reason in (("pc", "for linux/amd64 alone"), ("none", "manifest unknown")):
        assert reason in refusal(
            "plan", "--architecture=arm64", project(tmp_path, one(f"image: '{registry}/app:{tag}'"))
        )

    # The next request fails once, and a second download would fail for good.
    (stores / "skopeo").write_text(f"""#!/bin/sh
case "$*" in
    copy*docker://*) exit 1 ;;
    *docker://*) mkdir {stores}/failed 2> /dev/null && echo "503 Service Unavailable" >&2 && exit 1
esac
exec {shutil.which("skopeo")} "$@"
""")
    (stores / "skopeo").chmod(0o755)
    with prepared(project(tmp_path, one(f"image: '{registry}/app:arm'"))) as (again, _, _):
        assert again.digest == stack.digest and (stores / "failed").exists()
