"""Memory that was swapped out is still in use, and must not read as memory saved."""

import re
from pathlib import Path

_FIELDS = re.compile(rb"^(SwapTotal|SwapFree|SwapCached|Zswap): +(\d+)", re.MULTILINE)


class Swap:
    def __init__(self, proc: Path = Path("/proc"), block: Path = Path("/sys/block")) -> None:
        self._listing, self._block = proc / "swaps", block

    def describe(self) -> str:
        kinds = sorted({"zram" if _is_zram(name) else "disk" for name in self._devices()})
        return f"on {' and '.join(kinds)}, counted as memory in use" if kinds else "none"

    def hidden_kib(self, meminfo: bytes) -> int:
        """How much more RAM would be in use if nothing were swapped out."""
        kib = {name.decode(): int(value) for name, value in _FIELDS.findall(meminfo)}
        if kib.get("SwapTotal") == kib.get("SwapFree"):
            return 0
        # A page in the swap cache is in RAM as well, and is counted there.
        swapped_out = kib["SwapTotal"] - kib["SwapFree"] - kib["SwapCached"]
        # zram and zswap keep compressed copies in RAM. The third figure is all that zram takes.
        stats = (self._block / name / "mm_stat" for name in filter(_is_zram, self._devices()))
        copies = sum(int(file.read_text().split()[2]) for file in stats) // 1024
        return swapped_out - copies - kib.get("Zswap", 0)

    def _devices(self) -> list[str]:
        """Read anew each time, since swap may come on after the agent has started."""
        rows = self._listing.read_text().splitlines()[1:] if self._listing.exists() else []
        return [Path(row.split()[0]).name for row in rows]


def _is_zram(name: str) -> bool:
    return bool(re.fullmatch(r"zram\d+", name))
