"""Units that convert, and amounts as people type them."""

import pytest

from ctbench.hostutil import units
from ctbench.hostutil.units import Amount


@pytest.mark.parametrize(
    ("one", "other", "scale"),
    [
        *[(a, b, None) for a, b in [("Mb/sec", "MB/sec"), ("Mib", "MiB"), ("kb/s", "kB/s")]],
        *[(a, b, None) for a, b in [("b", "B"), ("Gb/min", "GB/min"), ("MBps", "Mbps")]],
        ("MBytes/sec", "Mbits/sec", 8),
        ("Ops", "ops", 1),
    ],
)
def test_bits_are_not_bytes(one, other, scale):
    assert units.factor(one, other) == scale


@pytest.mark.parametrize(
    ("text", "mib_a_day"),
    [
        ("100 MiB/day", 100),
        ("100 MiB a day", 100),
        ("100 mib per day", 100),
        ("1 GiB/d", 1024),
        ("1 MiB/hour", 24),
        ("1 KiB/s", 84.375),
        ("365.25 MiB/year", 1),
        ("1048.576 kB/day", 1),
        ("100 Mb/day", None),
        ("100 Mb a day", None),
        ("100 MiB", None),
    ],
)
def test_a_rate_of_writes_as_people_type_it(text, mib_a_day):
    assert Amount.parse(text).to("MiB/day") == pytest.approx(mib_a_day)
