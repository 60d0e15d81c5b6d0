"""Made-up boots of engines whose true costs are known. Nothing here was measured."""

import random
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ctbench.analysis.budget.budget_file import Budget, Limit
from ctbench.analysis.model.evidence import Evidence, Metric, Sample
from ctbench.analysis.ranking import sequential
from ctbench.hostutil.units import Amount
from ctbench.output.answer.decision import decide

MEMORY, CPU = "memory", "cpu"
MOST_MEMORY = 150
BASELINE = (100, 100)


class Case(NamedTuple):
    engines: list[tuple[float, float]]  # The true memory and CPU cost of each. The margin is 2.
    spread: float = 1  # A boot's standard deviation.
    prefer: tuple[str, ...] = (MEMORY, CPU)
    drift: float = 0  # What each round adds to the CPU cost.


_FIELD = [(104, 104), (112, 110), (118, 106), (135, 125), (160, 130), (190, 140)]
CASES = {
    "far apart": Case(_FIELD),
    "far apart, noisy": Case(_FIELD, spread=3),
    "two are close": Case([(104, 104), (108, 101), *_FIELD[2:]]),
    "two are close, noisy": Case([(104, 104), (108, 101), *_FIELD[2:]], spread=3),
    "two are alike": Case([(104, 104), *_FIELD[:-1]]),
    "all are alike, noisy": Case([(110, 110)] * 6, spread=3),
    "the best is just over a limit": Case(
        [(150.01, 101), *((130, 110 + 8 * n) for n in range(5))], prefer=(CPU,)
    ),
    "a drifting clock": Case(_FIELD, prefer=(CPU,), drift=0.5),
    "no order of preference": Case([(104, 108), (112, 104), *_FIELD[2:]], prefer=()),
}


class Boots:
    """All the boots that could be made. Every method sees the same ones."""

    def __init__(self, case, rng):
        self.case = case
        self.truth = {"baseline": BASELINE} | {f"e{n}": one for n, one in enumerate(case.engines)}
        self._values = {
            engine: [
                (rng.gauss(memory, case.spread), rng.gauss(cpu + boot * case.drift, case.spread))
                for boot in range(sequential.MOST_BOOTS)
            ]
            for engine, (memory, cpu) in self.truth.items()
        }

    def choice(self, boots):
        evidence = Evidence(list(boots))
        for place, name in enumerate((MEMORY, CPU)):
            evidence.metrics[name] = Metric(name, "MiB")
            for engine, count in boots.items():
                for boot, values in enumerate(self._values[engine][:count]):
                    evidence.add(engine, name, Sample(str(boot), 1, values[place], card="rounds"))
        limits = [Limit(MEMORY, "max", Amount(MOST_MEMORY, "MiB"))]
        return decide(evidence, Budget(Path(), None, limits, self.case.prefer)).choice

    def true_best(self):
        """Those that fit, and that no other beats. True differences are 0 or beyond the margin."""
        fit = {e: own for e, own in self.truth.items() if e != "baseline" and own[0] <= MOST_MEMORY}
        if not self.case.prefer:
            return {
                engine
                for engine, own in fit.items()
                if not any(o != own and o[0] <= own[0] and o[1] <= own[1] for o in fit.values())
            }
        places = [(MEMORY, CPU).index(name) for name in self.case.prefer]
        keys = {engine: [own[place] for place in places] for engine, own in fit.items()}
        return {engine for engine, key in keys.items() if key == min(keys.values())}


def adaptive(made_up):
    boots = dict.fromkeys(made_up.truth, 1)
    while wanted := sequential.next_boots(
        sequential.look(partial(made_up.choice, boots)), boots, sequential.MOST_BOOTS
    ):
        boots |= wanted
    return boots


def fixed(count):
    return lambda made_up: dict.fromkeys(made_up.truth, count)


class Score(NamedTuple):
    wrong: float  # The share with one winner, which is not the one true best; or with no true best.
    right: float  # The share that names exactly the true best.
    boots: float


def trials(name, method, count):
    wrong = right = spent = 0
    rng = random.Random(name)
    for _ in range(count):
        made_up = Boots(CASES[name], rng)
        boots = method(made_up)
        named, best = set(made_up.choice(boots).best), made_up.true_best()
        wrong += (len(named) == 1 and named != best) or bool(named and not named & best)
        right += named == best
        spent += sum(boots.values())
    return Score(wrong / count, right / count, spent / count)
