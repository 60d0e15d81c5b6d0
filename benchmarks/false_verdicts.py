"""How often `compare` calls alike engines better or worse, and how often it is right to.

    python benchmarks/false_verdicts.py

The margin is zero, so it hides no false verdict. "Interval alone" counts the intervals that
exclude zero. Exits with 1 if a case that is promised exceeds the target.
"""

import argparse
import sys
from dataclasses import replace
from functools import partial

import numpy as np

from ctbench.analysis.model.evidence import Metric, Sample
from ctbench.analysis.stats.comparison import compare
from ctbench.analysis.stats.margins import Margin
from ctbench.analysis.stats.summary import as_peers, summarise

TARGET = 0.07
BOOTS = ((2, 2), (3, 3), (5, 5), (10, 10), (3, 10))
ENGINES = 8
NO_MARGIN = [Margin.parse("m=0")]


def normal(rng, n, m, shift=0, drift=0, between=0):
    """The boots of two engines, the second's after the first's and `between` other engines'."""
    times = np.arange(n), np.arange(m) + n + between * m
    first, second = (rng.normal(drift * each) for each in times)
    return first, second + shift


def in_turn(rng, n, m, shift=0, drift=0):
    """Rounds in a shuffled order, as on a shootout card."""
    times = rng.permuted(np.arange(2 * max(n, m)).reshape(-1, 2), axis=1).T
    return rng.normal(drift * times[0, :n]), rng.normal(drift * times[1, :m]) + shift


def exponential(rng, n):
    return rng.exponential(1, n) - 1


def lognormal(rng, n):
    return rng.lognormal(0, 1, n) - np.exp(0.5)


def skewed(rng, n, m, draw, other=1):
    """Equal means. The second engine's spread is `other` times the first's."""
    return draw(rng, n), draw(rng, m) * other


def rounded(rng, n, m, spread, level=None):
    level = rng.random() if level is None else level
    return (rng.normal(level, spread, count).round() for count in (n, m))


# Each with how its boots are told: "numbered", "card" (numbered, from one card) or "unnamed".
# Unnamed boots get no check for drift, which would flatter the other two.
PROMISED = {
    "normal": (normal, "unnamed"),
    "drift of 0.3 σ a boot": (partial(normal, drift=0.3), "numbered"),
    "drift of 1 σ a boot": (partial(normal, drift=1), "numbered"),
    "drift of −3 σ a boot": (partial(normal, drift=-3), "numbered"),
    "drift of 1 σ, shootout card": (partial(in_turn, drift=1), "card"),
    "both log-normal": (partial(skewed, draw=lognormal), "unnamed"),
    "exponential against steady": (partial(skewed, draw=exponential, other=0.1), "unnamed"),
    "exponential against a third": (
        partial(skewed, draw=exponential, other=1 / 3),
        "unnamed",
    ),
    "rounded to 3 σ, mean halfway": (partial(rounded, spread=1 / 3, level=0.5), "unnamed"),
    "rounded to 1 σ": (partial(rounded, spread=1), "unnamed"),
}
BEYOND = {
    "log-normal against steady": (partial(skewed, draw=lognormal, other=0.1), "unnamed"),
    "drift of 1 σ, an engine between": (partial(normal, drift=1, between=1), "numbered"),
}
POWER = {
    f"{shift} σ, {words}": (partial(draw, shift=shift, drift=drift), told)
    for words, draw, drift, told, shifts in (
        ("shootout card", in_turn, 0, "card", (3, 5, 10)),
        ("one after the other", normal, 0, "numbered", (3, 5, 10, 20)),
        ("against a drift of 1 σ", normal, -1, "numbered", (50,)),
    )
    for shift in shifts
}


def in_sequence(rng, n, drift=0, shifts=0, spreads=1, baseline=0):
    """Eight engines' boots, one engine after the other. The baseline's come first in the result."""
    times = np.arange(ENGINES * n).reshape(ENGINES, n)
    times = np.vstack([times[baseline], np.delete(times, baseline, axis=0)])
    return rng.normal(drift * times + np.reshape(shifts, (-1, 1)), np.reshape(spreads, (-1, 1)))


def last(shift, others):
    return (0, *others, shift)


ALIKE, SCATTERED = (0,) * 6, (40, 300, 25, 120, 60, 200)
BOOTS_OF_EIGHT = (2, 3, 5, 10)
# Each with the places of the engines that are counted. The first is the baseline's.
EVERY, LAST = range(1, ENGINES), [ENGINES - 1]
EIGHT_PROMISED = {
    **{
        f"drift of {drift:g} σ a boot": (partial(in_sequence, drift=drift), EVERY)
        for drift in (0, 0.1, 0.3, 0.5, 1, 3)
    },
    "drift of 0.5 σ, baseline fourth": (partial(in_sequence, drift=0.5, baseline=3), EVERY),
    "drift of 0.5 σ, baseline last": (partial(in_sequence, drift=0.5, baseline=7), EVERY),
    "drift of 0.5 σ, spreads of 1 to 3 σ": (
        partial(in_sequence, drift=0.5, spreads=(1, 3, 1, 2, 3, 1, 2, 1)),
        EVERY,
    ),
}
EIGHT_BEYOND = {
    f"drift of {drift:g} σ a boot": (
        partial(in_sequence, drift=drift, shifts=last(0, SCATTERED)),
        LAST,
    )
    for drift in (0.1, 0.3, 1)
}
EIGHT_POWER = {
    f"{shift} σ, {words}": (partial(in_sequence, drift=drift, shifts=last(shift, others)), LAST)
    for words, others, drift, shifts in (
        ("the others like the baseline", ALIKE, 0, (3, 5, 10)),
        ("the others far from both", SCATTERED, 0, (3, 5, 10)),
        ("the others within 1 σ of it", (9, 10, 11) * 2, 0, (10,)),
        ("the others evenly in between", np.arange(1, 7) * 10 / 7, 0, (10,)),
        ("with a drift of 0.3 σ", ALIKE, 0.3, (50,)),
    )
    for shift in shifts
}


def side(values, told, engine=""):
    samples = [
        Sample("" if told == "unnamed" else str(boot), 1, 100 + value)
        for boot, value in enumerate(values.tolist())
    ]
    return replace(summarise(engine, samples), card="1" if told == "card" else "")


def rates(case, boots, trials):
    """The shares of intervals that exclude zero, and of verdicts of better or worse."""
    draw, told = case
    rng, metric = np.random.default_rng(boots), Metric("m", "ms")
    intervals = verdicts = 0
    for _ in range(trials):
        found = compare(metric, *(side(each, told) for each in draw(rng, *boots)), NO_MARGIN)
        intervals += not found.interval.low <= 0 <= found.interval.high
        verdicts += found.verdict in ("better", "worse")
    return intervals / trials, verdicts / trials


def rates_among_eight(case, boots, trials):
    """The same two shares, for the place in the sequence that gets the most of each."""
    draw, places = case
    rng, metric = np.random.default_rng(boots), Metric("m", "ms")
    counts = np.zeros((len(places), 2))
    for _ in range(trials):
        sides = as_peers(side(each, "numbered", str(k)) for k, each in enumerate(draw(rng, boots)))
        for row, place in zip(counts, places, strict=True):
            found = compare(metric, sides[place], sides[0], NO_MARGIN)
            row += (
                not found.interval.low <= 0 <= found.interval.high,
                found.verdict in ("better", "worse"),
            )
    return counts.max(axis=0) / trials


def show(title, cases, columns, measure):
    """Prints a table, and returns its highest share of verdicts."""
    print(f"\n| {title} | " + " | ".join(columns) + " |")
    print("|---|" + "--:|" * len(columns))
    highest = 0
    for name, case in cases.items():
        row = [measure(case, boots) for boots in columns.values()]
        cells = (f"{100 * now:.1f} ({100 * alone:.1f})" for alone, now in row)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        highest = max(highest, *(now for _, now in row))
    return highest


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=4000)
    trials = parser.parse_args().trials
    print("Verdicts in %, by the boots of each engine; in brackets, by the interval alone.")
    two = {f"{n} and {m}": (n, m) for n, m in BOOTS}, partial(rates, trials=trials)
    eight = (
        {f"{n} boots": n for n in BOOTS_OF_EIGHT},
        partial(rates_among_eight, trials=trials // 2),
    )
    highest = show("No difference", PROMISED, *two)
    show("No difference, and beyond the checks", BEYOND, *two)
    show("A true difference of", POWER, *two)
    highest = max(highest, show("Eight engines, no difference", EIGHT_PROMISED, *eight))
    show("The last of eight has a true difference of", EIGHT_POWER, *eight)
    show("The last of eight is like the baseline, the others far off", EIGHT_BEYOND, *eight)
    sys.exit(0 if highest <= TARGET else "The target was missed.")


if __name__ == "__main__":
    main()
