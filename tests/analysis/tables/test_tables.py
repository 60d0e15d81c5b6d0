import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.commands import compared, ctbench, refusal, saved

from ctbench.analysis.tables.reader import read_table
from ctbench.hostutil.numbers import readings
from ctbench.hostutil.text import SIZE_LIMIT, TextFormat

HEAD = "engine,metric,unit,value\n"
CLEAN = HEAD + "native,ram,MiB,1000.5\nnative,ram,MiB,999.5\nlxc,ram,MiB,1100\nlxc,ram,MiB,1102\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMessung;;;\r\n;;;\r\n" + GERMAN.replace("\n", "\r\n") + ";;;\r\n",
        "sep=;\n" + GERMAN.replace("1100", "1.100"),
        GERMAN.replace("1000,5", "1\u202f000,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , ").replace("\n", ",,\n\n"),
        CLEAN.replace("1100", '"1,100"'),
        CLEAN.replace("MiB,1100", "kib,1126400"),
        CLEAN.replace("MiB,1100", ",1100 MiB"),
        CLEAN.replace(HEAD, HEAD.upper()).replace("lxc,ram", "LXC ,RAM", 1),
        CLEAN.replace("lxc", HEAD + "lxc", 1) + "Measured on Friday\n",
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    clean, _ = compared(saved(tmp_path, CLEAN, "clean.csv"))
    assert (clean["lxc", "ram"]["mean"], clean["lxc", "ram"]["baseline_mean"]) == (1101, 1000)
    assert compared(saved(tmp_path, text))[0] == clean


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no column is called engine, metric, value"),
        (
            "engine,metric,result\n",
            "line 1: this is not a samples table: no column is called value",
        ),
        ("engine,metric,value,Value\n", "two columns are called value"),
        (HEAD, "no rows"),
        (HEAD + "lxc,ram,MiB,75,5\n", "line 2: the row has 5 cells"),
        (HEAD + 'lxc,ram,MiB,"1,234"\n', "could be 1.234 or 1234"),
        (CLEAN + "lxc,ram,MiB,lots\n", 'line 6: the value "lots"'),
        (CLEAN + "lxc,ram,MiB,1e999\n", "not a usable number"),
        (CLEAN + "lxc,ram,s,3\n", "line 6: ram is in s here"),
        (CLEAN + "lxc,ram,Mb,3\n", "does not convert"),
        (CLEAN + "lxc,ram,KiB,3\nlxc,ram,,3\n", "line 7: the row has no unit"),
        (CLEAN + "Total,,,4202\n", "no metric"),
        (HEAD + '"lxc,ram,MiB,1\n' + CLEAN, "never closed"),
        ("engine,metric,value,better\na,m,1,up\n", "lower or higher"),
        ("engine,metric,value,better\na,m,1,lower\nb,m,1,higher\n", "one direction"),
        (HEAD + "".join(f"e{n},m,s,1\n" for n in range(65)), "the limit is 64"),
    ],
    ids=lambda text: text[-24:],
)
def test_a_doubtful_table_is_refused_with_its_cause(tmp_path, text, words):
    assert words in refusal("compare", saved(tmp_path, text))


def test_the_user_settles_a_decimal_mark_and_an_encoding(tmp_path):
    path = saved(
        tmp_path, "engine;metric;value\nnative;Größe;1.000\nlxc;Größe;1.500\n", "t", "cp1252"
    )
    assert "line 2: this is not UTF-8" in refusal("compare", path)
    for mark, mean in (("point", 1.5), ("comma", 1500)):
        entries, _ = compared(path, "--encoding", "cp1252", "--decimal", mark)
        assert entries["lxc", "Größe"]["mean"] == mean


def test_an_accent_is_the_same_however_it_is_stored(tmp_path):
    text = CLEAN.replace("ram", "m\u00e9m", 3).replace("ram", "me\u0301m")
    assert compared(saved(tmp_path, text))[0]["lxc", "m\u00e9m"]["n"] == 2


def test_a_tidied_header_still_says_that_the_cpu_was_emulated(tmp_path):
    rows = CLEAN.removeprefix(HEAD).replace("ram,MiB", "start,s").replace("\n", ",time,emulated\n")
    entries, _ = compared(
        saved(tmp_path, "Engine,Metric,Unit,Value,Ctbench Kind,Ctbench Cpu\n" + rows)
    )
    assert entries["lxc", "start"]["no_verdict"] == "emulated"


def test_an_empty_value_is_missing_not_zero(tmp_path):
    entries, _ = compared(saved(tmp_path, CLEAN + "lxc,ram,MiB,\nlxc,ram,MiB,n/a\n"))
    assert [entries["lxc", "ram"][key] for key in ("mean", "n", "missing")] == [1101, 2, 2]


def test_a_table_given_twice_counts_once(tmp_path):
    entries, _ = compared(saved(tmp_path, CLEAN), saved(tmp_path, CLEAN, "copy.csv"))
    assert entries["lxc", "ram"]["n"] == 2


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    assert "limit of 64 MiB" in refusal("compare", tmp_path / "huge.csv")


def test_names_stay_text(tmp_path):
    name = "=[red]<b>*x*|[a](b)"
    path = saved(tmp_path, CLEAN.replace("lxc", name).replace("ram", "r\x1b[2Jam"))
    terminal = ctbench("compare", path, "--format", "table").stdout
    assert name in terminal
    assert "r\ufffd[2Jam" in terminal
    markdown = ctbench("compare", path, "--format", "markdown").stdout
    assert "<td>=[red]&lt;b&gt;*x*|[a](b)</td>" in MarkdownIt().enable("table").render(markdown)
    for command in (("compare", path, "--format", "csv"), ("export", path)):
        rows = list(csv.DictReader(io.StringIO(ctbench(*command).stdout)))
        assert rows[-1]["engine"] == "'" + name
    exported = saved(tmp_path, ctbench("export", path).stdout, "exported.csv")
    assert compared(exported)[0] == compared(path)[0]


@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers_are_read_in_every_style(hundredths, style):
    written = f"{hundredths / 100:,.2f}".translate(str.maketrans(",.", style))
    assert readings(written) == ({style[1]: hundredths / 100}, "")


@pytest.mark.parametrize(
    ("metric", "unit", "stated", "better"),
    [
        ("download", "Mbit/s", "", None),
        ("events_per_second", "", "", None),
        ("messageRate", "", "", None),
        ("jobs", "jobs/h", "", None),
        ("disk", "IOPS", "", None),
        ("download", "Mbit/s", "lower", "lower"),
        ("download", "Mbit/s", "higher", "higher"),
        ("memory", "MiB", "", "lower"),
        ("speed test", "ms", "", "lower"),
        ("headroom.memory", "MiB", "", "higher"),
    ],
)
def test_a_direction_is_declared_or_stated_and_never_guessed_for_a_rate(
    tmp_path, metric, unit, stated, better
):
    rows = (f"{engine},{metric},1,{unit},{stated}\n" for engine in ("native", "lxc"))
    path = saved(tmp_path, "engine,metric,value,unit,better\n" + "".join(rows))
    if better:
        assert compared(path)[0]["lxc", metric]["better"] == better
    else:
        assert "Add a column `better`" in refusal("compare", path)


@pytest.mark.parametrize("name", ["#1 docker", "#docker", "# docker"])
def test_a_name_that_begins_like_a_remark_survives_an_export(tmp_path, name):
    (tmp_path / "t.csv").write_text(f"metric,engine,value\nm,{name},1\n")
    assert ctbench("export", tmp_path / "t.csv", "-o", tmp_path / "e.csv").exit_code == 0
    assert [row.engine for row in read_table(tmp_path / "e.csv", TextFormat()).rows] == [name]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("engine,metric,value\n#1 docker,m,1\n#lxc,m,2\n# lxc,m,3\n", [1]),
        ("boot,engine,metric,value\n1,lxc,m,1\n#2,lxc,m,2\n", [1]),
    ],
)
def test_a_row_that_is_commented_out_is_no_sample(tmp_path, text, values):
    (tmp_path / "t.csv").write_text(text)
    assert [row.value for row in read_table(tmp_path / "t.csv", TextFormat()).rows] == values
