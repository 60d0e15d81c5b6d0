"""A key that is written out with its default's value still says what the user wants."""

import json

import pytest

from ctbench.formats import planning
from ctbench.formats.apps import applications


def _load(tmp_path, text, compose=None):
    (tmp_path / "plan.toml").write_text(text)
    return planning.load(str(tmp_path / "plan.toml"), [compose] if compose else [])


@pytest.mark.parametrize(
    "text",
    [
        '[update]\nmeans = ["plain", "delta"]',
        '[update]\nchanges = ["line", "library", "rebuild"]',
        'update.means = ["plain", "delta"]',
        'update = { means = ["plain", "delta"] }',
    ],
)
def test_a_default_below_update_asks_for_that_suite(tmp_path, text):
    plan = _load(tmp_path, text)
    suites = [*planning.SUITES.default, "update"]
    assert plan[planning.SUITES] == suites
    assert plan.digest() == _load(tmp_path, f"suites = {json.dumps(suites)}").digest()


@pytest.mark.parametrize("line", ['to = ""', "cuts = 0", "seed = 0", ""])
def test_a_value_that_says_none_asks_for_nothing(tmp_path, line):
    plan = _load(tmp_path, f'preset = "hour"\n[update]\n{line}')
    assert plan.digest() == planning.load("hour").digest()


@pytest.mark.parametrize("preset", ["smoke", "hour", "study"])
def test_a_plan_with_every_key_written_out_is_the_same_plan(tmp_path, preset):
    short = planning.load(preset)
    text = "".join(f"{key} = {json.dumps(value)}\n" for key, value in short.public().items())
    assert _load(tmp_path, text).digest() == short.digest()


def test_an_empty_compose_key_gives_way_to_the_option(tmp_path):
    plan = _load(tmp_path, 'boots = 2\ncompose = ""\n[idle]\nseconds = 9\n', tmp_path / "app.yaml")
    on_card = _load(tmp_path, plan.text)
    assert on_card[applications.COMPOSE] == "app.yaml"
    assert on_card.public() == plan.public()
