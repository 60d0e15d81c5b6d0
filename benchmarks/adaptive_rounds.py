"""Adaptive rounds beside fixed plans, on seeded made-up boots: wrong winners, and boots spent.

    python benchmarks/adaptive_rounds.py [TRIALS]

The decisions are the product's own. Exits with 1 if the adaptive rounds name a wrong winner in
more than 5 % of the trials of any case, or spend over half the boots of the fixed plan in all.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.simulated_rounds import CASES, adaptive, fixed, trials

from ctbench.analysis.ranking.sequential import MOST_BOOTS

METHODS = {"adaptive": adaptive, f"{MOST_BOOTS} boots": fixed(MOST_BOOTS), "5 boots": fixed(5)}

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    print(f"{'':30}", *(f"{name:>22}" for name in METHODS))
    print(f"{'':30}", *(f"{'wrong':>8}{'right':>7}{'boots':>7}" for _ in METHODS))
    worst = spent = planned = 0.0
    for name in CASES:
        scores = [trials(name, method, count) for method in METHODS.values()]
        cells = (f"{one.wrong:8.1%}{one.right:7.0%}{one.boots:7.1f}" for one in scores)
        print(f"{name:30}", *cells, flush=True)
        worst = max(worst, scores[0].wrong)
        spent, planned = spent + scores[0].boots, planned + scores[1].boots
    print(f"Adaptive rounds spend {spent / planned:.0%} of the boots of the fixed plan.")
    sys.exit(worst > 0.05 or spent > planned / 2)
