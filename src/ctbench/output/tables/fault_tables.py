"""The tables of what goes wrong: power cuts, the service calls that follow, and other faults."""

from collections import Counter

from ctbench.analysis.budget import cuts, faults, service_calls, updates
from ctbench.analysis.budget.device import DeviceSpec
from ctbench.analysis.model.evidence import Evidence
from ctbench.formats.cuts import NEEDING_A_VISIT, OUTCOMES, Cut, is_harmful
from ctbench.formats.faults import Fault, ending, fault_title, is_survived
from ctbench.formats.suites import update
from ctbench.hostutil import display
from ctbench.hostutil.text import printable
from ctbench.output.tables.engine_tables import baseline_first, by_engines, mean_cell
from ctbench.output.tables.table import Cell, EngineTable, Row

_CUT_COLUMNS = ("Old release", "New release", "Retry works", "Wiped", "Damaged files")


def every(evidence: Evidence, device: DeviceSpec | None = None) -> list[EngineTable]:
    tables = (_of_faults(evidence), _of_cuts(evidence), _of_harm(evidence, device))
    return [table for table in tables if table.rows]


def _of_cuts(evidence: Evidence) -> EngineTable:
    rows: list[Row] = []
    methods = {}
    for engine in baseline_first(evidence):
        if not (own := cuts.count_cuts(evidence, engine).sampled).judged:
            continue
        counts = ((own.count(outcome), outcome in NEEDING_A_VISIT) for outcome in OUTCOMES)
        entries = (Cell(str(n), "broken" if n and is_bad else "") for n, is_bad in counts)
        share, (low, high) = own.percent(*NEEDING_A_VISIT)
        decimals = 0 if len(own.judged) < 100 else 1
        harmful = f"{share:.{decimals}f} % ({low:.{decimals}f} to {high:.{decimals}f})"
        rows.append([engine, Cell(str(len(own.judged))), *entries, Cell(harmful)])
        used = dict.fromkeys(
            printable(updates.method_words(engine, cut["means"])) for cut in own.judged
        )
        methods[engine] = " or ".join(used)
    header = ("Engine", "Cuts", *_CUT_COLUMNS, "Needs a service call (95 %)")
    notes = (
        "After a cut, the old or the new release runs, or a second try works. A service call is "
        "needed when the store must be wiped, or when it runs with damaged files.",
        f"The update methods were {by_engines(methods)}.",
        cuts.NOT_MODELLED,
    )
    title = "Power cuts in and just after an update"
    alarms = cuts.damage(evidence)
    return EngineTable(header, rows, range(1, 8), title=title, notes=notes, alarms=alarms)


def _of_harm(evidence: Evidence, device: DeviceSpec | None) -> EngineTable:
    header = ["Engine", "Harmful seconds of an update", "Harmful at boot", "Harmful while running"]
    notes = ["The range allows for the gaps between the cuts, and for one harmful stretch unseen."]
    fleet = device if device and device.power_cuts_per_year else None
    if fleet:
        header.append("Service calls")
        notes.append(
            f"Service calls are those of {service_calls.DEVICES:,} devices in a year, each with "
            f"{fleet.power_cuts_per_year:g} power cuts a year and {fleet.updates_per_month:g} "
            "updates a month. Boot and running count as safe unless a cut did harm there."
        )
    rows: list[Row] = []
    every = cuts.counts_by_engine(evidence)
    for engine in filter(every.__contains__, baseline_first(evidence)):
        own = every[engine]
        seconds = service_calls.harmful_seconds(own.judged)
        boot, running = own.of_phase("boot"), own.of_phase("running")
        if seconds or boot or running:
            calls = [_range(service_calls.estimate(own, fleet))] if fleet else []
            rows.append([engine, _range(seconds), _harmful(boot), _harmful(running), *calls])
        if found := cuts.store_finding(own.judged):
            notes.append(f"{engine}: {found}")
    if any(own.is_emulated for own in every.values()):
        wider = f", so the range of service calls is {service_calls.EMULATION_FACTOR} times as wide"
        notes.append(f"The seconds are an emulator's{f'{wider} each way' if fleet else ''}.")
    title = "When a power cut does harm"
    return EngineTable(header, rows, range(1, len(header)), title=title, notes=notes)


def _range(estimate: service_calls.Estimate | None) -> Cell:
    return Cell(str(estimate) if estimate else display.NOTHING)


def _harmful(judged: list[Cut]) -> Cell:
    if not judged:
        return Cell(display.NOTHING)
    count = sum(map(is_harmful, judged))
    return Cell(f"{count} of {len(judged)}", "broken" if count else "")


def _of_faults(evidence: Evidence) -> EngineTable:
    rows: list[Row] = []
    for engine in baseline_first(evidence):
        tries: dict[tuple[str, str], list[Fault]] = {}
        for fault in faults.of_engine(evidence, engine):
            tries.setdefault((fault["means"], fault_title(fault)), []).append(fault)
        for (method, title), own in tries.items():
            by = Cell(printable(updates.method_words(engine, method).partition(",")[0]))
            rows.append([engine, by, Cell(title), _endings(own), _cost(evidence, engine, own[0])])
    header = ("Engine", "By", "If", "Then", "Cost")
    notes = ["The old release kept working through a failed fetch, unless its row says otherwise."]
    heading, alarms = "Updates that go wrong", faults.alarms(evidence)
    return EngineTable(header, rows, title=heading, notes=notes, alarms=alarms)


def _endings(tries: list[Fault]) -> Cell:
    counts = Counter(map(ending, tries))
    words = (
        said if len(counts) == 1 else f"{said} ({n} of {len(tries)})" for said, n in counts.items()
    )
    is_bad = any(not is_survived(one) for one in tries if one["outcome"] != "missed")
    return Cell(", or ".join(words), "broken" if is_bad else "")


def _cost(evidence: Evidence, engine: str, fault: Fault) -> Cell:
    figure, words = {
        "disk-full": (update.LEFT, "MiB left behind"),
        "link-drop": (update.RESENT.get(fault.get("percent", 0)), "MiB sent again"),
        "bad-release": (update.ROLLBACK_GAP, "s without work"),
    }[fault["fault"]]
    name = figure.at(change=fault["change"], means=fault["means"]).name if figure else ""
    cell = mean_cell(evidence, engine, name)
    return cell if cell.text == display.NOTHING else cell._replace(text=f"{cell.text} {words}")
