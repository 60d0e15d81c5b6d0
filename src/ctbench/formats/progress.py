"""How far a plan has got. The agent prints this as a line of JSON, beside its sentences."""

from typing import NotRequired, TypedDict

from ctbench.formats.results import Role

PREFIX = "ctbench-progress "


class Progress(TypedDict):
    """Printed when a boot's work begins, and again with each failure or warning."""

    stage: str  # The same in words, such as "boot 2/5".
    phase: Role
    done: int  # Boots of this phase that lie behind, counted over all engines of the card.
    total: int
    failure: NotRequired[str]
    warning: NotRequired[str]
