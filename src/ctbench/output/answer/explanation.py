"""The lines under the table: what it does not show, with each cause said once."""

from collections.abc import Collection, Iterable, Iterator

from ctbench.analysis.budget import cuts, updates
from ctbench.analysis.ranking import alternatives
from ctbench.analysis.ranking.choice import Choice
from ctbench.analysis.ranking.fitting import would_tell
from ctbench.hostutil.text import in_a_sentence, joined, listed, sentence


def explanation(choice: Choice, shown: Collection[str] = ()) -> list[str]:
    """`shown` are the metrics whose broken limits the table already marks."""
    return [
        *_reservations(choice),
        *_ruled_out(choice, shown),
        *_undecided(choice),
        *_cuts_of_other_methods(choice),
        *ways_to_fit(choice),
    ]


def ways_to_fit(choice: Choice) -> list[str]:
    lines = [
        f"{engine} is ruled out with its default settings, but fits as {joined(variants)}."
        for engine, variants in alternatives.fitting_variants(choice)
    ]
    found = ((one.engine, _alternative(one)) for one in alternatives.of_updates(choice))
    lines += [f"{joined(engines)} {words}." for words, engines in _by_text(found).items()]
    for engine, method in alternatives.untried_methods(choice):
        words = updates.method_words(engine, method)
        lines.append(f"{engine} may send less if updated by {words}, which was not measured.")
    return lines


def _alternative(one: alternatives.Alternative) -> str:
    ways, keys = [], []
    if "means" in one.keys:
        ways.append(f"if updated by {updates.method_words(one.engine, one.method)}")
        keys.append(f'means = "{one.keys["means"]}"')
    if "releases_kept" in one.keys:
        ways.append("if old releases were removed")
        keys.append(f"releases_kept = {one.keys['releases_kept']}")
    verb = "would fit" if one.is_sure else "may fit"
    return f"{verb} {joined(ways)}: write {joined(keys)} in [device]"


def _reservations(choice: Choice) -> Iterator[str]:
    found = ((e, reason) for e in choice.unbeaten for reason in choice.engines[e].reasons)
    for reason, engines in _by_text(found).items():
        yield sentence(f"There is a reservation about {joined(engines)}: {reason}")


def _ruled_out(choice: Choice, shown: Collection[str]) -> Iterator[str]:
    found = []
    for engine in choice.having("ruled out"):
        causes = [c for c in choice.engines[engine].causes if c.metric not in shown or c.says_more]
        whys = [f"{one.subject}: {one.why}" if one.subject else one.why for one in causes]
        if whys and all(one.subject for one in causes):
            found.append((engine, " ".join(map(sentence, whys))))
        elif whys:
            found.append((engine, listed(whys, 3)))
    for why, engines in _by_text(found).items():
        verb = "is" if len(engines) == 1 else "are"
        if why.startswith("it cannot "):
            yield f"{joined(engines)} {why.removeprefix('it ')}."
        else:
            yield f"{joined(engines)} {verb} ruled out. {sentence(why)}"


def _undecided(choice: Choice) -> Iterator[str]:
    undecided = choice.having("undecided")
    subjects: dict[str, dict[str, list[str]]] = {}  # By cause, and then by engine.
    for engine in undecided:
        for cause in choice.engines[engine].causes:
            own = subjects.setdefault(cause.why, {}).setdefault(engine, [])
            own += filter(None, [in_a_sentence(cause.subject)])
    for why, by_engine in subjects.items():
        groups = _by_text((e, joined([*dict.fromkeys(own)])) for e, own in by_engine.items())
        if engines := groups.pop("", None):
            verb = "is" if len(engines) == 1 else "are"
            yield f"{joined(engines)} {verb} undecided. {sentence(why)}"
        if groups:
            where = (f"on {what} for {_who(choice, who)}" for what, who in groups.items())
            yield sentence(f"There is no verdict {', or '.join(where)}: {why}")
    boots = [choice.engines[engine].more_boots or 0 for engine in undecided]
    if boots and all(boots):
        yield sentence(would_tell(max(boots)))


def _who(choice: Choice, engines: list[str]) -> str:
    return "any engine" if len(engines) == len(choice.engines) > 2 else joined(engines)


def _cuts_of_other_methods(choice: Choice) -> Iterator[str]:
    """The table leaves these cuts out, because they say nothing of the method in its row."""
    methods = {outcome.engine: outcome.method for outcome in choice.outcomes if outcome.method}
    engines = [
        engine
        for engine, own in cuts.counts_by_engine(choice.findings.evidence).items()
        if engine in methods and engine not in choice.having("ruled out")
        if own.of_updates and not own.of_method(methods[engine]).of_updates
    ]
    if engines:
        yield f"The power cuts of {joined(engines)} tested another update method than the table's."


def _by_text(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """Turns pairs of an engine and a text into each text with its engines."""
    engines: dict[str, list[str]] = {}
    for engine, text in dict.fromkeys(pairs):
        engines.setdefault(text, []).append(engine)
    return engines
