"""Made-up tables in which no engine differs from another. Nothing here was measured."""

import random
from pathlib import Path

from ctbench.analysis.budget.budget_file import Budget
from ctbench.analysis.compare.findings import analyse
from ctbench.analysis.model.evidence import Evidence, Metric, Sample
from ctbench.analysis.ranking.choice import choose

METRICS = tuple(f"m{number}" for number in range(9))
# No order of preference, one metric, and all of them.
ORDERS = ((), METRICS[:1], METRICS)


def null_table(rng, engines, boots, spread, lead=0.0, drift=0.0):
    """`spread` is a boot's standard deviation in percent; e1 is truly lower by `lead` of them.

    The engines run one after the other, and all values rise by `drift` of them with each boot.
    """
    evidence = Evidence(["baseline", *(f"e{number + 1}" for number in range(engines))])
    for name in METRICS:
        evidence.metrics[name] = Metric(name, "MiB")
        for turn, engine in enumerate(evidence.engines):
            for boot in range(boots):
                shift = drift * (turn * boots + boot) - lead * (engine == "e1")
                value = rng.gauss(100 + shift * spread, spread)
                evidence.add(engine, name, Sample(str(boot), 1, value))
    return evidence


def single_winners(tables, engines, boots, spread, lead=0.0, drift=0.0):
    """For each of ORDERS, the share of the tables in which one engine alone is best."""
    rng = random.Random(f"{engines} {boots} {spread} {lead}")
    counts = [0] * len(ORDERS)
    for _ in range(tables):
        findings = analyse(null_table(rng, engines, boots, spread, lead, drift))
        for place, order in enumerate(ORDERS):
            counts[place] += len(choose(findings, [], Budget(Path(), None, [], order)).best) == 1
    return [count / tables for count in counts]
