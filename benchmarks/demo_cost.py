"""What each step of the demo costs, in core-seconds of this computer and in the guest's own time.

    python benchmarks/demo_cost.py [--boots N] [--plan FILE] [--budget FILE] ENGINE...

It boots one counted guest at a time, so a busy computer changes the figures little. The guest's
boot is given in instructions. Making the Debian system, which is done once, is not included.
"""

import argparse
import os
import re
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from ctbench.analysis.budget.budget_file import read_budget
from ctbench.analysis.model.runs import load_run
from ctbench.applications.preparation import prepared
from ctbench.formats import planning, settings
from ctbench.hostutil.progress import ProgressLog
from ctbench.targets import budget_plan, plan_edits
from ctbench.targets.demo import base, flow, guests, installed, overlay
from ctbench.targets.forecast import Forecast
from ctbench.targets.protocol import Timeouts


def core_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def step_of(line):
    """What the agent does after saying this. None if it goes on with the same."""
    stage, words = re.fullmatch(r"(?:\[(\w+).*?] )?(.*)", line).groups()
    if "rebooting" in words or words.startswith("finished"):
        return "power off and on"
    return None if words.startswith("saved") or not stage else f"{stage}: {words.partition(',')[0]}"


def profile(guest):
    spent, step, before = Counter(), "first start", 0.0
    with guest.run(Timeouts()) as console:
        while not console.outcome:
            time.sleep(0.1)
            with suppress(OSError):
                now = core_seconds(console.process.pid)
                spent[step] += now - before
                before = now
            for line in console.poll():
                step = step_of(line) or step
    assert console.outcome.status == "done", console.outcome
    return spent


def describe(folder):
    run = load_run(folder)
    for record in run.measurements:
        if window := record.get("window_s"):
            print(f"  {run.name}: the {record['suite']} window took {window[1] - window[0]:.0f} s")
        if boot := record["values"].get("boot.cpu", {}).get("value"):
            print(f"  {run.name}: {boot / 1000:.1f} G instructions up to the first message")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="+")
    parser.add_argument("--boots", type=int, default=1)
    parser.add_argument("--plan")
    parser.add_argument("--budget", type=Path)
    parser.add_argument("--output", type=Path, help="keep the results here")
    given = parser.parse_args()
    plan = planning.load(given.plan or str(flow.PLAN))
    if given.budget:
        budget = read_budget(given.budget)
        plan = budget_plan.for_budget(budget, plan, is_users=bool(given.plan)).plan
    plan = plan_edits.changed(plan, {settings.BOOTS: given.boots})
    options = flow.DemoOptions(given.engines, plan, Path())
    system = base.ensure(base.cached(options.packages), ProgressLog())
    with prepared(plan, options.architecture, print) as added:
        for engine in given.engines:
            with tempfile.TemporaryDirectory() as scratch:
                factory = guests.GuestFactory(system, system.machine(False), Path(scratch), True)
                files = overlay.agent() | installed.note_for(system, engine)
                factory.make_card(engine, plan.text, files, applications=added)
                guest = factory.guest(engine, Path(scratch, "console.log"))
                spent = profile(guest)
                guess = Forecast(plan, {engine: 1}, 1, counted=True).seconds_left(0)
                print(f"{engine}: {spent.total():.0f} core-seconds; the estimate was {guess:.0f}")
                for step, seconds in spent.items():
                    print(f"  {seconds:6.1f}  {step}")
                for folder in guest.collect(given.output or Path(scratch, "results")).runs:
                    describe(folder)


if __name__ == "__main__":
    main()
