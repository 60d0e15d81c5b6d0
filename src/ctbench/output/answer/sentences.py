"""A choice in words: one sentence, what backs it, and what became of each engine."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

from ctbench.analysis.ranking.choice import Choice
from ctbench.analysis.ranking.dominance import Loss, tries_at
from ctbench.analysis.ranking.fitting import would_tell
from ctbench.analysis.ranking.metric_ranking import MetricRanking
from ctbench.hostutil.text import counted, in_a_sentence, joined

TONES = ("best", "fits", "beaten", "undecided", "out")

_MOST_LEADS = 2
_DOMINATED = "beaten by another that is worse in nothing"


class Headline(NamedTuple):
    sentence: str
    notes: list[str]


class EngineStatus(NamedTuple):
    word: str
    tone: str  # One of TONES.
    reasons: list[str]


def headline(choice: Choice) -> Headline:
    if not choice.fit:
        sentence, notes = Headline(_nobody(choice), [])
    elif not choice.best:
        sentence, notes = _no_best(choice)
    elif len(choice.best) == 1:
        sentence, notes = _winner(choice)
    elif _order(choice):
        sentence, notes = _tie(choice)
    elif _are_level(choice):
        sentence, notes = _level(choice)
    else:
        sentence, notes = _trade_off(choice)
    return Headline(sentence, [*notes, *_rest(choice)])


def engine_statuses(choice: Choice) -> dict[str, EngineStatus]:
    leaders = {ranking: ranking.leaders(choice.fit) for ranking in choice.ranked}
    return {
        engine: _status(choice, engine, [_called(c) for c, own in leaders.items() if engine in own])
        for engine in choice.engines
    }


def _status(choice: Choice, engine: str, leads_in: list[str]) -> EngineStatus:
    own = choice.engines[engine]
    if own.status == "ruled out":
        return EngineStatus(own.status, "out", own.reasons)
    if own.status == "undecided":
        boots = [would_tell(own.more_boots)] if own.more_boots else []
        return EngineStatus(own.status, "undecided", [*own.reasons, *boots])
    if loss := choice.losses.get(engine):
        word = "fits" if choice.outcomes else "beaten"
        return EngineStatus(word, "beaten", [_lost(choice, engine, loss), *own.reasons])
    if not choice.best:
        return EngineStatus("fits" if choice.outcomes else "not beaten", "fits", own.reasons)
    if len(choice.best) == 1:
        return EngineStatus("best", "best", own.reasons)
    if _order(choice) or _are_level(choice):
        return EngineStatus("joint best", "best", own.reasons)
    if leads_in:
        where = leads_in[0] if len(leads_in) == 1 else counted(len(leads_in), "metric")
        return EngineStatus(f"leads in {where}", "best", own.reasons)
    return EngineStatus("fits" if choice.outcomes else "no lead", "fits", own.reasons)


def _lost(choice: Choice, engine: str, loss: Loss) -> str:
    if len(loss.rankings) > _MOST_LEADS:
        where = f"{len(loss.rankings)} of {counted(len(choice.basis), 'metric')}"
    else:
        where = joined([_called(ranking) for ranking in loss.rankings])
    said = f"behind {loss.to} in {where}"
    if choice.order or len(loss.rankings) == len(choice.basis):
        return said
    others = (ranking for ranking in choice.basis if ranking not in loss.rankings)
    if unsure := [_called(c) for c in others if c.pair_result(engine, loss.to).standing == "open"]:
        return f"{said}, and so far not ahead of it; they cannot be told apart in {joined(unsure)}"
    return f"{said}, and not ahead of it in any metric"


def _order(choice: Choice) -> list[MetricRanking]:
    """One metric alone needs no order of preference."""
    return choice.basis if choice.order or len(choice.basis) == 1 else []


def _are_level(choice: Choice) -> bool:
    """Whether the best are shown to be equivalent in everything that counts."""
    pairs = product(choice.basis, combinations(choice.best, 2))
    standings = {ranking.pair_result(*pair).standing for ranking, pair in pairs}
    return standings == {"level"}


def _nobody(choice: Choice) -> str:
    if choice.having("undecided"):
        return f"No engine can be {'shown to fit' if choice.outcomes else 'chosen'} yet."
    if choice.outcomes and choice.engines:
        return "No engine fits the budget."
    return "There is no engine to choose."


def _no_best(choice: Choice) -> Headline:
    fitting = [_told(choice.fit, "within the budget")] if choice.outcomes else []
    if choice.unmeasured:
        why = f"The budget's “prefer” cannot be followed: {choice.unmeasured.cause}."
        return Headline("No engine can be called the best.", [*fitting, why])
    why = _told(choice.rivals, f"undecided, and may yet be as good as {joined(choice.unbeaten)}")
    return Headline("No engine can be called the best yet.", [*fitting, why])


def _winner(choice: Choice) -> Headline:
    (best,) = choice.best
    if len(choice.engines) == 1 and not choice.outcomes:
        return Headline(f"{best} is the only engine in these results.", [])
    if len(choice.fit) == 1:
        only = "shown to fit" if choice.having("undecided") else "that fits the budget"
        only = only if choice.outcomes else "that can be chosen"
        return Headline(f"{best} is the only engine {only}.", [])
    among = f" of the {len(choice.fit)} engines that fit" if choice.outcomes else ""
    if not choice.order:
        return _unordered_winner(choice, best, among)
    losses = {engine: choice.losses[engine] for engine in choice.fit if engine != best}
    deepest = max(choice.order.index(loss.rankings[0]) for loss in losses.values())
    *tied, last = choice.order[: deepest + 1]
    why = f"It leads in {_called(last)}{', by both figures' if len(last.figures) > 1 else ''}"
    if tied:
        rivals = joined([e for e, loss in losses.items() if loss.rankings == (last,)])
        before = joined([_called(ranking) for ranking in tied])
        why = f"It ties with {rivals} in {before}, so {_called(last)} decides"
    return Headline(f"{best} is the best{among}.", [f"{why}."])


def _unordered_winner(choice: Choice, best: str, among: str) -> Headline:
    unranked = [_called(ranking) for ranking in choice.rankings if ranking not in choice.ranked]
    notes = [f"There is no verdict on {joined(unranked)}."] if unranked else []
    others = [engine for engine in choice.fit if engine != best]
    if all(ranking.beats(best, other) for ranking in choice.basis for other in others):
        return Headline(f"{best} is the best{among} in {_everything(choice)}.", notes)
    return Headline(f"{best} is the best{among}.", [_told(others, _DOMINATED), *notes])


def _tie(choice: Choice) -> Headline:
    who, pairs = joined(choice.best), list(combinations(choice.best, 2))
    among, notes, order = _among(choice), [], _order(choice)
    for place, ranking in enumerate(order):
        results = [ranking.pair_result(*pair, tries_at(place, order)) for pair in pairs]
        if unsettled := [result for result in results if result.standing == "open"]:
            boots = [result.more_boots or 0 for result in unsettled]
            if reason := next(filter(None, (result.no_verdict for result in unsettled)), None):
                why = reason.explained
                notes.append(f"There is no verdict between them in {_called(ranking)}: {why}.")
            else:
                more = would_tell(max(boots)) if all(boots) else "more boots may settle it"
                notes.append(f"The lead in {_called(ranking)} is not sure; {more}.")
            return Headline(f"{who} cannot be told apart yet as the best{among}.", notes)
        if any(result.standing == "split" for result in results):
            notes.append(f"The two figures of {_called(ranking)} do not agree on a lead.")
        else:
            notes.append(f"They are within the margin of each other in {_called(ranking)}.")
    return Headline(f"{who} tie as the best{among}.", notes)


def _level(choice: Choice) -> Headline:
    note = f"They are within the margin of each other in {_everything(choice)}."
    return Headline(f"{joined(choice.best)} tie as the best{_among(choice)}.", [note])


def _among(choice: Choice) -> str:
    is_among = choice.outcomes and choice.best != choice.fit
    return f" of the {len(choice.fit)} that fit" if is_among else ""


def _trade_off(choice: Choice) -> Headline:
    leads: dict[str, list[str]] = {}
    for ranking in choice.ranked:
        if leaders := [one for one in ranking.leaders(choice.fit) if one in choice.best]:
            verb = "leads" if len(leaders) == 1 else "lead"
            leads.setdefault(f"{joined(leaders)} {verb}", []).append(_called(ranking))
    said = [f"{who} in {joined(where)}" for who, where in leads.items()][:_MOST_LEADS]
    beaten = [engine for engine in choice.fit if engine in choice.losses]
    notes = [_told(beaten, _DOMINATED)] if beaten else []
    if not said:
        fit = " that fit" if choice.outcomes else ""
        none = "Neither of the two" if len(choice.fit) == 2 else f"None of the {len(choice.fit)}"
        return Headline(f"{none} engines{fit} has a clear lead.", notes)
    notes.append(
        "No engine wins in everything, so say what matters most with “prefer” in a budget."
    )
    return Headline(f"{'; '.join(said)}.", notes)


def _rest(choice: Choice) -> list[str]:
    undecided = [engine for engine in choice.having("undecided") if engine not in choice.rivals]
    groups = (
        ([e for e in undecided if e in choice.losses], "undecided, but behind an engine that fits"),
        ([e for e in undecided if e not in choice.losses], "not covered by the budget"),
    )
    return [_told(engines, said) for engines, said in groups if choice.fit and engines]


def _told(engines: Sequence[str], said: str) -> str:
    who = joined(engines) if len(engines) <= 2 else counted(len(engines), "engine")
    return f"{who} {'is' if len(engines) == 1 else 'are'} {said}."


def _everything(choice: Choice) -> str:
    ranked = choice.ranked
    if len(ranked) > 2:
        return f"all {counted(len(ranked), 'metric')}"
    named = joined([_called(ranking) for ranking in ranked])
    return f"both {named}" if len(ranked) == 2 else named


def _called(ranking: MetricRanking) -> str:
    """Its title inside a sentence. A name from a user's table stays as it is."""
    return ranking.title if ranking.title == ranking.metric.name else in_a_sentence(ranking.title)
