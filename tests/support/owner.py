"""Somebody's device: the demo's Debian with sshd and sudo, and its owner's Docker and Podman.

It has no way out to any network. Its SSH port is forwarded to two ports on loopback, which are the
hosts `device` and `moved` in its ssh configuration. To try it by hand, until Ctrl-C:

    PYTHONPATH=tests python -m support.owner /tmp/device overlay2 swap
    ctbench ssh -F /tmp/device/ssh_config device --check
"""

import base64
import io
import os
import re
import signal
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ctbench.hostutil.progress import ProgressLog
from ctbench.targets.demo import base, guests, overlay
from ctbench.targets.demo.packages import OF_ENGINES
from ctbench.targets.ssh import device_code

PACKAGES = (
    *OF_ENGINES["podman"],
    "busybox-static",
    "libpam-systemd",
    "openssh-server",
    "sudo",
)
PASSWORD = "a pass'word"
BOOTED = "owner: booted"

_CONTAINERD_STORE = """
echo '{"features": {"containerd-snapshotter": true}}' > /etc/docker/daemon.json
"""
# How owners set their devices up. Each is a script, and several may be combined.
SETUPS = {
    "overlay2": "",
    "containerd-store": _CONTAINERD_STORE,
    # Any other containerd that reads this file deletes the snapshots there as garbage.
    "moved-root-path": _CONTAINERD_STORE
    + """
printf '%s\\n' 'version = 2' '[plugins."io.containerd.snapshotter.v1.overlayfs"]' \\
    'root_path = "/data/snapshots"' > /etc/containerd/config.toml
""",
    "moved-data-root": """echo '{"data-root": "/data/docker"}' > /etc/docker/daemon.json""",
    "swap": "touch /etc/owner-swap",
}
_SWAP = """
if [ -e /etc/owner-swap ]; then
    modprobe zram
    echo 512M > /sys/block/zram0/disksize
    mkswap /dev/zram0
    swapon /dev/zram0
fi
"""
_IMAGE = """
mkdir -p /tmp/root/bin /tmp/root/data; cp /bin/busybox /tmp/root/bin
tar -cf /tmp/root.tar -C /tmp/root .
rest='/bin/busybox sleep 999999'
"""
_FORGET_DOCKER = """
docker rm --force web
systemctl stop docker.socket docker containerd
rm -rf /var/lib/docker /var/lib/containerd /data /etc/owner-swap
swapoff --all
rmmod zram || true
"""
_FILL_DOCKER = r"""
systemctl reset-failed
systemctl start docker.socket docker owner-app
docker import /tmp/root.tar owners
docker run -d --name web --restart unless-stopped --stop-signal KILL -p 80:80 -v notes:/data \
    owners /bin/busybox sh -c "echo precious >> /data/note; exec $rest"
docker exec web /bin/busybox sh -c 'echo written > /own-layer'
rm -r /tmp/root /tmp/root.tar
sync
"""
_FIRST_BOOT = f"""
set -e
rm -r /usr/lib/python3/dist-packages/jeepney /usr/lib/python3/dist-packages/serial
for user in pi careful guest legacy; do useradd --create-home --password '*' $user; done
echo "careful:{PASSWORD}" | chpasswd --crypt-method SHA256
printf '%s\\n' 'pi,legacy ALL=NOPASSWD: ALL' 'careful ALL=ALL' > /etc/sudoers.d/owner
cp /etc/containerd/config.toml /etc/containerd/as-shipped.toml
{_IMAGE}
podman import /tmp/root.tar owners
podman run -d --name by-hand --network host --stop-signal KILL -v notes:/data owners $rest
"""
_AS_SHIPPED = """
cp /etc/containerd/as-shipped.toml /etc/containerd/config.toml
echo '{"log-driver": "json-file"}' > /etc/docker/daemon.json
"""
_EACH_BOOT = f"""
chmod 600 /etc/ssh/owner_key
modprobe virtio_net
ip address add 10.0.2.15/24 dev eth0
ip link set eth0 up
iptables -A INPUT -p tcp --dport 23 -j DROP
{_SWAP}
echo {BOOTED}
"""
_SSHD = b"""HostKey /etc/ssh/owner_key
AuthorizedKeysFile /etc/ssh/users_key.pub
Match User legacy
    SetEnv PATH=/opt/legacy
"""
# A stand-in for a system with an old Python: this user's PATH has no other.
_LEGACY = {
    "/opt/legacy/python3": b"#!/bin/sh\necho Python 3.9.2\n",
    **{
        f"/opt/legacy/{name}": overlay.Link(f"/usr/bin/{name}")
        for name in ("cat", "df", "id", "sh", "sudo", "tail", "tr", "true")
    },
}
# Logs, caches and what an engine rewrites whenever it starts have only their names listed, or
# nothing; what the engines hold is listed through them.
LISTING = r"""
systemctl is-system-running --wait
echo '# what still runs'
docker exec web /bin/busybox head -qn1 /data/note /own-layer
podman exec by-hand /bin/busybox echo "Podman's container runs"
echo '# files'
find / -xdev \( -path /var/log -o -path /var/tmp -o -path /tmp -o -path /var/lib/systemd \
    -o -path /data/docker -o -path /data/snapshots \
    -o -path /var/lib/docker -o -path /var/lib/containerd -o -path /var/lib/containers/storage \) \
    -prune -o -type d -printf '%p %m %U\n' -o -printf '%p %m %U %s %T@ %l\n' | sort
ls /var/lib/docker/* /var/lib/containers/storage/overlay* /var/log /run/systemd/system
ls /data/docker/*
ls /run /dev /sys/class/net | grep ctbench
awk '{print $1, $3}' /proc/swaps
echo '# units'
systemctl list-units --type service,socket,timer,slice --state active,failed --plain --no-legend \
    | awk '{print $1, $3}' | grep -Ev '^user[-@]|modprobe|owner-(set-up|tick)|sysusers|update-done'
systemctl show --property Id,DropInPaths,UnitFileState docker.service docker.socket ssh.service
echo '# firewall'
iptables -S; iptables -t nat -S; ip6tables -S; nft list tables | sort
ip -o -4 address | awk '{print $2, $4}'; cat /proc/sys/net/ipv4/ip_forward
echo '# engines'
for engine in docker podman; do
    $engine images --all --format '{{.ID}} {{.Repository}}'
    $engine ps --all --format '{{.ID}} {{.Names}} {{.State}}'
    $engine volume ls --quiet
    $engine network ls --format '{{.Name}}'
done
echo "monitors: $(pgrep -c conmon)"
grep -c -e ctbench -e /etc/ -e /var/lib/containers/cache /proc/mounts
docker run --rm --pull never --network none owners /bin/busybox echo "Docker's image runs"
"""


def _unit(name, script, settings):
    text = f"[Unit]\n{settings}\nExecStart=/usr/local/bin/{name}\nStandardOutput=tty\n"
    program = {f"/usr/local/bin/{name}": f"#!/bin/sh\n{script}\n".encode()}
    return program | overlay.enabled(f"{name}.service", text.encode())


def _arranging(setups):
    return "\n".join([_AS_SHIPPED, *(SETUPS[name] for name in setups), _SWAP])


def _files(folder, setups):
    once = "\n[Service]\nType=oneshot\nRemainAfterExit=yes"
    first = "ConditionPathExists=!/home/pi\nAfter=owner-network.service\nBefore=containerd.service"
    second = "ConditionPathExists=/tmp/root.tar\nAfter=docker.service\nBefore=ssh.service"
    system, wants = "/usr/lib/systemd/system", f"{overlay.UNITS}/multi-user.target.wants"
    coldplug = {name: text for name, text in overlay.agent().items() if "udev-trigger" in name}
    return {
        **_unit("owner-set-up", _FIRST_BOOT + _arranging(setups), first + once),
        **_unit("owner-set-up-docker", f"set -e{_IMAGE}{_FILL_DOCKER}", second + once),
        **_unit("owner-network", _EACH_BOOT, "Before=docker.service ssh.service" + once),
        **_unit("owner-app", "docker ps", "Requires=docker.service\nAfter=docker.service" + once),
        **overlay.enabled("owner-tick.timer", b"[Timer]\nOnCalendar=*:*:0/10\nAccuracySec=1\n"),
        f"{overlay.UNITS}/owner-tick.service": b"[Service]\nType=oneshot\nExecStart=true\n",
        # So that a test can tell how far it is with no login.
        **_unit("owner-console", "exec tail -n0 -F /var/lib/ctbench/visit/log.txt", "[Service]"),
        **{
            f"{wants}/{name}": overlay.Link(f"{system}/{name}")
            for name in ("containerd.service", "docker.service", "docker.socket", "ssh.service")
        },
        f"{overlay.UNITS}/systemd-logind.service": overlay.Link(f"{system}/systemd-logind.service"),
        "/etc/ssh/sshd_config.d/owner.conf": _SSHD,
        "/etc/ssh/owner_key": (folder / "host_key").read_bytes(),
        "/etc/ssh/users_key.pub": (folder / "user_key.pub").read_bytes(),
        "/etc/docker/daemon.json": b"{}",
        "/etc/hostname": b"gateway\n",
        "/etc/hosts": b"127.0.0.1 localhost gateway\n",
        **coldplug,
        **_LEGACY,
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Device:
    def __init__(self, folder, setups):
        self.folder, self.config, self.log = folder, folder / "ssh_config", folder / "console.log"
        self._ports, self._process = (free_port(), free_port()), None
        for name in ("host_key", "user_key", "other_key"):
            make = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder / name]
            subprocess.run(make, check=True)
        keys = {"device": "host_key", "impostor": "other_key"}
        known = (f"{alias} {(folder / f'{key}.pub').read_text()}" for alias, key in keys.items())
        (folder / "known_hosts").write_text("".join(known))
        self.config.write_text(
            f"Host moved\n  Port {self._ports[1]}\n"
            "Host impostor\n  HostKeyAlias impostor\nHost stranger\n  HostKeyAlias stranger\n"
            f"Host *\n  HostName 127.0.0.1\n  Port {self._ports[0]}\n  User pi\n"
            f"  HostKeyAlias device\n  UserKnownHostsFile {folder}/known_hosts\n"
            f"  IdentityFile {folder}/user_key\n  IdentitiesOnly yes\n  IdentityAgent none\n"
            "  KexAlgorithms curve25519-sha256\n  UpdateHostKeys no\n"
        )
        with ProgressLog() as progress_log:
            mirror = os.environ.get("CTBENCH_MIRROR", base.MIRROR)
            system = base.ensure(base.cached(PACKAGES), progress_log, mirror)
        self._factory = guests.GuestFactory(system, system.machine(kvm=True), folder)
        self._factory.make_card("owner", "", _files(folder, setups))
        self.disk = self._factory.disk("owner")

    def power_on(self):
        command = self._factory.guest("owner", self.log, "net.ifnames=0").command
        arguments = command.index("-append") + 1
        # Nothing may mark it as a system of ctbench's own.
        command[arguments] = re.sub(r"(?i)\S*ctbench\S*", "", command[arguments])
        forwards = "".join(f",hostfwd=tcp:127.0.0.1:{port}-10.0.2.15:22" for port in self._ports)
        command += ["-netdev", f"user,id=net,restrict=on{forwards}"]
        command += ["-device", "virtio-net-pci,netdev=net,romfile="]
        command += ["-monitor", "unix:monitor,server,nowait"]
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self.folder
            )

    def cut_power(self):
        self._process.kill()
        self._process.wait()

    def set_link(self, state):
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self.folder / "monitor"))
            monitor.sendall(f"set_link net {state}\n".encode())
            said = b""
            while said.count(b"(qemu)") < 2:
                said += monitor.recv(4096)

    def console(self):
        return self.log.read_text(errors="replace")

    def await_console(self, pattern, since=0, seconds=1200):
        """`seconds` count from the console's last line, since a busy host makes any boot slow."""
        while not re.search(pattern, self.console()[since:]):
            silent = time.time() - self.log.stat().st_mtime
            assert silent < seconds, f"no {pattern} in:\n{self.console()[-3000:]}"
            time.sleep(0.5)

    def root_shell(self, script, seconds=1200):
        """Its output, as soon as the device lets a login in."""
        deadline = time.monotonic() + seconds
        command = ["ssh", "-F", self.config, "-oConnectTimeout=30", "device", "sudo sh"]
        while (
            done := subprocess.run(command, input=script, capture_output=True, text=True)
        ).returncode == 255:
            assert time.monotonic() < deadline, done.stderr + self.console()[-3000:]
            time.sleep(2)
        return done.stdout

    def root_python(self, script):
        """Its output. It may import ctbench's code for devices, which is gone afterwards."""
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, file in device_code.files(with_libraries=False).items():
                archive.write(file, name)
        text = base64.encodebytes(packed.getvalue()).decode()
        return self.root_shell(
            f"base64 -d > /run/code.zip <<'END'\n{text}END\n"
            f"PYTHONPATH=/run/code.zip python3 -B - 2>&1 <<'END'\n{script}\nEND\nrm /run/code.zip"
        )

    def arrange(self, *setups):
        """Installs the owner's Docker anew, in these `SETUPS`."""
        steps = ("set -e", _FORGET_DOCKER, _arranging(setups), _IMAGE, _FILL_DOCKER, "echo ready")
        assert self.root_shell("\n".join(steps)).endswith("ready\n")

    def state(self):
        return self.root_shell(LISTING).splitlines()


@contextmanager
def device(folder, *setups):
    """Switched on. The console's log stays in `folder`; the disk does not."""
    with ExitStack() as cleanup:
        made = Device(folder, setups)
        cleanup.callback(made.disk.unlink)
        made.power_on()
        cleanup.callback(made.cut_power)
        yield made


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with device(Path(sys.argv[1]).absolute(), *sys.argv[2:]) as running:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        running.root_shell("true")
        print(f"ssh -F {running.config} device", flush=True)
        signal.pause()
