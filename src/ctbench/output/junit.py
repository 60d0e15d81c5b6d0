"""A check's outcomes as JUnit XML."""

from itertools import groupby
from xml.etree import ElementTree

from ctbench.analysis.budget.outcome import Outcome
from ctbench.output.answer.outcomes import detail_of, name_of


def as_junit(outcomes: list[Outcome], context: list[str]) -> str:
    root = ElementTree.Element("testsuites", _counts(outcomes), name="ctbench")
    for engine, group in groupby(outcomes, key=lambda outcome: outcome.engine):
        own = list(group)
        suite = ElementTree.SubElement(root, "testsuite", _counts(own), name=engine)
        for outcome in own:
            case = ElementTree.SubElement(
                suite, "testcase", classname=f"ctbench.{engine}", name=name_of(outcome)
            )
            message = f"{outcome.status}: {detail_of(outcome)}"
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


def _counts(outcomes: list[Outcome]) -> dict[str, str]:
    failures = sum(not outcome.passes for outcome in outcomes)
    skipped = sum(outcome.status != "holds" for outcome in outcomes) - failures
    counts = {"tests": len(outcomes), "failures": failures, "errors": 0, "skipped": skipped}
    return {name: str(count) for name, count in counts.items()}
