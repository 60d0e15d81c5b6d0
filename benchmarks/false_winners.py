"""How often `choose` names one winner where no engine differs, in seeded tables of 9 metrics.

    python benchmarks/false_winners.py [TABLES]

The margin is 2 %. Exits with 1 if the share is above 5 % in any row of 7 engines. The last rows
have a true winner, to show that one is still found.
"""

import sys
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.null_tables import single_winners

HEADER = ("engines", "boots", "SD (%)", "lead", "drift", "no order", "prefer 1", "prefer 9")


def row(tables, *case):
    shares = single_winners(tables, *case)
    print(*(f"{one:8}" for one in case), *(f"{share:8.1%}" for share in shares), flush=True)
    return max(shares)


if __name__ == "__main__":
    tables = int(sys.argv[1]) if sys.argv[1:] else 300
    print(*(f"{name:>8}" for name in HEADER))
    cases = [(*case, 0, 0) for case in product((2, 3, 5), (1, 10))]
    cases += [(boots, 2, 0, 1) for boots in (3, 5)]
    worst = max(row(tables, 7, *case) for case in cases)
    for spread in (1, 10):
        row(tables, 2, 3, spread, 0, 0)
    for boots in (3, 5):
        row(tables // 3, 7, boots, 2, 5, 0)
    sys.exit(worst > 0.05)
