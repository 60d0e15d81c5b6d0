"""Says what was measured on, and what was emulated or simulated."""

from ctbench.analysis.model.evidence import Evidence
from ctbench.analysis.model.notice import Notice
from ctbench.analysis.model.runs import Run
from ctbench.analysis.notices import calibration, facts, ssh_runs
from ctbench.formats import boards
from ctbench.formats.suites import application, network
from ctbench.hostutil.text import listed, printable

_OF_CPUS = {
    "emulated": Notice("The CPU was emulated, so only memory and storage get a verdict"),
    "counted": Notice(
        "The CPU was emulated, so its cost is a count of instructions, and times get no verdict"
    ),
    "virtual": Notice(
        "This was a virtual machine, so its times and rates are the host's and not a board's"
    ),
}


def describe(evidence: Evidence) -> str:
    """Such as `ctbench 0.2.0 on Raspberry Pi 4 Model B`. The version is the measuring agent's."""
    places = dict.fromkeys(_place(run) for run in evidence.runs if not run.root_failed)
    tables = [f"samples from {listed(evidence.tables, 3)}"] if evidence.tables else []
    return "; ".join([*filter(None, places), *tables])


def _place(run: Run) -> str:
    if not run.first or not (reality := run.reality):
        return ""
    is_virtual = reality.get("cpu") != "real"
    board = boards.known_name(reality.get("model", "unknown"), is_virtual)
    if is_virtual and "architecture" in reality:
        board += f" ({reality['architecture']})"
    # ctbench's own distro has the tool's version, though earlier images called themselves 1.0.
    system = reality.get("system", "ctbench")
    with_system = "" if system.startswith("ctbench") else f" with {system}"
    return f"ctbench {printable(run.first['agent'])} on {board}{with_system}"


def caveats(evidence: Evidence) -> list[Notice]:
    stated = {pair for reality in _realities(evidence) for pair in reality.items()}
    found = ssh_runs.caveats(evidence.runs)
    stated |= {("cpu", samples[0].cpu) for samples in evidence.samples.values()}
    found += [caveat for cpu, caveat in _OF_CPUS.items() if ("cpu", cpu) in stated]
    simulated = sorted(key.replace("_", " ") for key, value in stated if value == "simulated")
    if simulated and not _is_stack_alone(evidence):
        verb = "was" if len(simulated) == 1 else "were"
        found.append(Notice(f"The {' and the '.join(simulated)} {verb} simulated"))
    if application.LOAD in facts.by_suite(evidence.runs).get("application", {}):
        found.append(Notice("The application had no load, so it was measured at rest"))
    return found + _network_peers(evidence) + calibration.caveats(evidence.runs)


def _is_stack_alone(evidence: Evidence) -> bool:
    """Only the built-in workloads have a database and a serial peer."""
    plans = [run.plan for run in evidence.runs if run.first]
    has_suite = any("workload" in plan.get("suites", "workload") for plan in plans)
    return any(plan.get("compose") for plan in plans) and not has_suite


def _realities(evidence: Evidence) -> list[dict[str, str]]:
    return [run.reality for run in evidence.runs if not run.root_failed]


def _network_peers(evidence: Evidence) -> list[Notice]:
    peers = facts.by_suite(evidence.runs).get("network", {}).get(network.PEER_USED, [])
    addresses = [peer for peer in peers if peer.partition(":")[0] != "none"]
    found = [Notice(f"The network peer was {listed(addresses, 3)}")] if addresses else []
    if len(addresses) < len(peers):
        when = " in some boots" if addresses else ""
        what = (
            f"There was no network peer{when}, so traffic ran between the host and its containers"
        )
        found.append(Notice(what))
    return found
