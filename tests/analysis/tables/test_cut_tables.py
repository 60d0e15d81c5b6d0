"""A table that is cut short is never read as whole, and one that is whole is never refused."""

import csv
import random
from pathlib import Path

import pytest
from support.commands import ctbench, refusal, saved, table

from ctbench.analysis.tables.reader import read_table
from ctbench.formats.errors import InputError
from ctbench.hostutil.text import TextFormat

# What `export` wrote for tests/data/ssh/results while tables had format 1.
FORMAT_1 = Path(__file__).parents[2] / "data/analysis/samples-format-1.csv"
TYPED = "engine,metric,value,unit,boot\nlxc,m,60.5,MiB,1\nnative,m,56.4,MiB,1\n"


def rows_of(folder, text):
    return read_table(saved(folder, text, "read.csv"), TextFormat()).rows


@pytest.fixture
def exported(tmp_path):
    return ctbench("export", table(tmp_path, native=range(50, 56), lxc=range(60, 66))).stdout


def test_an_export_that_is_cut_anywhere_is_refused(tmp_path, exported):
    for length in range(len(exported) - 1):
        with pytest.raises(InputError, match=r"cut short|no rows|no column|row has no"):
            rows_of(tmp_path, exported[:length])
    assert len(rows_of(tmp_path, exported[:-1])) == 12


def test_a_cut_shows_also_among_joined_exports(tmp_path, exported):
    other = exported.replace("lxc", "docker").replace("native", "podman")
    cut = "".join(exported.splitlines(keepends=True)[:-2])
    assert len(rows_of(tmp_path, exported + other)) == 24
    for joined in (cut + other, other + cut):
        with pytest.raises(InputError, match="after 10 of 12 rows"):
            rows_of(tmp_path, joined)


def test_an_export_may_be_sorted_filtered_and_added_to(tmp_path, exported):
    header, *rows = exported.splitlines(keepends=True)
    shuffled = random.Random(1).sample(rows, len(rows))
    for edited in (rows[::-1], shuffled, rows[6:], rows[:2] + rows[3:8], [*rows, "docker,m,1\n"]):
        assert len(rows_of(tmp_path, header + "".join(edited))) == len(edited)


def test_the_remedy_for_rows_removed_on_purpose_works(tmp_path, exported):
    kept = exported.splitlines()[:7]
    assert "remove the column ctbench_row" in refusal("export", saved(tmp_path, "\n".join(kept)))
    assert len(rows_of(tmp_path, "\n".join(row.rpartition(",")[0] for row in kept))) == 6


@pytest.mark.parametrize("stump", ["native,m", "native,m,5", "native,m,56.3,MiB"])
def test_the_stump_of_a_row_is_no_sample(tmp_path, stump):
    assert "line 4: the table is cut short" in refusal("compare", saved(tmp_path, TYPED + stump))


@pytest.mark.parametrize(
    "text",
    [
        TYPED + "native,m,56.3,MiB,2",
        TYPED + "native,m,56.3,MiB\n",
        TYPED + "native,m,56.3,MiB,2\nMeasured on Monday",
        "engine,metric,value,unit,boot\nlxc,m,60.5\nnative,m,56.4\nnative,m,56.3",
    ],
)
def test_a_whole_table_needs_no_last_newline(tmp_path, text):
    assert [row.value for row in rows_of(tmp_path, text)] == [60.5, 56.4, 56.3]


def test_format_1_opens_whole():
    with FORMAT_1.open(newline="") as file:
        values = [row["value"] for row in csv.DictReader(file)]
    rows = read_table(FORMAT_1, TextFormat()).rows
    assert [row.value for row in rows] == [float(value) if value else None for value in values]
    assert "docker" in ctbench("compare", FORMAT_1).stdout


def test_a_later_format_is_refused(tmp_path, exported):
    assert "Update ctbench" in refusal("compare", saved(tmp_path, exported.replace(",2,[", ",3,[")))
