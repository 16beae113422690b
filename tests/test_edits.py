import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from residue.text.edits import Edit, apply_edits, substitute
from residue.text.words import Word, all_words


def test_words_are_whole_and_markup_is_not_a_word():
    text = "Don't re-watch it.<br />Cafe\u0301 &amp; car, carpet!"
    expected = ["Don't", "re-watch", "it", "Cafe\u0301", "car", "carpet"]
    assert [word.text for word in all_words(text)] == expected


@pytest.mark.parametrize(
    ("old", "new"), [("car", "auto"), ("Car", "Auto"), ("CAR", "AUTO"), ("I", "Auto")]
)
def test_a_substitute_keeps_the_case_pattern(old, new):
    assert substitute(Word(0, len(old), old), "auto").new == new


def test_only_the_chosen_one_of_a_repeated_word_changes():
    text = "car  scar\tcar"
    assert apply_edits(text, [substitute(all_words(text)[2], "auto")]) == "car  scar\tauto"


def test_overlapping_edits_are_refused():
    with pytest.raises(ValueError, match="overlaps"):
        apply_edits("abcdef", [Edit(0, 3, "x"), Edit(2, 4, "y")])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text())
def test_putting_each_word_in_its_own_place_changes_nothing(text):
    edits = [Edit(word.start, word.end, word.text) for word in all_words(text)]
    assert apply_edits(text, reversed(edits)) == text
