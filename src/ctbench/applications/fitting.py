"""A plan's applications, made for one card and checked against it before anything is written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from ctbench.applications import architecture, devices, preparation, room
from ctbench.applications.preparation import Check, Prepared
from ctbench.cards import files
from ctbench.formats.apps import applications
from ctbench.formats.plan import Plan

_IN_THE_CLEAR = (
    "The application's secrets, environment and files lie on the card in the clear. "
    "Use test credentials, or keep the card safe."
)


@contextmanager
def fitted(
    plan: Plan | None,
    cards: list[Path],
    say: Callable[[str], None],
    processor: str | None = None,
    in_guest: bool = False,
) -> Iterator[Prepared]:
    """`cards` are of one architecture, which is told from the first unless `processor` names it."""
    if not plan or not applications.is_named(plan):
        yield Prepared()
        return
    if not processor and applications.needs_preparing(plan):
        with files.readable(cards[0]) as boot:
            processor = architecture.of_card(boot, cards[0])

    def require_room(card: Path, prepared: Prepared) -> None:
        with files.readable(card) as boot:
            room.require(prepared, plan, boot, card)

    checks: list[Check] = [partial(require_room, card) for card in cards]
    if in_guest:
        checks.append(devices.guest_check(plan))
    with preparation.prepared(plan, processor or "", say, checks) as prepared:
        if not in_guest and any(service.environment for service in prepared.services):
            say(_IN_THE_CLEAR)
        yield prepared
