"""Swapped memory still counts. The SSH guest tests have a real kernel swap a known load out."""

import pytest

from ctbench.agent.instruments.swap import Swap


@pytest.fixture
def swapping_to(tmp_path):
    def make(*devices):
        rows = "".join(f"{device} partition 524284 81920 100\n" for device in devices)
        (tmp_path / "swaps").write_text(f"Filename Type Size Used Priority\n{rows}")
        for name in ("zram0", "zram1"):
            (tmp_path / name).mkdir()
            (tmp_path / name / "mm_stat").write_text(f" 83886080 9 {20 << 20} 0 0 0 0 0 0\n")
        return Swap(tmp_path, tmp_path)

    return make


def meminfo(used_mib, cached_mib=0, zswap_mib=0):
    mib = {"SwapCached": cached_mib, "SwapTotal": 512, "SwapFree": 512 - used_mib}
    mib |= {"Zswap": zswap_mib, "Zswapped": 3 * zswap_mib}
    return "".join(f"{name}: {size << 10} kB\n" for name, size in mib.items()).encode()


@pytest.mark.parametrize(
    ("device", "figures", "hidden_mib"),
    [
        ("/var/swap", (0,), 0),
        ("/var/swap", (80,), 80),
        ("/var/swap", (80, 30), 50),
        ("/var/swap", (80, 0, 25), 55),
        ("/dev/zram0", (80,), 60),  # zram1 holds a file system, and is not swap.
    ],
)
def test_each_page_counts_once(swapping_to, device, figures, hidden_mib):
    assert swapping_to(device).hidden_kib(meminfo(*figures)) == hidden_mib << 10


def test_it_says_what_is_swapped_to(swapping_to, tmp_path):
    assert Swap(tmp_path).describe() == "none"
    assert swapping_to("/dev/zram0", "/var/swap").describe().startswith("on disk and zram, counted")
