"""summary.txt: one boot's means, for whoever has only the card and a text editor."""

from ctbench.formats import faults
from ctbench.formats.cuts import OUTCOMES
from ctbench.formats.results import Failure, Header, Measurement, holds
from ctbench.formats.suites.calibration import misreading


class SummaryFile:
    """Keeps sums and no samples, so that the agent does not grow with the iterations."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self._sums: dict[tuple[str, str], tuple[float, int]] = {}
        self._notes: list[str] = []

    def add(self, measurement: Measurement) -> None:
        step = f"{measurement['suite']}, iteration {measurement['iteration']}"
        if "failure" in measurement:
            self.add_failure(step, measurement["failure"])
        if cut := measurement.get("cut"):
            self._notes.append(f"After cut {measurement['iteration']}, {OUTCOMES[cut['outcome']]}.")
        for fault in measurement.get("faults", ()):
            self._notes.append(
                f"If {faults.fault_title(fault)} ({fault['means']}), {faults.ending(fault)}."
            )
        misread = (dose for dose in measurement.get("doses", ()) if not holds(dose))
        self._notes += [f"MISCALIBRATED {misreading(dose)}" for dose in misread]
        if "throttled" in measurement:
            self._notes.append(f"THROTTLED {step}, left out: {', '.join(measurement['throttled'])}")
            return
        for name, one in measurement["values"].items():
            if "value" in one:
                total, count = self._sums.get((name, one["unit"]), (0, 0))
                self._sums[name, one["unit"]] = total + one["value"], count + 1

    def add_failure(self, step: str, failure: Failure) -> None:
        self._notes.append(f"FAILED {step}: {failure['kind']}: {failure['detail']}")

    def text(self) -> str:
        header, reality = self._header, self._header["reality"]
        names = max((len(name) for name, _ in self._sums), default=0)
        units = max((len(unit) for _, unit in self._sums), default=0)
        lines = [
            f"{header['engine']}, run {header['counter']} ({header['role']})",
            f"{reality['system']} on {reality['model']}",
            f"CPU: {reality['cpu']}; serial peer: {reality['serial_peer']}; "
            f"database: {reality['database']}",
            "",
            *self._notes,
            *(
                f"{name:<{names}}{total / count:>12.2f} {unit:<{units}} mean of {count}"
                for (name, unit), (total, count) in self._sums.items()
            ),
            "",
            "One boot proves little. For overheads and intervals: ctbench compare",
        ]
        return "\n".join(lines) + "\n"
