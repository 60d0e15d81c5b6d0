"""The host's side, with the real ssh where nothing answers, and a stand-in for a device."""

import base64
import io
import socket
import subprocess
from pathlib import Path

import pytest
from support import archives, cards, synthetic
from support.commands import compared, ctbench, refusal

from ctbench.formats import rpc
from ctbench.formats.errors import InputError
from ctbench.targets.ssh import device, device_code, facts, flow
from ctbench.targets.ssh.link import SshConnection, Unreachable
from ctbench.targets.ssh.rpc_client import RpcClient

READY = {
    "user": "1000",
    "sudo": "works",
    "python": "Python 3.11.2 /usr/bin/python3",
    "systemd": "running",
    "controllers": "cpuset cpu io memory pids",
    "room": "/dev/mmcblk0p2 30000000 9000000 21000000 30% /",
}
WEB = {"engine": "docker", "name": "web", "fate": "restarted"}
CALLS = {
    rpc.GetSurvey: "survey",
    rpc.Start: "start",
    rpc.GetNews: "news",
    rpc.Cancel: "cancel",
    rpc.Remove: "remove",
}


def facts_of(**changes):
    stated = {name: value for name, value in (READY | changes).items() if value is not None}
    return facts.Facts("Welcome!\n" + "".join(f"ctbench-fact {n} {v}\n" for n, v in stated.items()))


class StandIn(RpcClient):
    """Plays a device. Each `news` takes the next of `story`: a state, or an error to raise."""

    def __init__(self, host, results, story=("running", "ended"), known=None, **survey):
        super().__init__(SshConnection(host), known or facts_of())
        self.asked, self.story = [], list(story)
        files = (file for file in results.rglob("*") if file.is_file())
        self.files = {
            file.relative_to(results).as_posix(): base64.b64encode(file.read_bytes()).decode()
            for file in files
        }
        existing = {
            "held": ["docker.service"],
            "active": ["docker.service"],
            "doors": ["ssh.service"],
        }
        self.found = {
            "board": f"{host}-1a2b3c",
            "boot_id": "0",
            "system": "Debian",
            "model": "a Pi",
            "machine": "aarch64",
            "engines": ["baseline", "docker"],
            "passed_over": [],
            "needs": [],
            "notes": [],
            "household": existing | {"containers": [WEB]},
            "setups": {"docker": {"store": "overlay2", "files": {}, "live_restore": False}},
            "state": "absent",
            **survey,
        }

    def send(self, call, card=None):
        self.asked.append(CALLS[type(call)])
        match rpc.decode(rpc.encode(call)):
            case rpc.Start(order):
                self.found |= {"order": order, "state": "running"}
                return None
            case rpc.GetSurvey():
                return self.found
            case rpc.Cancel():
                return self.found.get("order")
            case rpc.Remove():
                return None
        if isinstance(state := self.story.pop(0), Exception):
            raise state
        files = self.files if state == "ended" else {}
        return {
            "state": state,
            "progress": None,
            "quiet_s": 0,
            "log": "",
            "files": files,
            "troubles": [],
        }


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    devices = {}
    monkeypatch.setattr(flow, "reach", lambda link, *_: devices[link.host])
    monkeypatch.setattr(device, "POLL_EVERY_S", 0)
    monkeypatch.chdir(tmp_path)

    def make(host, **options):
        results = tmp_path / "on" / host
        synthetic.write_results(results, ("baseline", "docker"), identity={"board": host})
        devices[host] = StandIn(host, results, **options)
        return devices[host]

    return make


def test_raspberry_pi_os_is_told_all_that_it_lacks_at_once(stand_in):
    known = facts_of(
        python="Python 3.9.2 /usr/bin/python3",
        controllers="cpuset cpu io pids",
        cmdline="/boot/firmware/cmdline.txt",
        room="/dev/root 900000 800000 100000 89% /",
    )
    pi = stand_in("pi", known=known)
    said = ctbench("ssh", "pi", "--check", status=1).stdout
    assert "needs Python 3.11 or later, and found 3.9" in said
    assert (
        "Add cgroup_enable=memory to the end of the one line in /boot/firmware/cmdline.txt" in said
    )
    assert "400 MB are needed on /, and 102 MB are free" in said
    assert "Nothing was changed" in refusal("ssh", "pi", "--yes")
    assert pi.asked == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"sudo": None}, "there is no sudo"),
        ({"sudo": "sudo: a password is required"}, "a password is required"),
        ({"python": None}, "found none"),
        ({"controllers": None}, "cgroup version 2"),
        ({"lacks": "/usr/bin/python3 json tarfile"}, "lacks the modules json, tarfile"),
        ({"systemd": None}, "systemd"),
    ],
)
def test_each_lack_is_named_alone(changes, cause):
    (need,) = facts_of(**changes).needs()
    assert cause in need["cause"]


def test_cgroup_2_is_advised_only_where_containers_would_still_start():
    (old,) = facts_of(controllers=None, kernel="4.9.253-tegra").needs()
    assert "4.9.253-tegra" in old["cause"]
    assert "unified_cgroup_hierarchy" not in old["remedy"]
    (new,) = facts_of(controllers=None, device_filter="present").needs()
    assert "Add systemd.unified_cgroup_hierarchy=1" in new["remedy"]


def test_a_python_that_lacks_modules_is_sent_no_code(stand_in):
    pi = stand_in("pi", known=facts_of(lacks="/usr/bin/python3 json"))
    assert "python3-modules in Yocto" in ctbench("ssh", "pi", "--check", status=1).stdout
    assert pi.asked == []


def test_root_needs_no_sudo_and_a_newer_python_may_lie_beside_an_old_one():
    pythons = "Python 3.10.12 /usr/bin/python3\nctbench-fact python Python 3.11.0rc1 /usr/bin/p"
    known = facts_of(user="0", sudo=None, python=pythons)
    assert (list(known.needs()), known.python) == ([], "/usr/bin/p")


def test_containers_are_named_and_nothing_starts_without_consent(stand_in):
    pi = stand_in("pi")
    said = refusal("ssh", "pi")
    assert "docker container web (started again" in said
    assert "docker on overlay2" in said
    assert "Governor:  performance" in said
    assert "9 reboots" in said
    assert pi.asked == ["survey"]
    assert not Path("results").exists()


@pytest.mark.parametrize("state", ["absent", "paused"])
@pytest.mark.parametrize(("fate", "cause"), [("removed", "--rm"), ("unknown", "cannot ask")])
def test_yes_is_no_consent_to_lose_a_container(stand_in, state, fate, cause):
    pi = stand_in("pi", story=["ended"])
    ctbench("ssh", "pi", "--yes")
    pi.found["household"]["containers"].append({**WEB, "name": "scratch", "fate": fate})
    pi.found["state"], pi.asked = state, []
    said = refusal("ssh", "pi", "--yes")
    assert "container scratch" in said
    assert cause in said
    assert cause in ctbench("ssh", "pi", "--check", status=1).stdout
    assert pi.asked == ["survey", "survey"]


@cards.needs("skopeo", "umoci")
def test_another_next_release_is_another_measurement(stand_in, tmp_path):
    def release(text):
        return archives.docker(archives.Image([archives.member("bin/app", text)]))

    plan = archives.plan(tmp_path, release(b"1"), more='[update]\nto = "next.tar"\n')
    plan.write_text(plan.read_text().replace('["application"]', '["update"]'))
    Path("next.tar").write_bytes(release(b"2"))
    pi = stand_in("pi", story=[InputError("The host key changed.", "")])
    ctbench("ssh", "pi", "--yes", "--plan", "plan.toml", status=1)
    assert "goes on where" in ctbench("ssh", "pi", "--check", "--plan", "plan.toml").stdout
    Path("next.tar").write_bytes(release(b"3"))
    assert "Another measurement" in refusal("ssh", "pi", "--yes", "--plan", "plan.toml")
    assert pi.asked.count("start") == 1


def test_hosts_are_filed_and_compared_apart(stand_in):
    hosts = stand_in("one"), stand_in("two")
    said = ctbench("ssh", "one", "two", "--yes").stdout
    assert said.count("Against baseline") == 2
    assert sorted(one.name for one in Path("results").iterdir()) == ["one-1a2b3c", "two-1a2b3c"]
    assert compared("results/two-1a2b3c")[0]["docker", "idle.memory_corrected"]["n"] == 3
    assert "board: one" in refusal("compare", "results")
    assert [one.asked[-1] for one in hosts] == ["remove", "remove"]


def test_a_budget_chooses_the_plan_and_ends_in_the_answer(stand_in):
    stand_in("pi")
    limit = '[[limit]]\nmetric = "workload.memory_corrected"\nmax = "400 MiB"\n'
    Path("budget.toml").write_text(limit + '[device]\nflash = "8 GB"\n')
    said = ctbench("ssh", "pi", "--budget", "budget.toml", "--check").stdout
    assert "flash: an engine's size cannot be told" in said
    Path("budget.toml").write_text(limit)
    assert "docker" in ctbench("ssh", "pi", "--budget", "budget.toml", "--yes").stdout
    assert Path("results/pi-1a2b3c/report.html").exists()


def test_one_device_under_two_names_is_refused(stand_in):
    hosts = stand_in("one"), stand_in("two", board="one-1a2b3c")
    assert "one device" in refusal("ssh", "one", "two", "--yes")
    assert [one.asked for one in hosts] == [["survey"], ["survey"]]


def test_it_waits_for_the_link_and_goes_on_after_a_power_cut(stand_in):
    down = Unreachable("down", "")
    pi = stand_in("pi", story=[down, "running", down, down, "paused", "running", "ended"])
    assert "it was interrupted" in ctbench("ssh", "pi", "--yes").stderr
    assert [one for one in pi.asked if one != "news"] == ["survey", "start", "start", "remove"]
    assert not list(Path("results").glob(f"*/{device.UNFINISHED_FILE}"))


def test_a_device_that_never_gets_going_is_not_rebooted_for_ever(stand_in):
    pi = stand_in("pi", story=["running", "paused"] * 20)
    assert "stopped 5 times in a row" in ctbench("ssh", "pi", "--yes", status=1).stderr
    assert "remove" not in pi.asked


def test_only_the_same_command_goes_on_and_restore_collects_first(stand_in):
    pi = stand_in("pi", story=[InputError("The host key changed.", ""), "ended"])
    assert "--restore ends it" in ctbench("ssh", "pi", "--yes", status=1).stderr
    assert "Another measurement has begun" in refusal("ssh", "pi", "--yes", "--plan", "smoke")
    assert "goes on where it is" in ctbench("ssh", "pi", "--check").stdout
    pi.asked.clear()
    ctbench("ssh", "pi", "--restore")
    assert pi.asked[-2:] == ["news", "remove"]
    assert len(list(Path("results").glob("*/*/*/records.jsonl"))) == 8


def test_a_device_cannot_write_outside_its_folder(stand_in, tmp_path):
    pi = stand_in("pi")
    names = (f"{tmp_path}/x", "../../x", "docker/0001-00000000/../../../../x", "a/0001-00000000/..")
    pi.files |= dict.fromkeys(names, "eA==")
    ctbench("ssh", "pi", "--yes")
    assert not list(tmp_path.rglob("x"))
    stand_in("other", board="../x")
    assert "no usable name" in refusal("ssh", "other", "--yes")


def test_power_cuts_are_refused_before_any_login(stand_in):
    Path("plan.toml").write_text('suites = ["update"]\n[update]\ncuts = 2\n')
    pi = stand_in("pi")
    assert "line 3: The plan cuts the power" in refusal("ssh", "pi", "--plan", "plan.toml", "-y")
    assert pi.asked == []


def test_the_real_ssh_says_why_nothing_answers(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        (config := tmp_path / "config").write_text(f"Port {closed.getsockname()[1]}\n")
        said = refusal("ssh", "127.0.0.1", "-F", config, "-o", tmp_path, "--check")
    assert "does not answer" in said
    assert "Connection refused" in said
    config.write_text("Prot 22\n")
    assert "cannot read its configuration" in refusal("ssh", "127.0.0.1", "-F", config, "--check")


def test_the_probe_needs_nothing_but_a_shell():
    script = (Path(facts.__file__).with_name("probe.sh")).read_text()
    # Without sudo, which would log the attempt.
    said = subprocess.check_output(["sh"], input=script.replace("sudo -n", ""), text=True)
    known = facts.Facts(said)
    assert known.first("user").isdecimal()
    assert list(known.room(1)) == []
    assert "are needed on /" in next(known.room(10**18))["cause"]


def test_the_probe_names_the_modules_that_a_real_python_lacks(monkeypatch):
    class Local(SshConnection):
        def run(self, command, feed):
            feed(script := io.BytesIO())
            text = script.getvalue().decode().replace("sudo -n", "")
            return 0, subprocess.check_output([command], input=text, text=True), ""

    needed = device_code.standard_modules()
    assert {"json", "tarfile", "tomllib", "http.server"} < set(needed)
    monkeypatch.setattr(device_code, "standard_modules", lambda: [*needed, "json.absent"])
    assert facts.learn(Local("here")).lacking_modules == ["json.absent"]
