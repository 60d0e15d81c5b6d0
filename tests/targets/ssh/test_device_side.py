"""What the device decides and writes. test_guest.py has it do so under systemd."""

import subprocess

import pytest

from ctbench.agent.instruments.processes import Process
from ctbench.agent.remote import existing_services, inhibit, remote_paths
from ctbench.agent.remote.rounds import DeviceRounds

OWNED = {
    "held": ["docker.service", r"it's\x2dodd@$HOME.service"],
    "active": ["docker.service"],
    "doors": ["ssh.socket"],
    "containers": [],
}
ORDER = {
    "key": "k",
    "engines": ["baseline", "docker", "podman"],
    "rounds": 3,
    "retries": 1,
    "seed": 7,
    "reboots": True,
    "household": OWNED,
}
DONE = {"state": "done", "message": "", "complete": True}


def unit(name, start="", requires=""):
    command = f"{{ path={start.split()[0]} ; argv[]={start} ; ignore_errors=no }}" if start else ""
    return {"Id": name, "Requires": requires, "BindsTo": "", "ExecStart": command}


def test_engines_are_held_with_the_units_that_use_them_and_no_others():
    users = [
        unit("docker.service"),
        unit("needs.service", "/opt/app", "sysinit.target docker.service"),
        unit("script.service", "/bin/sh -c cd /srv && docker compose up"),
        unit("quadlet.service", "/usr/bin/podman run x"),
    ]
    others = [
        unit("exporter.service", "/usr/bin/exporter --group docker"),
        unit("dockerless.service", "/bin/sh -c /opt/dockerless"),
        unit("ctbench-docker.service", "/usr/bin/docker"),
    ]
    assert existing_services.to_hold(users + others, ["docker", "podman"]) == sorted(
        u["Id"] for u in users
    )
    assert existing_services.to_hold(users + others, ["podman"]) == ["quadlet.service"]
    assert existing_services.to_hold(users + others, []) == []


ID = "ab" * 32
USERS = "/user.slice/user-1000.slice/user@1000.service"


@pytest.mark.parametrize(
    ("cgroup", "found"),
    [
        (f"{USERS}/user.slice/libpod-{ID}.scope/container", "rootless unknown"),
        (f"{USERS}/app.slice/quadlet.service/libpod-payload-{ID}", None),
        (f"/system.slice/docker-{ID}.scope", "docker unknown"),
        (f"/docker/{ID}", "docker unknown"),
        (f"/default/{ID}", "containerd unknown"),
        (f"/system.slice/docker-{'cd' * 32}.scope", None),
        (f"/machine.slice/libpod-conmon-{ID}.scope", None),
        (f"/kubepods.slice/a.slice/cri-containerd-{ID}.scope", "kubernetes left"),
        ("/lxc.payload.kept/system.slice/nginx.service", "lxc left"),
        ("/lxc.payload.ephemeral/init.scope", "lxc unknown"),
        ("/lxc.payload.of-incus", "lxc unknown"),
        ("/machine.slice/systemd-nspawn@build.service/payload", "nspawn left"),
        ("/machine.slice/machine-scratch.scope/payload", "systemd-machined unknown"),
        ("/system.slice/cron.service", None),
    ],
)
def test_containers_that_no_engine_lists_are_found_by_their_cgroups(tmp_path, cgroup, found):
    for name, config in (("kept", "lxc.start.auto = 1\n"), ("ephemeral", "lxc.ephemeral = 1\n")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config").write_text(config)
    processes = [Process(pid, "sh", ["sh"], cgroup) for pid in (7, 8)]
    unlisted = existing_services.unlisted(processes, ["cd" * 32], tmp_path)
    assert [f"{one['engine']} {one['fate']}" for one in unlisted] == ([found] if found else [])


def test_a_container_with_no_cgroup_is_found_by_its_monitor():
    monitor = Process(7, "conmon", ["conmon", "-c", ID], "/user.slice/session-3.scope")
    assert [one["fate"] for one in existing_services.unlisted([monitor])] == ["unknown"]
    assert existing_services.unlisted([monitor], [ID]) == []


@pytest.mark.parametrize(
    ("auto_remove", "label", "command", "fate"),
    [
        (False, None, "", "restarted"),
        (True, None, "", "removed"),
        (True, None, "docker run --rm --name web nginx", "left"),
        (True, None, "docker run --rm --name web2 nginx", "removed"),
        (True, "app.service", "", "left"),
        (True, "podman-compose@app.service", "", "removed"),
        (False, "podman-compose@app.service", "", "restarted"),
    ],
)
def test_a_container_is_left_to_a_unit_only_if_one_runs_it(auto_remove, label, command, fate):
    inspected = {
        "Name": "/web",
        "Config": {"Labels": label and {"PODMAN_SYSTEMD_UNIT": label}},
        "HostConfig": {"AutoRemove": auto_remove},
    }
    commands = [unit("app.service", command)["ExecStart"]]
    assert existing_services.running("docker", inspected, {"app.service"}, commands)["fate"] == fate


@pytest.mark.parametrize("holding", [True, False])
def test_the_hook_holds_nothing_until_it_has_removed_itself(tmp_path, holding):
    for _ in range(2):  # It runs again over what it wrote.
        subprocess.run(["sh", "-c", inhibit.hook(ORDER, holding), "hook", tmp_path], check=True)
    for name in OWNED["held"]:
        assert f"=!{remote_paths.HELD}\n" in (tmp_path / f"{name}.d/ctbench.conf").read_text()
    assert f"=!{remote_paths.SSHD_HELD}\n" in (tmp_path / "ssh.socket.d/ctbench.conf").read_text()
    steps = (tmp_path / "sysinit.target.wants" / remote_paths.UNHOOK_SERVICE).read_text()
    before, _, after = steps.partition(f"ExecStart=rm {remote_paths.HOOK}\nExecStart=sync\n")
    assert (str(remote_paths.HELD) in before, str(remote_paths.HELD) in after) == (False, holding)
    assert "supervisor" in (tmp_path / "multi-user.target.wants" / remote_paths.SERVICE).read_text()


@pytest.fixture
def turns(tmp_path, monkeypatch):
    monkeypatch.setattr(remote_paths, "LEDGER", tmp_path / "ledger")
    monkeypatch.setattr(remote_paths, "CALLED_OFF", tmp_path / "off")

    def take(outcome_of):
        taken = []
        while slot := DeviceRounds(ORDER).due:
            taken.append(slot)
            DeviceRounds(ORDER).ledger.begin(slot, "attempt")
            DeviceRounds(ORDER).close(outcome_of(slot))
        return taken

    return take


def test_all_are_set_up_first_and_then_take_shuffled_turns(turns):
    taken = turns(lambda _: DONE)
    assert [slot.round for slot in taken] == sorted([0, 1, 2, 3] * 3)
    assert len({tuple(slot.engine for slot in taken if slot.round == n) for n in (1, 2, 3)}) > 1
    assert DeviceRounds(ORDER).troubles() == []


@pytest.mark.parametrize(("engine", "measured"), [("docker", 6), ("baseline", 0)])
def test_an_engine_that_keeps_crashing_is_skipped(turns, engine, measured):
    taken = turns(lambda slot: None if slot.engine == engine else DONE)
    assert [slot.engine for slot in taken].count(engine) == 2
    assert sum(slot.round > 0 for slot in taken) == measured
    assert DeviceRounds(ORDER).troubles() == [f"{engine} was skipped: it was cut short"]
