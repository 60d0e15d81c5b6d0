"""A shipped layer's files, installed in the demo's guest as its recipe would install them."""

import re

import pytest
from support import guest, shell_image
from support.commands import ctbench
from support.stacks import BASE, needs_compose, project

from ctbench.formats.engines import engine_specs
from ctbench.targets.demo import overlay
from ctbench.targets.protocol import Timeouts

pytestmark = needs_compose

COMPOSE = r"""
name: plant
services:
  setup:
    image: app
    command: [sh, -c, "echo seeded > /memory/seed"]
    volumes: [memory:/memory]
  meter:
    image: app
    command: [sh, /checks/meter, &odd "a \"b\" 'c' $$HOME %n \\ ; é\n#d "]
    user: web
    restart: always
    environment: {ODD: *odd, DB_PASSWORD: not-in-the-layer}
    secrets: [token]
    devices: [/dev/vda:/dev/card]
    ports: [8080:80]
    volumes: [./checks:/checks:ro, /srv/plant:/found, memory:/memory, /proc/uptime:/uptime:ro]
    healthcheck: {test: [CMD, sh, -c, "test -e /found/done -a ! -e /broken"], interval: 1s}
    depends_on: {setup: {condition: service_completed_successfully}}
  admin:
    image: app
    command: [sh, /checks/admin]
    privileged: true
    stop_grace_period: 1s
    volumes: [./checks:/checks:ro, /srv/plant:/found]
    depends_on: {meter: {condition: service_healthy}}
secrets: {token: {file: token.txt}}
volumes:
  memory: {driver_opts: {type: tmpfs, device: tmpfs, o: size=1m}}
"""
CHECK = """
check() { if eval "$2" > /dev/null 2>&1; then echo "has $1" >> "/found/${0##*/}"; fi; }
"""
METER = r"""
odd=$(printf '%s\n%s' "a \"b\" 'c' \$HOME %n \\ ; é" '#d ') word=$1
[ ! -e /broken ] || exit 1
check argument '[ "$word" = "$odd" ]'
check variable '[ "$ODD" = "$odd" ]'
check secret-variable '[ "$DB_PASSWORD" = given-later ]'
check secret-file 'grep given-later /run/secrets/token'
check user 'grep "^Uid:.33" /proc/self/status'
check tmpfs 'grep seeded /memory/seed && grep "/memory tmpfs.*size=1024k" /proc/mounts'
check device 'test -b /dev/card'
check host-path 'grep . /uptime'
echo logged > /dev/stdout
check new-release 'test -e /new'
: > /found/done
trap exit TERM
while :; do sleep 1000 & wait; done
"""
ADMIN = """
check order 'test -e /found/done'
check privileged 'grep -q "" /dev/vda'
exec sleep 1000
"""
SCRIPT = r"""
for engine in $ENGINES; do (
    name=on$engine stack=on$engine-stack
    say() { sed "s/^/<$engine> /"; }
    cd /layers/$engine
    mkdir -p /usr/libexec/$stack /usr/share/$stack /usr/share/containers/systemd /etc/$stack/secrets
    cp -R data/. /usr/share/$stack; cp -R etc/. /etc; cp systemd/* /usr/lib/systemd/system
    install scripts/* /usr/libexec/$stack; cp quadlet/* /usr/share/containers/systemd 2> /dev/null
    systemd-tmpfiles --create $stack.conf
    # Where the stack cannot become healthy, it should not wait its two minutes.
    is_hopeful="[ ! -e /hurry -a ! -e /var/lib/$stack/images/setup/broken ]"
    sed -i "s#^shift 2#&; $is_hopeful || seconds=2#" /usr/libexec/$stack/await-healthy
    systemctl daemon-reload

    : > /hurry; systemctl start $stack.target; rm /hurry
    test -e /srv/plant/done || echo has waited-for-secrets | say
    echo DB_PASSWORD=given-later > /etc/$stack/secrets/meter.env
    echo given-later > /etc/$stack/secrets/token.txt
    systemctl restart $stack.target; sleep 3
    cat /srv/plant/meter /srv/plant/admin | say
    test -e /run/$stack/meter.healthy && echo has health | say
    { journalctl -b -t $name-meter; [ $engine != docker ] || docker logs $name-meter; } |
        grep -q logged && echo has log | say

    update=/usr/libexec/$stack/update images=/var/lib/$stack/images
    if [ -e $update ]; then
        mkdir /tmp/$name; cd /tmp/$name; cp -a $images/setup root
        : > root/new; tar -czf setup.tar.gz -C root .
        $update . && grep new-release /srv/plant/meter | say
        : > root/broken; tar -czf setup.tar.gz -C root .
        $update . || { [ "$(ls $images)" = setup -a ! -e $images/setup/broken ] &&
            test -e /run/$stack/meter.healthy && echo has rollback | say; }
    fi
    journalctl -b -o cat -u "$name*" | tail -n 70 | sed "s/^/<$engine> # /"
    systemctl stop ${name}_setup.service
    grep -q $stack /proc/mounts || iptables -t nat -S | grep -q 8080 || echo has tidied | say
    [ $engine != docker ] || { docker rm $(docker ps -aq); docker network rm $name; }
    rm -r /srv/plant
) done
"""
CHECKS = {
    *re.findall(r"^check (\S+)", METER + ADMIN, re.MULTILINE),
    *("waited-for-secrets", "health", "log", "rollback", "tidied"),
}


@pytest.mark.parametrize(
    "engines",
    [
        pytest.param("lxc nspawn", marks=guest.needed),
        pytest.param("docker podman", marks=guest.long),
    ],
)
def test_the_stack_runs_from_the_layers_files_alone(tmp_path, engines):
    image = shell_image.made(BASE, programs=["grep"])
    beside = {"checks/meter": CHECK + METER, "checks/admin": CHECK + ADMIN, "token.txt": "hidden"}
    file = project(tmp_path / "project", COMPOSE, {"app:latest": image}, **beside)
    ending = "echo; echo 'ctbench: finished: done'; systemctl poweroff --force"
    files = guest.unit("script", f"ENGINES='{engines}'\n{SCRIPT}\n{ending}")
    files[f"{overlay.UNITS}/multi-user.target.wants/ctbench-agent.service"] = overlay.Link(
        "/dev/null"
    )
    for engine in engines.split():
        options = ("--engine", engine, "--name", f"on{engine}", "-o", tmp_path / engine)
        ctbench("ship", "--compose", file, "--architecture", shell_image.ARCHITECTURE, *options)
        (own,) = (tmp_path / engine).glob("recipes-containers/*-stack/files")
        for path in filter(lambda path: path.is_file(), own.rglob("*")):
            files[f"/layers/{engine}/{path.relative_to(own)}"] = path.read_bytes()
    last = engine_specs()[engines.split()[-1]]
    with guest.card(last.name, tmp_path, files=files, packages=last.debian_packages) as card:
        card.boot(timeouts=Timeouts(first_line=900))
        console = card.console()

    for engine in engines.split():
        said = "\n".join(re.findall(f"<{engine}> (.*)", console))
        has = set(re.findall(r"^has (\S+)\s*$", said, re.MULTILINE))
        of_our_script = {"new-release", "rollback"} if engine_specs()[engine].client else set()
        assert CHECKS - has == of_our_script, f"{engine}:\n{said or console}"
