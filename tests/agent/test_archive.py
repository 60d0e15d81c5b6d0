import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctbench.agent.failures import StepFailed
from ctbench.agent.lifecycle.archive import Archive, PastRun
from ctbench.formats import records

HEADER = {"type": "run", "counter": 1, "boot_id": "0123abcd-0000"}
RUN = [HEADER, *({"type": "measurement", "iteration": n} for n in (1, 2, 3))]
RUN.append({"type": "end", "status": "done"})
FILE = "0001-0123abcd/records.jsonl"


def finished_run(folder):
    archive = Archive(folder / "root", folder / "card")
    log = archive.begin(HEADER)
    for record in RUN[1:]:
        log.append(record)
    log.attach("summary.txt", "means")
    return archive


def stored(copy):
    return records.decode((copy / FILE).read_bytes())


@given(
    st.sampled_from(["root", "card"]), st.integers(0, 300), st.binary(max_size=40), st.booleans()
)
def test_damage_to_either_copy_is_mended_from_the_other(copy, start, noise, cut):
    with tempfile.TemporaryDirectory() as scratch:
        archive, file = finished_run(Path(scratch)), Path(scratch, copy, FILE)
        whole = file.read_bytes()
        file.write_bytes(whole[:start] + noise + (b"" if cut else whole[start + len(noise) :]))

        assert archive.repair() == []
        mended = stored(Path(scratch, "card"))
        assert mended.torn_lines == []
        assert mended.records[0] == HEADER
        assert sorted(map(str, mended.records)) == sorted(map(str, RUN))
        assert archive.history() == [PastRun(HEADER, "done")]


def test_a_run_that_the_card_lost_comes_back_whole(tmp_path):
    archive = finished_run(tmp_path)
    (tmp_path / "card").rename(tmp_path / "lost")
    archive.repair()
    assert stored(tmp_path / "card") == (RUN, [])
    assert (tmp_path / "card" / FILE).with_name("summary.txt").read_text() == "means"


def test_repair_touches_nothing_that_is_whole(tmp_path):
    archive = finished_run(tmp_path)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    archive.repair()
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def fill(copy):
    (copy / FILE).unlink()
    (copy / FILE).symlink_to("/dev/full")


def test_a_full_card_is_recorded_on_the_root_and_the_run_goes_on(tmp_path):
    log = Archive(tmp_path / "root", tmp_path / "card").begin(HEADER)
    fill(tmp_path / "card")
    log.append(RUN[1])
    log.append(RUN[2])
    header, first, problem, second = stored(tmp_path / "root").records
    assert [header, first, second] == RUN[:3]
    assert problem["failure"]["kind"] == "card-full"


def test_with_no_copy_left_the_run_stops(tmp_path):
    log = Archive(tmp_path / "root", tmp_path / "card").begin(HEADER)
    fill(tmp_path / "card")
    fill(tmp_path / "root")
    with pytest.raises(StepFailed, match="No space left"):
        log.append(RUN[1])


def test_a_run_with_no_end_counts_as_an_attempt(tmp_path):
    archive = Archive(tmp_path / "root", tmp_path / "card")
    archive.begin(HEADER)
    assert archive.history() == [PastRun(HEADER, None)]
    assert archive.next_counter() == 2
    assert archive.has_run(HEADER["boot_id"])
    assert not archive.has_run("ffffffff-0000")
