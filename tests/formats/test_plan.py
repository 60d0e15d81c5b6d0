import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from ctbench.cli import main
from ctbench.formats import planning, settings
from ctbench.formats.errors import InputError
from ctbench.formats.plan import PRESET_FOLDER, PRESETS
from ctbench.formats.suites import workload

ROOT = Path(__file__).parents[2]
CARD_PLAN = PRESET_FOLDER / "ctbench.toml"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("plan") / "ctbench.toml"

    def load(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return planning.load(str(path))

    return load


def test_format_1_opens_with_its_digest():
    plan = planning.load(str(ROOT / "tests/data/plans/format-1.toml"))
    assert (plan[settings.LABEL], plan[workload.RATE], plan.boots) == ("format 1", 2.5, 5)
    assert plan.digest() == "eba75a1f"


def test_keys_override_their_preset(load):
    plan = load('preset = "study"\n[workload]\nrate = 3')
    assert (plan[workload.RATE], plan[workload.SECONDS], plan[settings.ITERATIONS]) == (3, 180, 10)


def test_the_plan_on_the_card_shows_every_key_at_its_default(load):
    uncommented = re.sub(r"^#(\w+ = )", r"\1", CARD_PLAN.read_text(), flags=re.MULTILINE)
    assert load(uncommented).public() == planning.load("hour").public()
    fixed = [key for key in planning.SETTINGS if "*" not in key.key]
    assert uncommented.count(" = ") == len(fixed) + len(["format", "preset"])


def test_the_presets_keep_the_promise_of_their_names():
    minutes = {name: planning.estimate(planning.load(name)).seconds / 60 for name in PRESETS}
    assert minutes["smoke"] < 10
    assert 50 < minutes["hour"] < 70
    assert minutes["study"] > 180


@pytest.mark.parametrize(
    ("edit", "continues"),
    [
        ("boots = 9", True),
        ("retries = 9\npower_off = false", True),
        ("# a comment\n[workload]\nrate = 5.0", True),
        ('[database]\ntoken = "new"', True),
        ("iterations = 9", False),
        ('label = "second try"', False),
        ('[workload]\nnetwork = "host"', False),
    ],
)
def test_only_what_changes_the_measurement_starts_anew(load, edit, continues):
    same = load(f'preset = "smoke"\n{edit}').digest() == planning.load("smoke").digest()
    assert same == continues


def test_the_token_stays_out_of_results_and_errors(load):
    assert "s3cret" not in str(load('[database]\ntoken = "s3cret"').public())
    with pytest.raises(InputError) as refusal:
        load('[database]\ntoken = "s3cret\\n"')
    assert "s3cret" not in str(refusal.value)


def test_a_plan_saved_by_notepad_is_the_same_plan(load):
    clean = (PRESET_FOLDER / "smoke.toml").read_bytes()
    assert load(b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n")).public() == load(clean).public()


@pytest.mark.parametrize(
    ("content", "line", "says"),
    [
        ('preset = "smoke"\nboot = 3', 2, "Did you mean boots"),
        ("[idle]\nseconds = 5\nboots = 3", 3, "above the first [table]"),
        ("\n\nrate = 5", 3, "below [workload]"),
        ("Boots = 3", 1, "Did you mean boots"),
        ("[idle]\nseconds = 5\n[workload]\nseconds = 0", 4, "from 2 to"),
        ("idle = { seconds = -1 }", 1, "from 1 to"),
        ('boots = "3"', 1, "whole number"),
        ("boots = true", 1, "whole number"),
        ("[workload]\nrate = nan", 2, "a number from"),
        ("[workload]\nrate = 2,5", 2, "1.5 with a point"),
        ("\npreset = “smoke”", 2, "straight quotes"),
        ('preset = "quick"', 1, '"smoke", "hour", "study"'),
        ('suites = ["idle", "idle"]', 1, "each once"),
        ("suites = [[1]]", 1, "a list of"),
        ('[database]\nurl = "https://example.org"', 2, "not https"),
        ("format = 2", 1, "newer ctbench"),
        ('preset = "smoke"'.encode("utf-16"), None, "as UTF-8"),
        ("# nothing", None, "sets nothing"),
    ],
)
def test_a_faulty_plan_is_refused_with_line_and_remedy(load, content, line, says):
    with pytest.raises(InputError) as refusal:
        load(content)
    assert refusal.value.line == line
    assert says in str(refusal.value)


toml_values = st.sampled_from(
    ["1", "-1", "2.5", "inf", "true", '"x"', '""', "[]", "{}", "07:00:00"]
)


@given(st.sampled_from([key.key for key in planning.SETTINGS]) | st.text(max_size=8), toml_values)
def test_any_value_for_any_key_gives_a_plan_or_a_refusal(load, key, value):
    try:
        assert planning.estimate(load(f"{key} = {value}")).seconds > 0
    except InputError as refusal:
        assert refusal.remedy


def test_the_card_takes_notepads_name_but_not_two_plans(tmp_path):
    (tmp_path / "ctbench.toml.txt").write_text("boots = 7")
    assert planning.load_from_card(tmp_path).boots == 7
    (tmp_path / "ctbench.toml").write_text("boots = 8")
    with pytest.raises(InputError, match="two plans"):
        planning.load_from_card(tmp_path)


def test_the_command_prints_time_and_space():
    result = CliRunner().invoke(main, ["plan", "study"])
    assert result.exit_code == 0
    assert re.search(r"Time +about 3 h \d+ min.*\nSpace +about [\d.]+ MiB", result.stdout)


def test_the_command_names_the_presets_for_an_unknown_plan():
    result = CliRunner().invoke(main, ["plan", "smok"])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "smoke, hour, study" in result.stderr
