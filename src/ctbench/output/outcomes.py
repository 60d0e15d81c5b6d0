"""A check's outcomes for the terminal, and as JUnit XML."""

from collections import Counter
from itertools import groupby
from xml.etree import ElementTree

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from ctbench.analysis.budget.outcome import Outcome
from ctbench.hostutil.text import counted
from ctbench.output.answer.answer import Answer
from ctbench.output.terminal import print_sheets


def print_outcomes(said: Answer, context: list[str], console: Console) -> None:
    outcomes = said.choice.outcomes
    for line in context:
        console.print(Text(line))
    width = max(len(outcome.label) for outcome in outcomes)
    for engine, own in groupby(outcomes, key=lambda outcome: outcome.engine):
        console.print(Text(f"\n{engine}", "bold"))
        for outcome in own:
            style = "green" if outcome.status == "holds" else "yellow" if outcome.passes else "red"
            label = (f"  {outcome.label:{width}}  ", style)
            console.print(Text.assemble(label, _name(outcome)))
            detail = Text(_detail(outcome), "dim" if outcome.passes else "")
            console.print(Padding(detail, (0, 0, 0, width + 4), expand=False))
    print_sheets(said.sheets, console)
    console.print(Text(f"\n{said}"))
    console.print(Text(conclusion(outcomes), "bold"))


def conclusion(outcomes: list[Outcome]) -> str:
    tally = Counter(outcome.label for outcome in outcomes if outcome.status != "holds")
    held = f"{len(outcomes) - tally.total()} of {counted(len(outcomes), 'limit')} held"
    rest = "".join(f"; {count} {label}" for label, count in tally.items())
    return f"{'Passed' if all(outcome.passes for outcome in outcomes) else 'Failed'}: {held}{rest}."


def as_junit(outcomes: list[Outcome], context: list[str]) -> str:
    root = ElementTree.Element("testsuites", _counts(outcomes), name="ctbench")
    for engine, group in groupby(outcomes, key=lambda outcome: outcome.engine):
        own = list(group)
        suite = ElementTree.SubElement(root, "testsuite", _counts(own), name=engine)
        for outcome in own:
            case = ElementTree.SubElement(
                suite, "testcase", classname=f"ctbench.{engine}", name=_name(outcome)
            )
            message = f"{outcome.status}: {_detail(outcome)}"
            if not outcome.passes:
                failure = ElementTree.SubElement(case, "failure", type=outcome.status)
                failure.text = failure.attrib["message"] = message
            elif outcome.status != "holds":
                ElementTree.SubElement(case, "skipped", message=message)
            else:
                ElementTree.SubElement(case, "system-out").text = message
        ElementTree.SubElement(suite, "system-out").text = "\n".join(context)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _name(outcome: Outcome) -> str:
    return f"{outcome.metric}: {limit_words(outcome)}"


def limit_words(outcome: Outcome) -> str:
    return f"{outcome.limit} since {outcome.release}" if outcome.release else str(outcome.limit)


def _detail(outcome: Outcome) -> str:
    return outcome.words if outcome.value is None else f"{outcome.measured}: {outcome.words}"


def _counts(outcomes: list[Outcome]) -> dict[str, str]:
    failures = sum(not outcome.passes for outcome in outcomes)
    skipped = sum(outcome.status != "holds" for outcome in outcomes) - failures
    counts = {"tests": len(outcomes), "failures": failures, "errors": 0, "skipped": skipped}
    return {name: str(count) for name, count in counts.items()}
