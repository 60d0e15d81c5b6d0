import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctbench.workloads import fingerprint, pi, round_trips, servers


def machins_pi(digits):
    def arctan_of_inverse(x):
        total, term, n = 0, 10 ** (digits + 20) // x, 0
        while term:
            total += (-1) ** n * (term // (2 * n + 1))
            term, n = term // x**2, n + 1
        return total

    return (16 * arctan_of_inverse(5) - 4 * arctan_of_inverse(239)) // 10**20


@pytest.mark.parametrize("digits", [1, 14, 15, 761, 3000])
def test_pi_agrees_with_another_series(digits):
    assert pi.scaled_pi(digits) == machins_pi(digits)


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=50))
def test_percentiles_agree_with_numpy(times):
    for name, found in round_trips.percentiles(times).items():
        share = round_trips.PERCENTILES[name]
        assert found == numpy.percentile(times, share, method="inverted_cdf")


def test_a_changed_or_lost_file_is_named(tmp_path):
    for name, content in {"whole": b"123456789", "emptied": b""}.items():
        (tmp_path / name).write_bytes(content)
    expected = {str(tmp_path / name): 0xCBF43926 for name in ("whole", "emptied", "lost")}
    assert fingerprint.differing(expected) == [str(tmp_path / "emptied"), str(tmp_path / "lost")]


@pytest.mark.parametrize("built", [["prefork"], ["event", "prefork", "worker"]])
def test_apache_gets_one_mpm_from_yoctos_build_and_from_debians(built, tmp_path, monkeypatch):
    monkeypatch.setitem(servers._APACHES, "httpd", tmp_path)
    for name in built:
        (tmp_path / f"mod_mpm_{name}.so").touch()
    servers.apache("httpd", "127.0.0.1", "80", tmp_path)
    lines = (tmp_path / "apache.conf").read_text().splitlines()
    assert [line.split()[1] for line in lines if "LoadModule" in line] == ["mpm_prefork_module"]
