"""No text of the user's application reaches the results, whatever fails.

The agent's own runner does the work. Its engine is a stand-in that starts plain processes.
"""

import stat
import subprocess
import sys

import pytest
from support import planted
from support.commands import ctbench, refusal
from support.host_engine import HostEngine, WithoutSystemd

from ctbench.agent import failures, paths
from ctbench.agent.bench import Bench
from ctbench.agent.commands import Commands
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import governor
from ctbench.agent.instruments.gauges import Gauges
from ctbench.agent.lifecycle import boot, rows
from ctbench.agent.lifecycle.archive import Archive
from ctbench.agent.lifecycle.failure_logs import FailureLogs
from ctbench.agent.lifecycle.run import Runner
from ctbench.agent.lifecycle.status import Status
from ctbench.agent.services.applications import Application, RunningApplication
from ctbench.agent.variants.trial import VariantTrial
from ctbench.agent.windows.sampler import Sampler
from ctbench.formats import planning
from ctbench.formats.errors import InputError
from ctbench.formats.plan import PRIVATE_DIGEST
from ctbench.formats.results import PRIVATE_FILE
from ctbench.formats.variants import Variant
from ctbench.workloads.tally import Tally

PLAIN = 'preset = "smoke"\niterations = 1\nsuites = ["storage"]\n'
PLAN = """preset = "smoke"
iterations = 1
suites = ["application", "storage"]

[database]
token = "TokenS3cret"

[application.store]
image = "payload"
command = ["sh", "-c", "echo $0 $PASSWORD permission denied; exit 1", "CommandS3cret"]
environment = ["PASSWORD=EnvironmentS3cret", "URL=pg://u:UrlS3cret@db", "MODE=store"]
ready_log = "ReadyS3cret"
load = ["sub", "-P", "LoadS3cret"]
count = "CountS3cret"
"""
JOURNAL = "journalctl's stand-in"


class StandInSystem(WithoutSystemd):
    """Its journal has a line of the owner's and one of the application's."""

    def run(self, *command, **options):
        if command[0] == "journalctl":
            owners = [] if "--unit=ctbench*" in command else ["nextcloud: alice logged in"]
            return "\n".join([*owners, f"ctbench-app: {JOURNAL}"])
        if command[0] == "dmesg":
            return "[UFW BLOCK] SRC=192.0.2.7\noom-kill:task_memcg=/ctbench.slice"
        if command[0] == "systemd-detect-virt":
            return "none"
        return super().run(*command, **options)


class Logging(HostEngine):
    def start(self, container):
        environment = dict(variable.split("=", 1) for variable in container.service.environment)
        self.ended = subprocess.run(container.service.command, env=environment, capture_output=True)

    def is_running(self, container):
        return False

    def log(self, container, lines=12):
        return self.ended.stdout.decode()

    def reset(self):
        pass


class Complaining(Logging):
    def start(self, container):
        self.commands.run(
            "sh", "-c", 'echo "bad: $*" >&2; exit 125', *container.service.environment
        )


class Hanging(Logging):
    def start(self, container):
        self.commands.run("sh", "-c", "exec sleep 60", *container.service.environment)


class Crashing(Logging):
    def start(self, container):
        int(container.service.environment[0])


class Unmarked(Logging):
    def start(self, container):
        pass

    def log(self, container, lines=12):
        raise StepFailed("dead-daemon", f"level=error msg={container.service.environment}")


class NotResetting(Complaining):
    def stop(self, containers):
        self.commands.ensure("ls", *containers[0].service.environment, done=lambda: False)

    def reset(self):
        self.commands.run("ls", "/EnvironmentS3cret")


@pytest.fixture(autouse=True)
def device(tmp_path, monkeypatch):
    for name in ("STATE", "RUNTIME", "TALLIES", "OWN_SYSTEM"):
        monkeypatch.setattr(paths, name, tmp_path / name.lower())
    monkeypatch.setattr(governor, "CPUFREQ", tmp_path / "no-cpufreq")
    monkeypatch.setenv("LC_ALL", "C")


def plan_of(folder, text):
    (folder / "plan.toml").write_text(text)
    return planning.load(str(folder / "plan.toml"))


def begun(folder, plan, commands):
    header = boot.header("measure", "baseline", 1, rows.identify(plan, "p"), plan, commands)
    return header, Archive(folder / "root/baseline", folder / "card/baseline").begin(header)


@pytest.mark.parametrize(
    ("engine", "said"),
    [
        (Logging, "dead-container: the container app-store has ended (permission denied)"),
        (Complaining, "command: the container app-store did not start: `sh` ended with status 125"),
        (Hanging, "hung: the container app-store did not start: `sh` gave no answer in 1 s"),
        (Crashing, "agent-error: ValueError in agent/services/applications.py, line "),
        (Unmarked, "dead-daemon: the engine's daemon has failed"),
        (NotResetting, "command: the container app-store did not start"),
    ],
)
def test_a_failed_run_tells_no_secret(engine, said, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("ctbench.agent.suites.storage.measure", lambda bench: {"values": {}})
    plan, commands = plan_of(tmp_path, PLAN), StandInSystem(1)
    header, log = begun(tmp_path, plan, commands)
    bench = Bench(plan, engine(commands), commands, Gauges(tmp_path), Sampler(), None)
    Runner(
        header,
        bench,
        log,
        Status(tmp_path / "card", "baseline", use_led=False),
        VariantTrial(Variant("baseline"), "", bench.engine),
    ).measure()

    console = "".join(capsys.readouterr())
    assert f"failed: {said}" in console
    assert f"see {PRIVATE_FILE}" in console
    planted.assert_none_in(console, "the console")
    for copy in ("card", "root"):
        planted.assert_none_in_files(tmp_path / copy)
    (private,) = (tmp_path / "root").rglob(PRIVATE_FILE)
    assert private.read_text().startswith("PRIVATE: do not share")
    assert "EnvironmentS3cret" in private.read_text()
    assert JOURNAL in private.read_text()
    assert stat.S_IMODE(private.stat().st_mode) == 0o600
    assert not list(tmp_path.rglob("journal.txt"))


@pytest.mark.parametrize(
    ("trouble", "far_ends", "text", "said"),
    [
        ("it ended with status 1. LoadS3cret", (), PLAN, "the load of store gets nothing done"),
        (
            "the database answered 401: no user TokenS3cret",
            ("--sink",),
            f'{PLAIN}[database]\ntoken = "TokenS3cret"',
            "the database answered 401",
        ),
    ],
)
def test_what_a_load_or_a_database_says_is_private(trouble, far_ends, text, said, tmp_path):
    plan, commands = plan_of(tmp_path, text), StandInSystem(1)
    paths.TALLIES.mkdir()
    Tally(paths.TALLIES, "load_store").complain(trouble)
    bench = Bench(plan, Logging(commands), commands, None, None, None)
    running = RunningApplication(bench, Application([], {}, [], ["load_store"], far_ends))
    with pytest.raises(StepFailed) as failed:
        running.prove({}, since=1)
    failure = FailureLogs(plan, begun(tmp_path, plan, commands)[1]).describe(failed.value, "step")
    assert failure["detail"] == f"{said}; see {PRIVATE_FILE} in the run's folder"
    assert trouble in next((tmp_path / "card").rglob(PRIVATE_FILE)).read_text()


def test_with_no_application_a_long_error_keeps_its_subject_and_its_cause(tmp_path):
    plan = plan_of(tmp_path, PLAIN)
    script = "import sys; sys.exit('failed to pull: ' + 'x' * 9000 + ': not a TLS handshake')"
    with pytest.raises(StepFailed) as failed:
        Commands(30).run(sys.executable, "-S", "-c", script)
    logs = FailureLogs(plan, begun(tmp_path, plan, StandInSystem(1))[1])
    detail = logs.describe(failed.value, "update")["detail"]
    assert "status 1: failed to pull: x" in detail
    assert detail.endswith("x: not a TLS handshake")
    assert len(detail) < 1300
    assert not list(tmp_path.rglob(PRIVATE_FILE))


def test_our_own_words_stay_whole_and_need_no_private_log(tmp_path):
    plan = plan_of(tmp_path, PLAN)
    logs = FailureLogs(plan, begun(tmp_path, plan, StandInSystem(1))[1])
    error = StepFailed.own("damaged-store", "the store is damaged")
    assert logs.describe(error, "check")["detail"] == "the store is damaged"
    assert not list(tmp_path.rglob(PRIVATE_FILE))


@pytest.mark.parametrize("error", [StepFailed("new", "AnyS3cret"), KeyError("AnyS3cret")])
def test_a_failure_outside_a_run_quotes_nothing(error):
    planted.assert_none_in(failures.describe(error)["detail"], "STATUS.txt")


@pytest.mark.parametrize("is_ours", [True, False])
def test_of_somebody_elses_system_only_our_own_lines_are_kept(is_ours, tmp_path):
    if is_ours:
        paths.OWN_SYSTEM.touch()
    plan, commands = plan_of(tmp_path, PLAIN), StandInSystem(1)
    FailureLogs(plan, begun(tmp_path, plan, commands)[1]).save_system_logs(commands)
    kept = "".join(file.read_text() for file in (tmp_path / "card").rglob("*.txt"))
    assert JOURNAL in kept
    assert "oom-kill" in kept
    assert ("alice" in kept, "UFW" in kept) == (is_ours, is_ours)


@pytest.mark.parametrize(
    "line",
    [
        '[application.a]\nenvironment = ["NoNameS3cret"]',
        '[application.a]\nenvironment = {PASSWORD = "TableS3cret"}',
        '[application.a]\ncommand = "app -P StringS3cret"',
        '[application.a]\nload = ["sub", "LoadS3cret", 3]',
        '[application.a]\nenv = ["PASSWORD=UnknownS3cret"]',
        '[application.a]\nvolumes = ["//u:ShareS3cret@nas/data"]',
        '[application.a]\nimage = "payload"\ncommand = ["a"]\nready_log = "(?P=PatternS3cret)"',
        '[application.a]\ncommand = ["UnclosedS3cret]',
        '[database]\nurl = "http://admin:UrlS3cret@192.0.2.1:8086"',
        '[database]\nurl = "http://192.0.2.1:8086/?p=QueryS3cret"',
        '[database]\ntoken = ["ListS3cret"]',
    ],
)
def test_a_refused_plan_is_not_quoted(line, tmp_path):
    (tmp_path / "ctbench.toml").write_text(f'suites = ["application"]\n{line}\n')
    with pytest.raises(InputError) as refused:
        boot.read_plan(tmp_path)
    assert refused.value.line > 1
    planted.assert_none_in((tmp_path / "PLAN-ERROR.txt").read_text(), "PLAN-ERROR.txt")
    planted.assert_none_in(refusal("plan", tmp_path / "ctbench.toml"), "ctbench plan")


def test_a_changed_private_value_shows_without_being_shown(tmp_path):
    one = plan_of(tmp_path, PLAN)
    planted.assert_none_in(ctbench("plan", one.path, "--keys").output, "ctbench plan --keys")
    other = plan_of(tmp_path, PLAN.replace("LoadS3cret", "OtherS3cret"))
    assert one.digest() == "f1e05cba"  # As in the release that recorded these values.
    assert one.digest() != other.digest()
    assert [k for k, v in one.public().items() if other.public()[k] != v] == [PRIVATE_DIGEST]
