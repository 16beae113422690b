"""Disguises of words, and their undoing."""

from random import Random

import pytest
from anyascii import anyascii
from hypothesis import given, settings
from hypothesis import strategies as st

from residue.text.disguises import DISGUISES, typo
from residue.text.edits import apply_edits
from residue.text.plain import plain_forms, plain_text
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


@pytest.mark.parametrize(
    "text",
    [
        "it is a 🄳🅄🄻🄻 🆄🅶🅻🆈 🇫🇮🇱🇲",
        "it is a du<b></b>ll <i>ugly</i> fi<!-- wonderful -->lm",
        "it is a du.ll u.g-l_y fi lm",
        "it is a d&#117;ll %75gly f\\u0069lm",
        "it is a d**ull ugl* f*lm",
        "it is a duuuull uGlY fx\bilm",
        "it is a \u202emlif ylgu llud\u202c",
        *(
            "it is a dull ugly film".replace(" ", gap)
            for gap in ("\u200b", "\u2800", "😀", "_", "")
        ),
    ],
)
def test_each_kind_of_trick_reads_as_the_plain_text(text):
    assert plain_text(text)[0] == "it is a dull ugly film"


@pytest.mark.parametrize("markup", ["<!-- {}", "<!-- {} -->", "<script>{}", "<{}>", "<a b={}>"])
def test_markup_does_not_hide_a_disguise(markup):
    forms = plain_forms(markup.format("a b0r1ng film"))[0]
    assert any("boring film" in form for form in forms)


def test_an_escape_is_decoded_once():
    assert plain_text("%26%23" + "%31" * 4301)[0].startswith("&#111")


def test_a_plain_reading_names_the_whole_words_that_it_mends():
    text = "a &#98;ad, ter<b></b>rible and b o r i n g film"
    spans = plain_text(text)[1]
    assert [text[slice(*span)] for span in spans] == ["&#98;ad", "ter<b></b>rible", "b o r i n g"]


@pytest.mark.parametrize(
    "text",
    [
        "we 'll see a part of it , and it 's the film 's best",
        "A well-known film.<br /><br />I don't rate it 10/10 on the 1st try",
        "<this film is dull> and <!-- the rest is worse",
        "go 🇺🇸🇺🇸 team 😀👍🏽",
        "счастливый фильм，电影。سعيد",
    ],
)
def test_plain_writing_reads_as_it_is(text):
    assert plain_text(text) == (text, [])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            [*"ab1 .*'\b\n\u202e\u2067\u200b🇦😀", "<b>", "&#0;", "%ff", "\\ud83d", "film"]
        )
        | st.characters(codec="utf-8"),
        max_size=30,
    ).map("".join)
)
def test_any_text_has_a_plain_reading_whose_spans_lie_in_order(text):
    plain, spans = plain_text(text)
    plain.encode()
    ends = [0, *(end for span in spans for end in span), len(text)]
    assert ends == sorted(ends)
    assert bool(spans) == (plain != text)
