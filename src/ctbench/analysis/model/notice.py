"""What a reader must be told beside the figures. It becomes a sentence only on output."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Notice:
    """Reads "release: engines: what (cause). Remedy." Empty parts are left out."""

    what: str  # A clause, with no full stop.
    engines: tuple[str, ...] = ()
    cause: str = ""  # Such as a device's own words for a failure.
    remedy: str = ""  # Whole sentences.
    release: str = ""  # The earlier results that it is about.

    @classmethod
    def of(cls, engine: str, what: str, cause: str = "", remedy: str = "") -> "Notice":
        return cls(what, (engine,), cause, remedy)

    @property
    def subject(self) -> str:
        """All that stands before the cause."""
        release = f"Earlier results ({self.release})" if self.release else ""
        return ": ".join(filter(None, (release, ", ".join(self.engines), self.what)))

    def __str__(self) -> str:
        said = f"{self.subject} ({self.cause})" if self.cause else self.subject
        return f"{said.removesuffix('.')}. {self.remedy}".rstrip()


def sentences(notices: Iterable[Notice]) -> list[str]:
    """What holds for several engines is said once."""
    return [str(notice) for notice in _merged(notices)]


def by_cause(notices: Iterable[Notice]) -> dict[str, list[str]]:
    """Notices that share a cause stand under it. Any other stands alone, as its sentence."""
    merged = _merged(notices)
    sharing = Counter(notice.cause for notice in merged if notice.cause and not notice.remedy)
    groups: dict[str, list[str]] = {}
    for notice in merged:
        if sharing[notice.cause] > 1 and not notice.remedy:
            groups.setdefault(notice.cause, []).append(notice.subject)
        else:
            groups[str(notice)] = []
    return groups


def _merged(notices: Iterable[Notice]) -> list[Notice]:
    alike: dict[tuple[Notice, bool], dict[Notice, None]] = {}
    for notice in notices:
        alike.setdefault((_of_any_engine(notice), bool(notice.engines)), {})[notice] = None
    return [
        replace(common, engines=tuple(dict.fromkeys(name for one in own for name in one.engines)))
        if len(own) > 1
        else next(iter(own))
        for (common, _), own in alike.items()
    ]


def _of_any_engine(notice: Notice) -> Notice:
    """A device may name the engine in a cause that is the same under each."""
    cause = notice.cause
    for engine in notice.engines:
        cause = re.sub(rf"(?<!\S){re.escape(engine)}(?!\S)", "the engine", cause)
    return replace(notice, engines=(), cause=cause)
