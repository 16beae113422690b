"""Disguises of words, and their undoing."""

from random import Random

import pytest
from anyascii import anyascii
from hypothesis import given, settings
from hypothesis import strategies as st

from residue.text.disguises import DISGUISES, typo
from residue.text.edits import apply_edits
from residue.text.restoring import corrections, undisguise
from residue.text.words import Word

WORDS = ["worst", "delicious", "boring", "stupid", "wonderful", "hate", "money", "terrible"]


def restored(text):
    return apply_edits(text, undisguise(text))


@pytest.mark.parametrize("way", DISGUISES)
def test_each_disguise_changes_a_word_and_is_undone(way):
    for seed, word in enumerate(WORDS * 10):
        hidden = way(word, Random(seed))
        assert hidden != word
        assert restored(f"it is {hidden}, really!").lower() == f"it is {word}, really!"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a w o r s t film", "a worst film"),
        ("it 's p e r f e c t", "it 's perfect"),
        ("w o r s t  f i l m", "worst  film"),
        ("d3l1c10u5!", "delicious!"),
        ("you $uck, 1d10t", "you suck, idiot"),
        ("b 4 d", "bad"),
        ("𝐛𝐚𝐝 ⓕⓘⓛⓜ", "bad film"),
        ("z̷a̷p̷", "zap"),
        ("h u m o r", "humor"),
    ],
)
def test_disguises_as_people_type_them_are_undone(text, expected):
    assert restored(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "the 11th of May at 10am, in the 80s, for $5 or 20k",
        "call 555 0100, or 1 2 3 4",
        "UFC194, Halloween2014 and mp3",
        "great 😀👍🏽 ❤️ “film” isn’t it?!",
        "счастливый фильм 电影 سعيد",
        "@user #tag me@example.org",
        "nice \u30fc \u30fc \u30fc ok, \u3147 \u3147 \u3147 and \u3164 \u3164 \u3164",
    ],
)
def test_innocent_writing_is_left_alone(text):
    assert undisguise(text) == []


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text(st.sampled_from("ab1 .-!@$\u200b\u0430\u0301ｗ😀'\n") | st.characters(codec="utf-8"))
)
def test_the_edits_of_any_text_can_be_applied(text):
    edits = undisguise(text)
    assert all(edit.new and edit.new != text[edit.start : edit.end] for edit in edits)
    assert (apply_edits(text, edits) == text) == (not edits)


def test_a_row_of_any_one_letter_can_be_read():
    letters = filter(str.isalpha, map(chr, range(0x10000)))
    unspoken = [one for one in letters if not anyascii(one).isalpha()]
    assert len(unspoken) > 40
    assert all(edit.new for one in unspoken for edit in undisguise(f"{one} {one} {one}"))


def test_a_row_that_ends_badly_hides_no_later_one():
    assert restored("x-x-x-x-x-x-w.o.r.s.t film") == "x-x-x-x-x-x-worst film"


def test_a_typo_is_one_slip_from_its_word():
    for seed in range(40):
        if (slip := typo("wonderful", Random(seed))) != "wonderful":
            assert next(corrections(Word(0, len(slip), slip))).new == "wonderful"
    assert list(corrections(Word(0, 4, "film"))) == []
