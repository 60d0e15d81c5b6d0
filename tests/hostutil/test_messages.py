"""How messages reach a terminal or a log."""

import subprocess
import sys

import pytest

from ctbench.hostutil.text import joined, quoted, sentence


def test_a_long_text_keeps_its_start_and_its_end():
    shown = quoted(f"reading {'x' * 500}: no space left")
    assert shown.startswith('"reading ') and shown.endswith('no space left"') and len(shown) <= 62


def test_a_sentence_keeps_the_spelling_of_a_name():
    assert sentence("no update was made") == "No update was made."
    assert sentence("idle.cpu: did you mean it?") == "idle.cpu: did you mean it?"
    assert joined([*"abc"]) == "a, b and c" and joined([*"abcde"]) == "a, b and 3 others"


@pytest.mark.parametrize("answer", ["y\n", "n\n", ""])
def test_what_follows_a_question_starts_a_line_in_a_pipe(answer):
    asks = "from ctbench.cli._cards import confirm; confirm('Erase?'); print('Writing')"
    done = subprocess.run(
        [sys.executable, "-uc", asks],
        input=answer,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    question, following = done.stdout.splitlines()
    assert question.strip() == "Erase? [y/N]:"
    assert following.startswith("Writing" if answer == "y\n" else "Nothing was changed")
