"""A plan's applications, made for one card and checked against it before anything is written."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ctbench.applications import architecture, preparation, room
from ctbench.applications.preparation import Prepared
from ctbench.cards import files
from ctbench.formats.apps import applications
from ctbench.formats.plan import Plan


@contextmanager
def fitted(
    plan: Plan | None, cards: list[Path], say: Callable[[str], None], processor: str | None = None
) -> Iterator[Prepared]:
    """`cards` are of one architecture, which is told from the first unless `processor` names it."""
    if not plan or not applications.needs_preparing(plan):
        yield Prepared()
        return
    with ExitStack() as stack:
        prepared = None
        for card in cards:
            with files.readable(card) as boot:
                processor = processor or architecture.of_card(boot, card)
                prepared = prepared or stack.enter_context(
                    preparation.prepared(plan, processor, say)
                )
                room.require(prepared, plan, boot, card)
        yield prepared or Prepared()
