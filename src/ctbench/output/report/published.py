"""The figures that the studies published, from `published.toml`."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files

from ctbench.hostutil.units import Amount


@dataclass(frozen=True)
class PublishedFigure:
    """published.toml says what each key means."""

    metrics: list[str]
    engine: str
    title: str = ""
    called: str = ""
    amount: str = ""
    share_of: str = ""
    percent: float | None = None
    of_time: bool = False
    words: str = ""
    is_increase: bool = False
    note: str = ""

    def amount_in(self, unit: str) -> float | None:
        amount, whole = Amount.parse(self.amount), Amount.parse(self.share_of)
        if amount and whole:
            amount = Amount(whole.number * amount.number / 100, whole.unit)
        return amount.to(unit) if amount else None

    @property
    def our_percent(self) -> float | None:
        """As a change in our metric: a total time is the inverse of a rate."""
        if self.percent is not None and self.of_time:
            return 100 * (100 / (100 + self.percent) - 1)
        return self.percent


@dataclass(frozen=True)
class Study:
    name: str
    preset: str
    board: str
    flaws: str
    figures: list[PublishedFigure]


def studies() -> list[Study]:
    text = files("ctbench.output.report").joinpath("published.toml").read_text("utf-8")
    return [
        Study(**study | {"figures": [PublishedFigure(**figure) for figure in study["figures"]]})
        for study in tomllib.loads(text)["study"]
    ]
