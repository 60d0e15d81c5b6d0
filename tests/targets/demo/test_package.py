import json

import click
import pytest
from support import wheel
from support.cards import ctbench

from ctbench.cli import main
from ctbench.version import __version__


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("wheel")


@pytest.fixture(scope="module")
def installed(folder):
    return wheel.install(folder)


def commands(group=main, words=()):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        yield (*words, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))


def test_the_wheel_holds_every_file_of_the_package(installed, folder):
    def files(root):
        found = (path for path in root.rglob("*") if "__pycache__" not in path.parts)
        return {path.relative_to(root) for path in found if path.is_file()}

    assert files(folder / "site/ctbench") == files(wheel.CHECKOUT / "src/ctbench")
    assert __version__ in installed("--version").stdout


def test_the_wheel_compares_and_reports(installed, folder):
    rows = ["baseline,memory,10", "baseline,memory,12", "lxc,memory,20", "lxc,memory,24"]
    (folder / "samples.csv").write_text("\n".join(["engine,metric,value", *rows]))
    compared = json.loads(installed("compare", "samples.csv", "--format", "json").stdout)
    assert compared["comparisons"][0]["percent"] == pytest.approx(100)
    done = installed("report", "samples.csv", "-o", "report.html")
    assert done.returncode == 0, done.stderr
    assert "lxc" in (folder / "report.html").read_text()


def test_help_imports_nothing_slow(installed):
    done = installed("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"jinja2", "matplotlib", "numpy", "msgspec", "pymodbus", "rich", "scipy"}


@pytest.mark.parametrize("words", list(commands()), ids=" ".join)
def test_every_command_has_an_example(words):
    examples = ctbench(*words, "--help").stdout.partition("Example")[2]
    assert f"ctbench {' '.join(words)}" in examples


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ctbench fl", "plain,flash"), ("ctbench demo --engine d", "plain,docker")],
)
def test_the_shell_completes(installed, typed, offered):
    position = str(typed.count(" "))
    done = installed(_CTBENCH_COMPLETE="bash_complete", COMP_WORDS=typed, COMP_CWORD=position)
    assert done.stdout.split() == [offered]
