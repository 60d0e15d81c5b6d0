"""An earlier agent recorded the application's text. Nothing that is made of its runs shows it."""

import pytest
from support import planted
from support.commands import compared, refusal
from support.synthetic import boot_records, measurement, write_results, write_run

from ctbench.analysis.model.runs import failures, load_run
from ctbench.formats import planning
from ctbench.formats.plan import without_private
from ctbench.formats.results import PRIVATE_FILE

PLAN = {
    "application.app.image": "app.tar",
    "application.app.command": ["app", "-P", "CommandS3cret"],
    "application.app.environment": ["PASSWORD=TableS3cret"],
    "application.app.ready_log": "ReadyS3cret",
    "application.app.load": ["sub", "-P", "LoadS3cret"],
    "application.app.count": "CountS3cret",
}
ENDED = "the container app-app has ended"
# Each with what is left of it.
FAILURES = [
    ("dead-container", f"{ENDED}. Its log: LogS3cret: Permission denied", f"{ENDED} (permission"),
    ("command", "`docker run -e S3cret` ended with status 125: S3cret", "`docker` ended with st"),
    ("hung", "`docker exec app S3cret` gave no answer in 120 s", "`docker` gave no answer in 120"),
    ("no-work", "the load of app gets nothing done: S3cret", "the load of app gets nothing done;"),
    ("missing-peer", "the database answered 401: TokenS3cret", "the database answered 401;"),
    ("agent-error", "ValueError: invalid literal 'S3cret'", "ValueError;"),
    ("unsupported", "Incus cannot pass the word 'S3cret'; use a script", "the step failed;"),
    ("failed-root", f"skipped after 4 tries: {ENDED}. Its log: S3cret", "skipped after 4 tries;"),
    ("deadline", "idle took more than 9 s", "idle took more than 9 s"),
]


def failed(kind, detail, iteration=1):
    return measurement("application", iteration, {}, failure={"kind": kind, "detail": detail})


@pytest.mark.parametrize(("kind", "detail", "left"), FAILURES)
def test_a_failure_keeps_our_own_words(kind, detail, left, tmp_path):
    run = load_run(write_run(tmp_path, "lxc", 2, [failed(kind, detail)], plan=PLAN))
    ((_, words),) = failures(run)
    assert words.startswith(f"{kind}: {left}")
    planted.assert_none_in(words, kind)


def test_with_no_application_an_engines_error_is_shown(tmp_path):
    detail = "`docker pull --quiet x` ended with status 1: not a TLS handshake"
    run = load_run(write_run(tmp_path, "docker", 2, [failed("command", detail)]))
    assert [*failures(run)] == [("application", f"command: {detail}")]


@pytest.mark.parametrize("is_torn", [False, True])
def test_no_output_tells_a_secret(is_torn, tmp_path):
    results = write_results(tmp_path / "results", ("baseline", "docker"), plan=PLAN, iterations=1)
    records = [failed(kind, detail, n) for n, (kind, detail, _) in enumerate(FAILURES, 1)]
    folder = write_run(results, "docker", 5, records, plan=PLAN, end="failed")
    for name in (PRIVATE_FILE, "journal.txt", "summary.txt"):
        (folder / name).write_text("FileS3cret")
    if is_torn:
        file = folder / "records.jsonl"
        file.write_bytes(file.read_bytes()[20:])
    detail = f"the old release runs; on trying again: {ENDED}. Its log: CutS3cret"
    cut = {"phase": "during", "seconds": 1, "change": "own", "means": "plain", "outcome": "wiped"}
    judged = measurement("cuts", 1, {}, cut=cut | {"detail": detail})
    facts = {"damaged on purpose": f"it runs with damaged files: {ENDED}. Its log: FactS3cret"}
    rehearsed = measurement("rehearsal", 1, {}, facts=facts)
    write_run(results, "docker", 6, [rehearsed, judged], role="cut", plan=PLAN)

    outputs = planted.outputs(results, tmp_path / "out")
    assert ENDED in outputs["report.html"]
    assert "application.app.environment" in outputs["report.html"]
    assert "<testcase" in outputs["junit.xml"]
    for name, text in outputs.items():
        planted.assert_none_in(text, name)


def test_an_older_and_a_newer_run_are_alike_only_with_the_same_private_values(tmp_path):
    def results(name, load):
        renamed = PLAN | {"label": "again", "application.app.load": load}
        root = write_results(tmp_path / name, ("baseline",), plan=PLAN, iterations=1)
        newer = without_private(renamed, planning.SETTINGS)
        records = boot_records("lxc", 0, iterations=1)
        write_run(root, "lxc", 2, records, plan=newer, identity={"plan": "c3"}, shareable=True)
        return root

    assert compared(results("same", PLAN["application.app.load"]))[0]
    said = refusal("compare", results("other", ["sub", "-P", "OtherS3cret"]))
    assert "private values" in said
    planted.assert_none_in(said, "the refusal")
