"""The manual is current, its commands and examples work, and its links lead somewhere."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from support import cards, stacks
from support.archives import Image, member

from ctbench.analysis.budget.budget_file import read_budget
from ctbench.cli import main
from ctbench.formats import planning

ROOT = Path(__file__).parents[1]
UPDATE = runpy.run_path(str(ROOT / "scripts/update-docs"))
PAGES = UPDATE["pages"]()
GUIDES = [page for page in PAGES if page.parent.name != "reference"]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NEED_A_BOARD_OR_GUEST = ("demo", "qemu", "ssh", "flash", "power record", "power attach")
ACCOUNTS = b"root:x:0:0::/:/bin/sh\nwww-data:x:33:33::/:/bin/sh\n"


def name(page):
    return str(page.relative_to(ROOT))


def blocks(page, *languages):
    found = FENCE.findall(page.read_text("utf-8"))
    return [(language, text) for language, text in found if language in languages]


def commands(page):
    """Each as its words, but for those whose output is generated."""
    text = page.read_text("utf-8")
    for language, block in blocks(page, "sh", "console"):
        if f"<!-- generated: output -->\n```console\n{block}" in text:
            continue
        lines = block.replace("\\\n", "").replace('sudo "$(command -v ctbench)"', "ctbench")
        for line in lines.splitlines():
            if line and (language == "sh" or line.startswith("$ ")):
                yield shlex.split(line.removeprefix("$ "), comments=True)


def calls(page):
    return [words[1:] for words in commands(page) if words[0] == "ctbench"]


def runnable(page):
    return [one for one in calls(page) if not " ".join(one).startswith(NEED_A_BOARD_OR_GUEST)]


def tracked(*patterns):
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return [ROOT / one for one in names if (ROOT / one).is_file()]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_what_is_generated_is_current(page):
    assert page.read_text("utf-8") == UPDATE["updated"](page), "Run scripts/update-docs."


@pytest.mark.parametrize("page", ["plan.md", "budget.md"])
def test_every_key_stands_once_with_a_meaning(page):
    text = (ROOT / "docs/reference" / page).read_text("utf-8")
    rows = re.findall(r"(?m)^\| `([\w.]+)` \|[^|\n]*\|([^|\n]*)\|$", text)
    assert len(rows) == len(dict(rows)) > 10
    assert [key for key, meaning in rows if not meaning.strip()] == []


def test_a_new_key_gets_a_row_and_one_that_is_gone_loses_it():
    page = "| `a.x` | `1` | X. |\n| `b.gone` | `1` | Gone. |\n| `b.y` | `1` | Y. |\n"
    assert UPDATE["with_defaults"](page, {"a.x": 2, "a.new": "n", "b.y": None}) == (
        '| `a.x` | `2` | X. |\n| `a.new` | `"n"` | |\n| `b.y` |  | Y. |\n'
    )


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """What a reader has at hand: the examples with stand-in images, a card, and results."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=lambda *_: ["images"])
    image = Image([member("etc/passwd", ACCOUNTS), member("etc/group", b"www-data:x:33:\n")])
    images = {f"gateway-{service}:1": image for service in ("broker", "bridge", "web")}
    cards.mounted(tmp_path, {"examples/gateway/images/all.tar": stacks.named(images)})
    cards.mounted(tmp_path / "BOOT", {"kernel8.img": b"", "ctbench/STATUS.txt": b"DONE\n"})
    folders = {"results-1.3": 2, "results-1.4": 3, "BOOT/ctbench/results": 4}
    folders |= {"results/gateway": 4, "results/pi": 4}
    for folder, boot in folders.items():
        for engine in ("baseline", "docker"):
            (run,) = (ROOT / "tests/results" / engine).glob(f"000{boot}-*")
            shutil.copytree(run, tmp_path / folder / engine / run.name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def with_needs(page):
    has_stack = any("examples/gateway" in word for one in runnable(page) for word in one)
    return pytest.param(page, marks=stacks.needs_compose if has_stack else (), id=name(page))


@pytest.mark.parametrize("page", [with_needs(page) for page in GUIDES if runnable(page)])
def test_every_command_that_needs_no_board_runs(page, clone):
    for words in runnable(page):
        arguments = [word.replace("/media/me/BOOT", "BOOT") for word in words]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, f"{words}\n{result.output}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_other_commands_have_those_options_and_files(page):
    for words in calls(page):
        command, context = main, click.Context(main)
        while isinstance(command, click.Group):
            command, words = command.get_command(context, words[0]), words[1:]
        assert command.make_parser(click.Context(command)).parse_args(words)[1] == []
    paths = [part for words in commands(page) for word in words for part in word.split(":")]
    own = [one for one in paths if one.startswith(("examples/", "kas/", "scripts/", "tests/"))]
    assert [one for one in own if not (ROOT / one).exists()] == []


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=name)
def test_every_plan_and_budget_can_be_read(page, tmp_path):
    for _, text in blocks(page, "toml"):
        (file := tmp_path / "example.toml").write_text(text, "utf-8")
        if re.search(r"(?m)^(\[device\]|\[\[limit\]\])", text):
            assert read_budget(file).limits
        else:
            assert planning.load(str(file))[planning.SUITES]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


def leads_somewhere(file, anchor):
    return file.exists() and (not anchor or anchor in anchors(file))


def test_every_link_leads_somewhere():
    links = [
        (page, path, anchor)
        for page in tracked("*.md")
        for path, anchor in re.findall(
            r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text("utf-8"))
        )
    ]
    assert len(links) > 100
    assert [
        f"{name(page)}: {path}#{anchor}"
        for page, path, anchor in links
        if not leads_somewhere(page.parent / path if path else page, anchor)
    ] == []


def test_every_page_that_another_file_names_exists():
    named = [
        (file, path, anchor)
        for file in tracked(":!docs", ":!tests/data", ":!tests/results")
        for path, anchor in re.findall(
            r"(?<![\w/])(docs/[\w/-]+\.(?:md|png))#?([\w-]*)", file.read_text("utf-8", "replace")
        )
    ]
    assert len(named) > 10
    assert [
        f"{name(file)}: {path}"
        for file, path, anchor in named
        if not leads_somewhere(ROOT / path, anchor)
    ] == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    others = (page for page in index.parent.rglob("*.md") if page != index)
    text = index.read_text("utf-8")
    assert [one for one in others if f"({one.relative_to(index.parent)})" not in text] == []
