"""Compose files as they are written for gateways: host paths, several files, platforms."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest
from support import cards
from support.archives import PI_FILES, Image, member
from support.commands import ctbench, refusal
from support.stacks import BASE, named, needs_compose, prepared, project

from ctbench.applications import architecture, devices, preparation
from ctbench.formats import planning
from ctbench.formats.apps import applications, stacks
from ctbench.formats.apps.services import Mount, Port
from ctbench.formats.errors import InputError

pytestmark = needs_compose

SAMPLES = Path(__file__).parents[1] / "data/stacks"


def packed(files):
    with tarfile.open(files[stacks.FILES]) as tar:
        return {one.name: one for one in tar}


def test_a_host_path_is_the_devices_or_an_empty_folder_and_never_this_computers(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/key").write_text("of this computer")
    text = """
services:
  a:
    image: app
    volumes:
      - /etc/localtime:/etc/localtime
      - /var/run/dbus:/run/dbus:ro
      - /lib/modules:/lib/modules
      - /var/run/docker.sock:/docker.sock
      - /srv/plant/logs:/logs
      - /srv/app.conf:/etc/passwd
      - /tmp/.X11-unix:/x
      - ../private:/up
      - ./link:/linked
  b: {image: app, volumes: ["/srv//plant/:/plant", /tmp:/tmp, /usr/lib:/host, "~/data:/data"]}
"""
    file = project(tmp_path / "project", text)
    file.with_name("link").symlink_to(tmp_path / "private")
    with prepared(file) as (stack, files, said):
        held = packed(files)
    a, b = stack.services
    assert a.host_mounts == (
        Mount("/etc/localtime", "/etc/localtime"),
        Mount("/lib/modules", "/lib/modules", read_only=True),
        Mount("/run/dbus", "/run/dbus", read_only=True),
    )
    assert a.engine_sockets == ("/docker.sock",)
    at = {mount.target: mount.source for mount in (*a.mounts, *b.mounts)}
    assert (at["/logs"], at["/x"]) == (f"{at['/plant']}/logs", f"{at['/tmp']}/.X11-unix")
    assert [place for place, _ in b.tmpfs_volumes] == [at["/tmp"].partition("/")[0]]
    assert held[at["/logs"]].mode == 0o777
    # The one file is the image's own, where no folder could be mounted.
    assert [name for name, one in held.items() if not one.isdir()] == [at["/etc/passwd"]]
    assert "nothing is read from this computer" in "\n".join(said)


def test_the_whole_project_is_mounted_without_what_is_not_the_applications(tmp_path):
    beside = {
        ".env": "TOKEN=1",
        "prod.env": "TOKEN=2",
        "given.env": "A=1",
        "config/app.env": "B=1",
        "main.txt": "",
        ".git/config": "",
        "results/demo/docker/0001-0a0a0a0a/records.jsonl": "",
        "results/demo/docker.console.log": "",
        "report.html": '<meta name="generator" content="ctbench 1">',
    }
    text = "services: {a: {image: app, env_file: given.env, volumes: [.:/app, ./config:/config]}}"
    with prepared(project(tmp_path, text, **beside)) as (_, files, _):
        names = {name.partition("/")[2] for name in packed(files)}
    assert names == {"", "compose.yaml", "config", "config/app.env", "given.env", "main.txt"}


def test_a_folder_stays_writable_for_a_program_that_drops_root(tmp_path):
    text = """
services:
  a: {image: app, volumes: [./spool:/spool, ./usual:/usual, ./absent:/absent]}
  b: {image: app, environment: {PUID: 1000, PGID: 100}, volumes: [./own:/own]}
"""
    file = project(tmp_path, text, **{"spool/a": "", "usual/a": "", "own/a": ""})
    (tmp_path / "spool").chmod(0o777)
    (tmp_path / "usual").chmod(0o775)
    with prepared(file) as (stack, files, _):
        held = packed(files)
    at = {mount.target: held[mount.source] for one in stack.services for mount in one.mounts}
    assert [at[name].mode for name in ("/spool", "/usual", "/absent")] == [0o777, 0o755, 0o777]
    assert (at["/own"].uid, at["/own"].gid) == (1000, 100)


def test_ports_addresses_and_the_other_keys_are_kept(tmp_path):
    text = """
services:
  a:
    image: app
    restart: always
    ports: ["127.0.0.2:53:53", "0.0.0.0:80:80", "[::]:80:80", "9000"]
    networks: {default: {ipv4_address: 172.20.0.2}}
    security_opt: ["seccomp:filter.json", no-new-privileges]
    stop_grace_period: 1m30s
    secrets: [key]
    volumes: [memory:/memory]
  b: {image: app, restart: always, ports: ["127.0.0.3:53:53"], expose: [80], volumes_from: [a]}
  c: {image: app}
volumes: {memory: {driver_opts: {type: tmpfs, device: tmpfs, o: size=1m}}}
networks: {default: {ipam: {config: [{subnet: 172.20.0.0/24}]}}}
secrets: {key: {environment: KEY}}
"""
    file = project(tmp_path, text, **{".env": "KEY=from-dot-env", "filter.json": '{"a": 1}'})
    with prepared(file) as (stack, _, _):
        a, b, c = stack.services
    assert a.ports == (Port(53, 53, address="127.0.0.2"), Port(80, 80), Port(61000, 9000))
    assert [(one.address, one.gateway) for one in (a, b)] == [
        ("172.20.0.2", "172.20.0.1/24"),
        ("172.20.0.3", "172.20.0.1/24"),
    ]
    assert (a.seccomp, a.no_new_privileges, a.stop_grace_s) == ('{"a": 1}', True, 90)
    assert a.tmpfs_volumes == b.tmpfs_volumes == ((a.mounts[0].source, "size=1m,mode=1777"),)
    assert (a.may_end, c.may_end, b.exposed) == (False, True, ((80, "tcp"),))
    assert "from-dot-env" in stack.private
    assert not any(one.lost for one in stack.services)


def test_files_are_laid_over_each_other_and_listed(tmp_path):
    beside = {
        ".env": "COMPOSE_FILE=desk.yaml",
        "desk.yaml": "services: {simulator: {image: app}}",
        "common.yaml": "services: {base: {image: app, env_file: base.env}}",
        "base.env": "",
        "pi.yaml": "services: {added: {image: app, expose: [80]}}",
        "compose.override.yaml": "services: {unread: {image: app}}",
    }
    text = """
services:
  unit: {extends: {file: common.yaml, service: base}, ports: ["80:80"]}
  Console: {image: absent, pull_policy: never}
"""
    file = project(tmp_path, text, **beside)
    both = ("--compose", file, "--compose", tmp_path / "pi.yaml", "--skip-service", "Console")
    shown = ctbench("plan", *both)
    assert "compose.yaml, pi.yaml, common.yaml, .env, base.env\n" in shown.stdout
    assert "added and unit both listen on the port 80" in shown.stdout
    assert "compose.override.yaml is not read" in shown.stderr

    card = cards.mounted(tmp_path / "card", PI_FILES)
    assert ctbench("add", card, *both).stderr.count("in the clear") == 1
    on_card = applications.services(planning.load_from_card(card / "ctbench"))
    assert [service.name for service in on_card] == ["added", "unit"]


def test_every_obstacle_is_told_at_once(tmp_path):
    text = """
services:
  a: {image: absent, pull_policy: never, cap_add: [FLY]}
  b: {image: app, user: nobody}
  c: {image: app, volumes: [./model:/model]}
"""
    file = project(tmp_path, text, model="0" * 2**20)
    said = refusal("plan", file, "--free=1", "--skip-service=d")
    words = [
        "5 obstacles",
        "FLY",
        "no image absent",
        "'nobody'",
        "CTBENCH_FREE_MIB",
        "no service d",
    ]
    assert [word for word in words if word not in said] == []


def test_an_unset_variable_is_named_with_the_missing_env_file(tmp_path):
    text = "services: {a: {image: app, volumes: ['${FOLDER}:/a'], environment: {TZ: $ZONE}}}"
    said = refusal("plan", project(tmp_path, text, **{".env.example": ""}))
    assert all(word in said for word in ("FOLDER", "no .env", ".env.example")), said


def test_balenas_image_names_and_defaults(tmp_path):
    text = "services: {screen: {build: ./screen}}"
    template = {"screen/Dockerfile.template": ""}
    assert "balena build" in refusal("plan", project(tmp_path / "Kiosk", text, **template))
    with prepared(project(tmp_path / "Kiosk", text, {"kiosk_screen:latest": Image(BASE)})) as made:
        assert made[0].services[0].restart == "always"
        assert made[0].origins["screen"].startswith("kiosk_screen ")


@pytest.mark.parametrize(
    ("platform", "offered", "taken"),
    [
        ("", ["v6", "arm64"], "arm64"),
        ("", ["v6", "v7"], "v7"),
        ("linux/arm/v6", ["v6", "v7", "arm64"], "v6"),
        ("linux/arm/v7", ["v6", "arm64"], "v6"),
    ],
)
def test_the_platform_chooses_the_image(tmp_path, platform, offered, taken):
    file = project(tmp_path, f"services: {{a: {{image: mine, platform: '{platform}'}}}}")
    for name in offered:
        kind = {"architecture": "arm", "variant": name} if name != "arm64" else {}
        image = Image([member(name)], Cmd=[name], **kind)
        (tmp_path / f"images/{name}.tar").write_bytes(named({"mine:latest": image}))
    with prepared(file) as (stack, _, _):
        assert stack.services[0].command == [taken]


@pytest.mark.parametrize(("of_image", "chosen"), [("amd64", "amd64"), ("arm", "arm64")])
def test_the_images_tell_the_processor(tmp_path, of_image, chosen):
    images = {"app:latest": Image(architecture=of_image)}
    file = project(tmp_path, "services: {a: {image: app}}", images)
    assert architecture.of_stack(planning.load("hour", [file])) == chosen


def test_a_guest_is_refused_a_device_unless_the_plan_asks_for_a_stand_in(tmp_path):
    text = "services: {a: {image: app, devices: [/dev/ttyUSB0, /dev/fuse]}}"
    file = project(tmp_path, text, **{"plan.toml": 'stand_in_devices = ["/dev/ttyUSB0"]'})

    def prepare(source):
        plan = planning.load(source, [file])
        with preparation.prepared(plan, "arm64", print, [devices.guest_check(plan)]):
            pass

    prepare(str(tmp_path / "plan.toml"))
    with pytest.raises(InputError, match=r'stand_in_devices = \["/dev/ttyUSB0"\]'):
        prepare("hour")


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_stack_opens_and_is_written_as_it_was(tmp_path, version):
    stored = (SAMPLES / f"format-{version}.json").read_bytes()
    (tmp_path / stacks.MANIFEST).parent.mkdir()
    (tmp_path / stacks.MANIFEST).write_bytes(stored)
    stack = stacks.read(tmp_path)
    assert json.loads(stored)["format"] == version
    assert stack.encode() == stored
    assert Port(8080, 80) in stack.services[-1].ports


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="sudo leaves one as root")
def test_under_sudo_programs_get_the_users_account_and_variables(tmp_path):
    sudo = shutil.copy(shutil.which("sh"), tmp_path / "sudo")
    ask = "print(invoking_user.run('sh', '-c', 'id -u; echo $TAG $GIVEN', cwd='/').stdout)"
    python = (sys.executable, "-c", f"from ctbench.hostutil import invoking_user; {ask}")
    as_sudo = 'env -u TAG SUDO_UID=65534 GIVEN=too "$@"; true'
    said = subprocess.check_output(
        [sudo, "-c", as_sudo, "sudo", *python], env=os.environ | {"TAG": "mine"}, text=True
    )
    assert said.split() == ["65534", "mine", "too"]
