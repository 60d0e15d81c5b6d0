"""The owner's engines, run in the sandbox with stores, settings and sockets of ctbench's own.

LXC and nspawn have no store to manage: they run a folder below `paths.STATE`, as they are told.
"""

import json
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from ctbench.agent import engines, paths
from ctbench.agent.commands import Commands, Word, as_unit
from ctbench.agent.engines import Engine, balena, docker, flatpak, podman
from ctbench.agent.failures import StepFailed
from ctbench.agent.remote import network, remote_paths, rounds, sandbox, systemd
from ctbench.agent.services.containers import Container

_DAEMON_UNIT = """[Unit]
PartOf=ctbench.slice
{needs}
[Service]
Type=notify
ExecStart={command}
TimeoutStartSec=0
Restart=always
RestartSec=2
Delegate=yes
KillMode=process
TasksMax=infinity
LimitNOFILE=1048576
OOMScoreAdjust=-500
"""


class _InSandbox(Engine):
    def mount_table(self) -> str:
        return self.commands.run(*sandbox.entering(), "cat", "/proc/self/mountinfo")

    def write_settings(self) -> None:
        for name, text in rounds.read_order()["setups"][self.name]["files"].items():
            (sandbox.SETTINGS / name).write_text(text, encoding="utf-8")


class _OwnDaemon(_InSandbox, docker.Docker):
    client: str
    daemon: str

    def prepare(self) -> None:
        folder = paths.RUNTIME / self.name
        folder.mkdir(exist_ok=True)
        self.write_settings()
        file = sandbox.SETTINGS / self.client / "daemon.json"
        settings = json.loads(file.read_bytes()) | {
            "data-root": str(self.stores[0]),
            "exec-root": str(folder),
            "pidfile": str(folder / "pid"),
            "hosts": [f"unix://{folder}/socket"],
            "bridge": network.SPARE_BRIDGE,
        }
        file.write_text(json.dumps(settings))
        network.make_spare_bridge()
        systemd.write(self.unit_files([*_in_sandbox(self.daemon), f"--config-file={file}"]))
        own = (f"--host=unix://{folder}/socket", f"--config={folder}/client")
        _wrap(self.program, _path(self.client), *own)
        super().prepare()

    def unit_files(self, command: list[str]) -> dict[str, str]:
        return {self.units[0]: _DAEMON_UNIT.format(needs="", command=shlex.join(command))}


class Docker(_OwnDaemon):
    client, daemon = "docker", "dockerd"
    program = str(remote_paths.PROGRAMS / client)
    units = ("ctbench-docker.service", "ctbench-containerd.service")
    stores = (remote_paths.STORES / "docker", remote_paths.STORES / "containerd")
    kept_mounts = (f"{paths.RUNTIME}/docker/netns/default",)

    def unit_files(self, command: list[str]) -> dict[str, str]:
        folder = paths.RUNTIME / "containerd"
        own = (
            f"--config={sandbox.SETTINGS}/containerd/config.toml",
            *(f"--root={self.stores[1]}", f"--state={folder}", f"--address={folder}/socket"),
        )
        return {
            self.units[0]: _DAEMON_UNIT.format(
                needs=f"Wants={self.units[1]}\nAfter={self.units[1]}",
                command=shlex.join([*command, f"--containerd={folder}/socket"]),
            ),
            self.units[1]: _DAEMON_UNIT.format(
                needs="", command=shlex.join([*_in_sandbox("containerd"), *own])
            ),
        }


class Balena(_OwnDaemon, balena.Balena):
    client, daemon = "balena-engine", "balenad"
    program = str(remote_paths.PROGRAMS / client)
    units = ("ctbench-balena.service",)
    stores = (remote_paths.STORES / "balena",)
    kept_mounts = (f"{paths.RUNTIME}/balena/netns/default",)


class Podman(_InSandbox, podman.Podman):
    program = str(remote_paths.PROGRAMS / "podman")
    stores = (remote_paths.STORES / "podman",)

    def prepare(self) -> None:
        self.write_settings()
        networks = f"--network-config-dir={self.stores[0]}/networks"
        _wrap(self.program, *_in_sandbox("podman"), networks)
        # Podman's own timers would run outside the sandbox, and look in the owner's store.
        os.environ["DISABLE_HC_SYSTEMD"] = "true"
        super().prepare()

    def keep_checking(self, container: Container) -> None:
        pause = f"{container.asked.health.interval_s:f}"
        timer = (f"--on-active={pause}", f"--on-unit-inactive={pause}")
        options = (*timer, "--timer-property=AccuracySec=1s", f"--slice={container.slice}")
        check = (self.program, "healthcheck", "run", container.full_name)
        self.commands.run(*as_unit(f"{container.full_name}_health.service", check, *options))

    def stop(self, containers: Sequence[Container]) -> None:
        checked = (one.full_name for one in containers if one.asked.health.command)
        kinds = ("timer", "service")
        self.commands.stop_units(*(f"{name}_health.{kind}" for name in checked for kind in kinds))
        super().stop(containers)


class Flatpak(flatpak.Flatpak):
    _MOVED = ("FLATPAK_SYSTEM_DIR", "FLATPAK_SYSTEM_CACHE_DIR", "FLATPAK_CONFIG_DIR")

    def __init__(self, commands: Commands, hardened: bool = False) -> None:
        super().__init__(commands, hardened)
        self.stores = (remote_paths.STORES / self.name,)

    def prepare(self) -> None:
        home = paths.RUNTIME / self.name
        home.mkdir(exist_ok=True)
        self.stores[0].mkdir(parents=True, exist_ok=True)
        own = (self.stores[0], home, sandbox.SETTINGS / self.name)
        os.environ.update(zip(self._MOVED, map(str, own), strict=True))
        os.environ["HOME"] = str(home)
        # Whatever changes an installation calls it by its name, and so runs in the sandbox.
        _wrap(str(remote_paths.PROGRAMS / self.name), *_in_sandbox(self.name))
        if str(remote_paths.PROGRAMS) not in os.get_exec_path():
            os.environ["PATH"] = f"{remote_paths.PROGRAMS}:{os.environ['PATH']}"

    def command_line(self, container: Container) -> Sequence[Word]:
        """`flatpak run` only reads its installation, and needs the mounts that its unit makes."""
        return [_path(self.name), *super().command_line(container)[1:]]

    def unit_properties(self, container: Container) -> list[str]:
        moved = (f"Environment={name}={os.environ[name]}" for name in self._MOVED)
        return [*super().unit_properties(container), *moved]


def load(name: str) -> type[Engine]:
    own: list[type[Engine]] = [Docker, Balena, Podman, Flatpak]
    return next((one for one in own if one.name == name), None) or engines.load(name)


def _in_sandbox(program: str) -> list[str]:
    return [*sandbox.entering(), _path(program)]


def _wrap(wrapper: str, *command: str) -> None:
    """So that no use of the program can reach what is the owner's."""
    file, text = Path(wrapper), f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'
    if not file.exists() or file.read_text() != text:
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    file.chmod(0o755)


def _path(program: str) -> str:
    installed = (folder for folder in os.get_exec_path() if folder != str(remote_paths.PROGRAMS))
    if not (found := shutil.which(program, path=os.pathsep.join(installed))):
        raise StepFailed.own("missing-program", f"{program} is not installed")
    return found
