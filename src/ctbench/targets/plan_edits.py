"""Sets keys of a plan, both in its values and in the text that goes onto a card."""

from collections.abc import Iterable, Mapping
from typing import Any

import tomlkit

from ctbench.formats import planning
from ctbench.formats.plan import VARIANTS, Plan, Setting
from ctbench.formats.variants import Variant, planned


def changed(plan: Plan, values: Mapping[Setting[Any], object]) -> Plan:
    """A copy. The user's comments stay."""
    differing = {setting: value for setting, value in values.items() if plan[setting] != value}
    if differing and not plan.states(planning.SUITES):
        # Some keys imply a suite, so to change them would change what is measured.
        differing.setdefault(planning.SUITES, plan[planning.SUITES])
    text = plan.text
    for setting, value in differing.items():
        document = tomlkit.parse(text)
        *tables, key = setting.key.split(".")
        table: Any = document
        for name in tables:
            table = table.setdefault(name, tomlkit.table())
        table[key] = value
        text = tomlkit.dumps(document)
    return plan.with_text(text, differing)


def with_variants(plan: Plan, variants: Iterable[Variant]) -> Plan:
    """A copy with these in place of its own."""
    document = tomlkit.parse(plan.text)
    document.pop(VARIANTS, None)
    return plan.with_tables(
        VARIANTS, "\n".join([tomlkit.dumps(document), *map(planned.table, variants)])
    )


def spelled_out(plan: Plan, setting: Setting[Any]) -> Plan:
    """A copy that states a key of no table, which an edit of other keys might otherwise change."""
    document = tomlkit.parse(plan.text)
    document[setting.key] = plan[setting]
    return plan.with_text(tomlkit.dumps(document), {})
