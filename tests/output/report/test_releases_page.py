import pytest
from support.commands import ctbench, saved, table


@pytest.mark.parametrize("others", [{}, {"baseline": (5, 6, 7)}])
def test_the_page_shows_the_releases_with_or_without_a_baseline(tmp_path, others):
    first, second, now = (
        table(tmp_path, name, **others, lxc=(size, size + 0.1, size + 0.2))
        for name, size in (("<b>.csv", 50), ("2.csv", 55), ("3.csv", 60))
    )
    budget = saved(tmp_path, '[[limit]]\nmetric = "m"\nmax_regression = "7 MiB"', "b.toml")
    against = ("--against", first, "--against", second, "--figures", tmp_path)
    for options in ((), ("--budget", budget)):
        ctbench("report", now, *against, *options, "-o", tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text(encoding="utf-8")
        assert "2.csv, worse: lxc (m)" in page
        assert ("&lt;b&gt;.csv" in page, "<b>.csv" in page) == (True, False)
        assert ("1 of 2 limits held; 1 broken" in page) == bool(options)
    assert (tmp_path / "releases-m.svg").exists()
