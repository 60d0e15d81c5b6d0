"""A small gateway's stack, whose services say from inside what each engine has given them."""

import re
import shlex

import pytest
from support import guest, shell_image
from support.archives import link, member
from support.stacks import BASE, needs_compose, project

from ctbench.applications import preparation
from ctbench.formats import planning
from ctbench.formats.engines import engine_specs

pytestmark = needs_compose

COMPOSE = """
x-usual: &usual {image: app, restart: always}
services:
  setup:
    image: app
    command: [sh, -c, "echo kept > /srv/logger/seed; echo volatile > /memory/seed"]
    volumes: [/opt/plant:/srv, /opt/plant/logger:/other, memory:/memory]
  logger:
    <<: *usual
    command: [sh, /checks/logger]
    user: web
    group_add: [dialout]
    hostname: meter
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true, seccomp=no-signals.json]
    sysctls: {net.core.somaxconn: 777, kernel.msgmax: 9999}
    ulimits: {nofile: {soft: 555, hard: 666}}
    shm_size: 8m
    dns: 192.0.2.53
    stop_grace_period: 20s
    devices: [/dev/serial/by-path/usb-0:/dev/ttyACM0]
    ports: ["127.0.0.2:80:80", "192.0.2.9:80:80"]
    networks: {default: {ipv4_address: 172.28.5.20}}
    volumes:
      - ./checks:/checks:ro
      - /etc/localtime:/etc/localtime:ro
      - /run/dbus:/run/dbus:ro
      - /opt/plant/logger:/data
      - /tmp/plant:/status
      - memory:/memory
    healthcheck: {test: test -e /status/checked}
    depends_on: {setup: {condition: service_completed_successfully}}
  admin:
    <<: *usual
    command: [sh, /checks/admin]
    privileged: true
    stop_signal: SIGINT
    labels: {io.balena.features.sysfs: "1"}
    volumes:
      - ./checks:/checks:ro
      - /proc:/host/proc:ro
      - /opt/plant/logger:/data
      - /var/run/docker.sock:/var/run/docker.sock
    healthcheck: {test: test -e /checked}
  once: {image: app, restart: "no", command: [sh, -c, "echo '\\"'"]}
volumes:
  memory: {driver_opts: {type: tmpfs, device: tmpfs, o: size=1m}}
networks:
  default: {ipam: {config: [{subnet: 172.28.5.0/24}]}}
"""
CHECK = """
check() { if eval "$2" > /dev/null 2>&1; then echo "has $1"; else echo "lacks $1"; fi; }
"""
LOGGER = """
check user 'grep "^Uid:.33" /proc/self/status'
check groups 'grep -w "^Groups:.*20" /proc/self/status'
check hostname 'grep meter /proc/sys/kernel/hostname'
check read_only '! (: > /open/file)'
check no-new-privileges 'grep "NoNewPrivs:.1" /proc/self/status'
# The baseline keeps NET_BIND_SERVICE, in place of a network in which anybody may bind a low port.
check cap_drop 'grep "CapBnd:.0*[04]00$" /proc/self/status'
check seccomp '! kill -0 $$'
check net-sysctl 'grep 777 /proc/sys/net/core/somaxconn'
check ipc-sysctl 'grep 9999 /proc/sys/kernel/msgmax'
check ulimits 'grep "open files *555 *666" /proc/self/limits'
check shm_size 'grep "/dev/shm tmpfs.*size=8192k" /proc/mounts && (: > /dev/shm/file)'
check dns 'grep -e 192.0.2.53 -e 127.0.0.11 -e 172.28.5.1 /etc/resolv.conf'
check address 'grep 172.28.5.20 /proc/net/fib_trie'
check serial 'test -t 3 3<> /dev/ttyACM0 && echo reading > /dev/ttyACM0'
check locale 'test -z "$LANG"'
check localtime 'grep TZif /etc/localtime'
check dbus 'test -S /run/dbus/system_bus_socket'
check folders 'grep kept /data/seed && (: > /data/new)'
check tmpfs 'grep volatile /memory/seed && grep -c "/memory tmpfs.*size=1024k" /proc/mounts'
check tmp 'grep "/status tmpfs" /proc/mounts'
echo "has stdout" > /dev/stdout || echo "lacks stdout"
trap 'sleep 11; : > /data/stopped-well; exit' TERM
trap '' HUP
: > /status/checked
while :; do sleep 1000 & wait; done
"""
ADMIN = """
check proc 'grep systemd /host/proc/1/comm'
check sys 'test -e /sys/class/block'
check privileged 'grep -q "" /dev/vda'
check socket 'curl -s --unix-socket /var/run/docker.sock http://engine/_ping | grep OK'
trap ': > /data/interrupted; exit' INT
trap exit TERM
: > /checked
while :; do sleep 1000 & wait; done
"""
NO_SIGNALS = """{
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [{"names": ["kill"], "action": "SCMP_ACT_ERRNO"}]
}"""
PLAN = """compose = "compose.yaml"
stand_in_devices = ["/dev/serial/by-path/usb-0"]
"""
IN_GUEST = """
import sys, traceback
from pathlib import Path
from ctbench.agent import engines, paths
from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.services import applications, placement
from ctbench.formats import planning
from ctbench.formats.apps import stacks

def state():
    addresses = commands.run("ip", "-brief", "address")
    return "172.28." in addresses, Path("/dev/ttyACM0").exists(), "/stack/" in commands.run("mount")

plan, commands = planning.load_from_card(paths.CARD), Commands(60)
paths.RUNTIME.mkdir(exist_ok=True)
for name in sys.argv[1:]:
    engine = engines.load(name)(commands)
    try:
        engine.prepare()
        engine.take_in_stack(paths.CARD / stacks.IMAGES, stacks.read(paths.CARD).layers)
        with applications.running(Bench(plan, engine, commands, None, None, None), False) as stack:
            stack.prove({}, 0)
            logs = [engine.log(stack.containers[one], 50) for one in ("logger", "admin")]
        found = [*"\\n".join(logs).splitlines(), *stack.unmet]
        for sign in ("stopped-well", "interrupted"):
            found.append(f"{'has' if any(placement.STACK_FILES.rglob(sign)) else 'lacks'} {sign}")
        found.append(f"{'lacks' if any(state()) else 'has'} tidied")
    except Exception as error:
        found = [*traceback.format_exc().splitlines(), getattr(error, "detail", "")]
    print(*(f"<{name}> {line}" for line in found), sep="\\n", flush=True)
    engine.reset()
    for link in commands.run("ip", "-brief", "address", "show", "to", "172.31.99.1").splitlines():
        commands.run("ip", "link", "del", link.split()[0], check=False)
"""
CHECKS = {
    *re.findall(r"^check (\S+)", LOGGER + ADMIN, re.MULTILINE),
    *("stdout", "stopped-well", "interrupted", "tidied"),
}
# By the engine: what it lacks, with the words in which the results must say so.
UNLIKE_DOCKER = {"socket": "no engine's socket", "seccomp": "without its seccomp profile"}
UNPRIVILEGED = {"privileged": "is not privileged", "groups": "without its further groups"}
SYSCTLS = dict.fromkeys(("net-sysctl", "ipc-sysctl"), "without its sysctls")
LACKING = {
    "baseline": UNLIKE_DOCKER | SYSCTLS | {"hostname": "device's host name"},
    "lxc": UNLIKE_DOCKER,
    "nspawn": UNLIKE_DOCKER
    | {"interrupted": "is stopped with SIGTERM", "ipc-sysctl": "kernel.msgmax"},
    "lxc-unprivileged": UNLIKE_DOCKER | UNPRIVILEGED,
    "incus": UNLIKE_DOCKER | UNPRIVILEGED | {"read_only": "without read_only"},
    "docker": {},
    "podman": {},
}


@pytest.mark.parametrize(
    "engines",
    [
        pytest.param("baseline lxc nspawn lxc-unprivileged", marks=guest.needed),
        pytest.param("docker podman", marks=guest.long),
        pytest.param("incus", marks=guest.long),
    ],
)
def test_a_service_gets_what_it_asks_for_or_the_results_say_why_not(tmp_path, engines):
    files = [member("open", type=b"5", mode=0o777), link("etc/resolv.conf", "/run/nowhere")]
    last = engine_specs()[engines.split()[-1]]
    image = shell_image.made(BASE, files, programs=["grep", *(["curl"] if last.api_socket else [])])
    beside = {"plan.toml": PLAN, "checks/logger": CHECK + LOGGER, "checks/admin": CHECK + ADMIN}
    beside["no-signals.json"] = NO_SIGNALS
    project(tmp_path / "project", COMPOSE, {"app:latest": image}, **beside)
    plan = planning.load(str(tmp_path / "project/plan.toml"))
    script = f"python3 -c {shlex.quote(IN_GUEST)} {engines}"
    with preparation.prepared(plan, shell_image.ARCHITECTURE, print) as prepared:
        options = {"applications": prepared, "packages": last.debian_packages}
        console = guest.output_of(script, last.name, tmp_path, PLAN, **options)

    for engine in engines.split():
        said = "\n".join(re.findall(f"<{engine}> (.*)", console))
        has = set(re.findall(r"^has (\S+)\s*$", said, re.MULTILINE))
        assert CHECKS - has == LACKING[engine].keys(), f"{engine}:\n{said or console}"
        notes = (*LACKING[engine].values(), "once has ended by itself", "has a stand-in for")
        assert [note for note in notes if note not in said] == [], f"{engine}:\n{said}"
