"""Which images a processor can run, and which of them is best."""

from typing import NamedTuple

from ctbench.formats import boards

_ALSO_RUNS = {"arm64": "arm", "amd64": "386"}


class Platform(NamedTuple):
    architecture: str  # As OCI names it.
    variant: str = ""  # Such as v7; with none, any will do.

    def __str__(self) -> str:
        return f"linux/{self.architecture}/{self.variant}".rstrip("/")

    def accepts(self, other: "Platform") -> bool:
        """As with Docker, an older variant will do. An image need not name its own."""
        is_new_enough = not self.variant or other.variant <= self.variant
        return self.architecture == other.architecture and is_new_enough

    def rank(self, other: "Platform") -> tuple[bool, bool, str]:
        """The lowest is best. A Pi 4 runs v7 best, and the plainest runs on every processor."""
        return other.variant != (self.variant or "v7"), other.variant != "v6", other.variant


def parse(text: str) -> Platform:
    """Such as linux/arm/v7, or aarch64."""
    architecture, _, variant = text.lower().removeprefix("linux/").partition("/")
    return of(architecture, variant or {"armhf": "v7", "armel": "v6"}.get(architecture, ""))


def of(architecture: str, variant: str | None) -> Platform:
    name = "386" if architecture == "i386" else boards.oci_architecture(architecture)
    return Platform(name, "" if name == "arm64" and variant == "v8" else variant or "")


def runnable_on(architecture: str) -> list[Platform]:
    """The processor's own comes first."""
    return [Platform(name) for name in (architecture, _ALSO_RUNS.get(architecture)) if name]
