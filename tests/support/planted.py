"""Finds planted secrets, each of which holds `MARK`, in all that ctbench writes and prints."""

from click.testing import CliRunner

from ctbench.cli import main
from ctbench.formats.results import PRIVATE_FILE

MARK = "S3cret"


def assert_none_in(text, where):
    leaks = [line[:300] for line in text.splitlines() if MARK.lower() in line.lower()]
    assert not leaks, f"{where}: {leaks[:3]}"


def assert_none_in_files(folder):
    """The private log is the one exception."""
    files = [file for file in folder.rglob("*") if file.is_file() and file.name != PRIVATE_FILE]
    assert files
    for file in files:
        assert_none_in(file.read_text(errors="replace"), file)


def outputs(results, folder):
    """All that the commands which read results make of them, by command."""
    folder.mkdir()
    budget, page, junit = folder / "budget.toml", folder / "report.html", folder / "junit.xml"
    budget.write_text('[[limit]]\nmetric = "storage.total"\nmax = "9 GiB"\n')
    commands = [
        *(("compare", "--format", form) for form in ("table", "json", "csv", "markdown")),
        *(("choose", "--format", form) for form in ("table", "json", "markdown")),
        ("check", "--budget", budget, "--junit", junit),
        ("report", "-o", page),
        ("export",),
    ]
    said = {}
    for name, *options in commands:
        words = list(map(str, [name, results, *options]))
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        said[" ".join(words[:1] + words[2:])] = result.output
    return said | {file.name: file.read_text() for file in (page, junit) if file.exists()}
