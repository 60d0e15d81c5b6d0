from hypothesis import given
from hypothesis import strategies as st

from ctbench.analysis.model.notice import Notice, by_cause, sentences
from ctbench.formats.errors import shortened

NOTICES = [
    Notice.of("a", "no value for x", "too quick"),
    Notice.of("b", "no value for y", "too quick"),
    Notice.of("c", "no value for y", "too quick"),
    Notice.of("b", "no value for z", "b has no bridge"),
    Notice.of("c", "no value for z", "c has no bridge"),
    Notice.of("a", "no value for w", "a has no volume"),
    Notice("One boot gives no verdict", remedy="Add boots."),
]


def test_what_holds_for_several_engines_is_said_once():
    assert sentences(NOTICES + NOTICES) == [
        "a: no value for x (too quick).",
        "b, c: no value for y (too quick).",
        "b, c: no value for z (the engine has no bridge).",
        "a: no value for w (a has no volume).",
        "One boot gives no verdict. Add boots.",
    ]


def test_notices_stand_under_a_cause_that_they_share():
    assert by_cause(NOTICES) == {
        "too quick": ["a: no value for x", "b, c: no value for y"],
        "b, c: no value for z (the engine has no bridge).": [],
        "a: no value for w (a has no volume).": [],
        "One boot gives no verdict. Add boots.": [],
    }


def test_punctuation_in_a_name_or_a_cause_changes_no_grouping():
    cause = "pull: no space (0 bytes)."
    notices = [Notice.of("a: (b), c", "it failed", cause), Notice.of("d", "it stopped", cause)]
    assert by_cause(notices) == {cause: ["a: (b), c: it failed", "d: it stopped"]}


@given(st.text(max_size=60), st.integers(9, 40))
def test_a_long_message_keeps_both_of_its_ends(words, most):
    short = shortened(words, most)
    assert len(short) == min(len(words), most)
    assert short.startswith(words[: most // 3]) and short.endswith(words[-(most // 2) :])
