"""One boot's work: setting up, or measuring. Whatever fails is recorded, and the rest goes on."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from ctbench.agent import deadlines, suites
from ctbench.agent.bench import Bench
from ctbench.agent.failures import StepFailed
from ctbench.agent.instruments import governor, markers, power_sensor, processes
from ctbench.agent.instruments.flash import Flash
from ctbench.agent.lifecycle import required_settings, schedule, selftest
from ctbench.agent.lifecycle.archive import RunLog
from ctbench.agent.lifecycle.failure_logs import FailureLogs
from ctbench.agent.lifecycle.status import Status
from ctbench.agent.lifecycle.summary import SummaryFile
from ctbench.agent.services import applications, builtin_app, tool_exec
from ctbench.agent.services.payload import Payload
from ctbench.agent.suites import Suite
from ctbench.agent.variants.trial import VariantTrial
from ctbench.agent.windows import spans
from ctbench.formats import cuts, results, settings
from ctbench.formats.apps.applications import is_named
from ctbench.formats.measuring import counting, setup
from ctbench.formats.measuring.markers import duration
from ctbench.formats.results import (
    End,
    Failure,
    KnownLoad,
    Leftover,
    Measurement,
    Problem,
    Reading,
    Settings,
)
from ctbench.formats.suites import calibration, update
from ctbench.formats.variants import planned

# A step may run this many commands to their deadlines, on top of its planned time.
_DEADLINES_A_STEP = 12
# udev's workers and a container's mounts go by themselves, a moment later.
_LINGER_SECONDS = 6
_SHORT_WINDOW_SECONDS = 1


class Runner:
    def __init__(
        self, header: results.Header, bench: Bench, log: RunLog, status: Status, trial: VariantTrial
    ) -> None:
        self._header, self._bench, self._log, self._status = header, bench, log, status
        self._plan, self._engine = bench.plan, bench.engine
        self._trial = trial
        self._summary = SummaryFile(header)
        self._prepared = False
        self._failure_logs = FailureLogs(bench.plan, log, planned.may_hold_secret(trial.variant))
        self._bench = bench._replace(describe=self._failure_logs.describe)
        self.failures: list[Failure] = []

    def apply_variant(self) -> bool:
        """If it fails, the run has ended."""
        self._attempt("variant", self._trial.system.apply)
        if self.failures:
            self._end()
        return not self.failures

    def set_up(self, payload: Payload, after_interruption: bool) -> None:
        if payload.is_stored:
            self._status.say("checking the store")
            self._attempt(
                "check", partial(self._check_store, payload), self._bench.commands.seconds
            )
        elif after_interruption:
            self._attempt("emptying", payload.empty_store)
        self._status.say(
            "testing the kernel" + ("" if payload.is_stored else ", taking in the payload")
        )
        doses: list[KnownLoad] = []
        seconds = 10 * self._bench.commands.seconds
        self._step("setup", 1, partial(self._set_up, payload, doses), seconds)
        if not self.failures:
            self._status.say("calibrating")
            self._step(calibration.NAME, 1, partial(self._calibrate, payload, doses), 0)
        self._end()

    def measure(self) -> None:
        iterations = self._plan[settings.ITERATIONS]
        for suite in suites.selected(self._plan, "start"):
            self._suite(suite, 1, suite.name)
        if not self._prove_settings():
            self._end()
            return
        self._mark("before")
        for iteration in range(1, iterations + 1):
            for suite in suites.selected(self._plan, "iteration"):
                self._cool_down()
                self._suite(suite, iteration, f"{suite.name}, iteration {iteration}/{iterations}")
        self._mark("after")
        for suite in suites.selected(self._plan, "end"):
            self._suite(suite, 1, suite.name)
        self._end()

    def cut(self, payload: Payload, judged: list[cuts.Cut]) -> None:
        """Judges the last power cut. If another is wanted, it ends in that and does not return."""
        from ctbench.agent.updates.power_cut import PowerCutTrial

        def judge() -> Reading:
            reading = trial.judge()
            judged.append(reading["cut"])
            self._status.running(schedule.cut_progress(done, wanted))
            self._status.say(f"after cut {done}, {cuts.OUTCOMES[reading['cut']['outcome']]}")
            return reading

        def arm() -> None:
            self._status.say(f"cut {done + 1}: {cuts.when(trial.arm(judged))}")

        trial = PowerCutTrial(self._bench, payload, self._prepare_anew)
        done, wanted = len(judged), cuts.wanted(self._plan, judged)
        seconds = update.seconds(self._plan)
        if trial.is_due:
            done += 1
            self._step(cuts.NAME, done, judge, seconds)
        elif not trial.is_rehearsed:
            self._status.say("rehearsing the update")
            self._step(cuts.REHEARSAL, 1, trial.rehearse, 2 * seconds)
        if self._trial.variant.name and not self.failures:
            self._prove_settings()
        is_last = done >= wanted
        if not self.failures:
            self._attempt(cuts.NAME, trial.finish if is_last else arm, seconds)
        self._end()
        if not self.failures and not is_last:
            self._attempt(cuts.NAME, trial.fire, seconds)

    def _check_store(self, payload: Payload) -> None:
        """Damage that can be mended is recorded against the engine, but fails nothing."""
        try:
            self._prepare()
            payload.verify(self._bench)
        except StepFailed as error:
            detail = self._failure_logs.describe(error, "check")["detail"]
            failure = Failure(kind="damaged-store", detail=f"{detail}; it is refilled")
            self._status.say("{kind}: {detail}".format_map(failure))
            self._log.append(Problem(type="problem", failure=failure))
            self._summary.add_failure("check", failure)
            self._prepared = False
            payload.empty_store()

    def _set_up(self, payload: Payload, doses: list[KnownLoad]) -> Reading:
        from ctbench.agent.calibration import store_growth  # For the first boot alone.

        selftest.check_kernel(self._engine, self._trial.variant.runtime)
        selftest.check_cgroups(self._engine)
        selftest.check_devices(self._plan)
        self._record_settings()
        if not self._trial.variant.configures_engine:
            required_settings.check(self._engine.describe())
        reading = Reading(values={})
        if not payload.is_stored:
            with store_growth(self._bench, doses):
                flash, start = Flash(self._engine), time.monotonic()
                payload.take_in(loads=False)
                reading["values"] |= setup.INTAKE.of(time.monotonic() - start)
                flash.lap()
                reading["values"] |= flash.written(setup.WRITTEN)
            payload.unpack_loads()
        self._status.say("testing each workload")
        own_kernel = self._engine.has_own_kernel
        with tool_exec.opened(self._bench) if own_kernel else builtin_app.running(self._bench):
            pass
        if self._trial.variant.configures_engine:
            self._record_settings(with_container=True)
        if is_named(self._plan) and not applications.refusal(self._bench):
            self._status.say("testing each application")
            with applications.running(self._bench, warm_up=False):
                pass
        return reading

    def _calibrate(self, payload: Payload, doses: list[KnownLoad]) -> Reading:
        """A dose that is misread costs its kind the verdict, and fails no self-test."""
        from ctbench.agent.suites.calibration import given

        doses += given(self._bench, _SHORT_WINDOW_SECONDS)
        for dose in (dose for dose in doses if not results.holds(dose)):
            self._status.warn(f"miscalibrated: {calibration.misreading(dose)}")
        payload.commit()
        return Reading(values={}, doses=doses)

    def _prepare(self) -> None:
        if self._prepared:
            return
        governor.apply(self._plan)
        if self._plan[settings.SENSOR] and not self._bench.sensor:
            self._bench = self._bench._replace(sensor=self._find_sensor())
        try:
            self._engine.prepare()
        except StepFailed as error:
            is_new = self._header["role"] == "setup" and error.kind == "command"
            raise (is_new and self._trial.refusal()) or error from None
        if builtin_app.network(self._bench) == "bridge":
            self._engine.prepare_bridge()
        self._prepared = True

    def _prepare_anew(self) -> None:
        self._prepared = False
        self._prepare()

    def _find_sensor(self) -> power_sensor.Sensor:
        with suppress(OSError):
            if self._plan[settings.CHIP]:
                power_sensor.declare(Path("/sys"), self._plan[settings.CHIP])
        sensor = power_sensor.find(Path("/sys"), self._plan[settings.SHUNT])
        if not sensor:
            remedy = "check its wiring, dtparam=i2c_arm=on in config.txt, and chip in the plan"
            raise StepFailed.own("missing-sensor", f"there is no INA2xx power sensor; {remedy}")
        return sensor

    def _prove_settings(self) -> bool:
        """False where a variant's do not hold, so that its row would show the defaults."""
        before = len(self.failures)
        self._attempt("settings", self._record_settings)
        return len(self.failures) == before or not self._trial.variant.name

    def _record_settings(self, with_container: bool = False) -> None:
        self._prepare()
        described = self._engine.describe() | {
            "network": builtin_app.network(self._bench),
            "governor": governor.current(),
            "cores": str(self._bench.sampler.cores),
        }
        record = Settings(type="settings", settings=described)
        if self._trial.variant.name:
            record["proofs"] = self._trial.prove(self._bench if with_container else None)
        self._log.append(record)

    def _suite(self, suite: Suite, iteration: int, title: str) -> None:
        def measure() -> Reading:
            self._prepare()
            before = processes.inventory(self._engine)
            reading = suite.measure(self._bench._replace(iteration=iteration))
            self._engine.check()
            if left := self._leftovers(before):
                reading["leftovers"] = left
            return reading

        self._status.say(title)
        # A suite may extend two windows: the one under load, and the one with the work paused.
        seconds = 2 * (suite.seconds(self._plan) + spans.LONGEST_EXTENDED_SECONDS)
        self._step(suite.name, iteration, measure, seconds)

    def _step(self, name: str, iteration: int, work: Callable[[], Reading], seconds: float) -> None:
        record = Measurement(type="measurement", suite=name, iteration=iteration, values={})

        def measure() -> None:
            nonlocal record
            record = {**record, **work()}

        if failure := self._failure_of(name, measure, seconds):
            record["failure"] = failure
        if self._bench.cpu == "counted":
            record["values"] = {n: counting.in_instructions(v) for n, v in record["values"].items()}
        self._log.append(record)
        self._summary.add(record)
        run = f"{self._header['engine']}/{self._log.name}"
        self._status.say(f"saved record {self._log.saved} of {run}")

    def _attempt(self, name: str, work: Callable[[], None], seconds: float = 0) -> None:
        if failure := self._failure_of(name, work, seconds):
            self._log.append(Problem(type="problem", failure=failure))
            self._summary.add_failure(name, failure)

    def _failure_of(self, name: str, work: Callable[[], None], seconds: float) -> Failure | None:
        try:
            with deadlines.within(seconds + _DEADLINES_A_STEP * self._bench.commands.seconds, name):
                work()
            return None
        except Exception as error:
            failure = self._failure_logs.describe(error, name)
        self.failures.append(failure)
        self._status.failed(f"{failure['kind']}: {failure['detail']}")
        self._recover()
        return failure

    def _recover(self) -> None:
        commands, self._prepared = self._bench.commands, False
        try:
            with deadlines.within(5 * commands.seconds, "recovery"):
                if len(self.failures) == 1:  # Later failures often only follow from the first.
                    self._failure_logs.save_system_logs(commands)
                self._engine.reset()
        except StepFailed as error:
            further = self._failure_logs.describe(error, "recovery")
            self._status.say(f"the engine could not be reset: {further['detail']}")

    def _leftovers(self, before: dict[str, Leftover]) -> list[Leftover]:
        def added() -> list[Leftover]:
            return processes.added(before, processes.inventory(self._engine))

        gone = deadlines.wait_for(lambda: not added(), _LINGER_SECONDS, interval=1)
        return [] if gone else added()

    def _cool_down(self) -> None:
        celsius, seconds = self._plan[settings.COOL_CELSIUS], self._plan[settings.COOL_SECONDS]
        self._attempt("cooling", partial(self._bench.board.cool_down, celsius, seconds), seconds)

    def _mark(self, position: str) -> None:
        def play() -> None:
            self._log.append(markers.play(f"{self._header['boot_id']}/{position}", chip))

        chip = self._plan[settings.CHIP_SECONDS]
        if self._plan[settings.MARKERS]:
            self._status.say("marking the power log")
            self._attempt("marker", play, duration(chip))

    def _end(self) -> None:
        for problem in self._log.problems:
            self.failures.append(problem)
            self._summary.add_failure("saving", problem)
        self._log.attach(results.SUMMARY_FILE, self._summary.text())
        end = End(type="end", status="done", end_s=round(time.monotonic(), 3))
        if self.failures:
            end["status"] = "failed"
        self._log.append(end)
