import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import ctbench, refusal, saved

from ctbench.formats import toml_limits

APPLICATION = 'suites = ["application"]\n[application.a]\ncommand = ["x"]\n'
PLANS = {
    "brackets": ("boots = 3\na = " + "[" * 5000, "line 2: This is nested deeper"),
    "tables": ("a = " + "{a=" * 5000, "nested deeper"),
    "dotted key": ('"a".' * 100_000 + "a = 1", "nested deeper"),
    "digits": ("boots = " + "9" * 5000, "longer than the limit"),
    "hex": ("boots = 0x" + "f" * 5000, "longer than the limit"),
    "size": ("#" * 2**20 + "\n", "limit of 1 MiB"),
    "open text": ('a = "' + '\\"' * 100_000, "not TOML"),
    "repeat": (APPLICATION + 'image = "payload"\nready_log = "a{99999999999999999999}"', "regular"),
    "groups": (APPLICATION + f'image = "payload"\nready_log = "{"(" * 5000}"', "regular"),
}


@pytest.mark.parametrize("kind", PLANS)
def test_a_plan_beyond_a_limit_is_refused(tmp_path, kind):
    text, words = PLANS[kind]
    assert words in refusal("plan", saved(tmp_path, text, "plan.toml"))


@given(st.sampled_from(['"', "'", '"""', "'''"]), st.text("[{.#\"'\\\n", max_size=6))
def test_text_and_comments_are_not_nesting(quote, inner):
    source = f"a = {quote}x{inner}{'[.' * 20}{quote} # {'{' * 20}\n"
    try:
        tomllib.loads(source)
    except tomllib.TOMLDecodeError:
        return
    toml_limits.require_within(source, Path())
    with pytest.raises(Exception, match="nested deeper"):
        toml_limits.require_within(source + "b = " + "[" * 20, Path())


def test_an_absent_archive_is_named_unless_the_card_has_it_prepared(tmp_path):
    plan = saved(tmp_path, APPLICATION + 'image = "nope.tar"', "plan.toml")
    assert "nope.tar" in ctbench("plan", plan).stderr
    (tmp_path / "applications").mkdir()
    for name in ("a.json", "a.tar.gz"):
        (tmp_path / "applications" / name).touch()
    assert not ctbench("plan", plan).stderr
