"""Turns runs' records into samples."""

import math
from dataclasses import replace

from ctbench.analysis.load import daily_writes
from ctbench.analysis.model.evidence import Evidence, Metric, Sample
from ctbench.analysis.model.runs import Run, failure_words
from ctbench.analysis.notices import calibration, plausibility, rounds, ssh_runs
from ctbench.formats.errors import InputError
from ctbench.formats.results import SURVIVING, Measurement, Value
from ctbench.formats.suites import headroom
from ctbench.hostutil import units
from ctbench.hostutil.text import printable


def add_runs(evidence: Evidence, runs: list[Run]) -> None:
    evidence.runs += [run for run in runs if not run.is_cut]
    evidence.cut_runs += [run for run in runs if run.is_cut]
    evidence.engines += list(dict.fromkeys(run.engine for run in runs))
    measuring = evidence.measuring_runs()
    daily_writes.complete(measuring)
    cpus, doubts = _cpus(measuring), calibration.doubts(runs)
    # For the failures of a run that has lost its first record.
    likely = next((cpu for cpu in SURVIVING if cpu in cpus), "")

    # A failed iteration has no values, so it counts against all that its suite gives elsewhere.
    suites: dict[str, dict[str, None]] = {}
    for run in measuring:
        for record in run.measurements:
            suites.setdefault(record["suite"], {}).update(dict.fromkeys(record["values"]))

    cards = rounds.card_names(measuring)
    for run, boot in zip(measuring, _boot_names(measuring), strict=True):
        engine = run.engine
        cpu = run.reality.get("cpu", likely)
        card = cards[run.place.seed] if run.place else ""
        governor = run.settings.get("governor", "none")
        governor = "" if governor == "none" else governor
        for record in run.measurements:
            blank = Sample(boot, record["iteration"], None, card=card, governor=governor)
            blank = blank.on(cpu)._replace(mhz=_mean_mhz(record))
            if record.get("failure"):
                failed = blank._replace(status="failed", note=failure_words(record))
                for name in suites[record["suite"]]:
                    evidence.add(engine, printable(name), failed)
                continue
            throttled = printable(", ".join(record.get("throttled") or ()))
            for name, value in record["values"].items():
                name = printable(name)
                scale = _register(evidence, run, name, value)
                sample = _sample(blank, value, scale, throttled)
                if sample.status == "ok":
                    doubt = ssh_runs.doubt(run) or doubts.get((engine, value["kind"]))
                    sample = sample._replace(
                        doubt=doubt or ssh_runs.other_load(record, value["kind"])
                    )
                elif sample.status == "missing" and name in run.derived:
                    sample = sample._replace(of_earlier_agent=True)
                if cause := plausibility.objection(evidence.metrics[name], sample.value or 0):
                    raise InputError(cause, "Move this run aside.", run.folder)
                evidence.add(engine, name, sample)
    _share_headroom_step(evidence.metrics)


def _mean_mhz(record: Measurement) -> int | None:
    speeds = [
        float(mhz) for mhz in record.get("series", {}).get("mhz", ()) if mhz and 0 < mhz < math.inf
    ]
    return round(math.fsum(speeds) / len(speeds)) if speeds else None


def _cpus(runs: list[Run]) -> dict[str, Run]:
    cpus = {run.reality["cpu"]: run for run in runs if "cpu" in run.reality}
    if "counted" in cpus and len(cpus) > 1:
        other = next(run for cpu, run in cpus.items() if cpu != "counted")
        cause = f"a run on a counted clock cannot be compared with others, such as {other.label}"
        raise InputError(
            cause, "Give only runs that used the same kind of clock.", cpus["counted"].folder
        )
    return cpus


def _share_headroom_step(metrics: dict[str, Metric]) -> None:
    """What is needed is what could not be taken, so it is known no more finely."""
    taken, needed = metrics.get(headroom.TAKEN.name), metrics.get(headroom.NEEDED.name)
    if taken and needed and not needed.resolution and taken.unit == needed.unit:
        metrics[needed.name] = replace(needed, resolution=taken.resolution)


def _boot_names(runs: list[Run]) -> list[str]:
    """Folders' names, made to differ where someone has renamed two runs alike."""
    names: dict[tuple[str, str], None] = {}
    for run in runs:
        name = run.name
        while (run.engine, name) in names:
            name += "+"
        names[run.engine, name] = None
    return [name for _, name in names]


def _register(evidence: Evidence, run: Run, name: str, value: Value) -> float:
    """Notes the metric, and gives the factor that brings this value to its unit."""
    if name not in evidence.metrics:
        unit = printable(value["unit"])
        evidence.metrics[name] = Metric(name, unit, value["better"], value["kind"])
    metric = evidence.metrics[name]
    scale = units.factor(printable(value["unit"]), metric.unit)
    if scale is None:
        cause = f"{name} is in {printable(value['unit'])} here and in {metric.unit} elsewhere"
        raise InputError(cause, "Compare runs of one version of the agent.", run.folder)
    if value["better"] != metric.better:
        cause = f"{value['better']} is better for {name} here, but {metric.better} elsewhere"
        raise InputError(cause, "Compare runs of one version of the agent.", run.folder)
    step = value.get("resolution", 0) * scale
    if (metric.resolution or 0) < step < math.inf:
        evidence.metrics[name] = replace(metric, resolution=step)
    return scale


def _sample(blank: Sample, value: Value, scale: float, throttled: str) -> Sample:
    number = value.get("value", math.nan) * scale
    if not math.isfinite(number):
        note, other = value.get("missing", "no value"), value.get("compare_with") or ""
        return blank._replace(status="missing", note=printable(note), compare_with=printable(other))
    return blank._replace(value=number, status="throttled" if throttled else "ok", note=throttled)
