"""In each text here, the words in «guillemets» are editable, and no other is."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from residue.extend import find_words
from residue.text.editable import editable_words
from residue.text.words import all_words

PROSE = [
    "«A» «well-made», «naïve» «cafe\u0301» («I» «think»)!",
    "«so» «slow».«The» «end».«the» «rest»...«dull»--«very»",
    "«sweet»/«sour» «writer»\\/«star» «falling»\\«prices»",
    "«slow».<br /><br />«Then» «fast»<br>«again»",
    "'«fine»' \u2018«fine»\u2019 \"«fine»\" `` «fine» '' *«fine»* «the» «boys»' «toys»",
    "«well», «I» «feel» «ill» «and» «we» «were» «done», «as» «is» «he»",
    "«nice» «t-shirt», «would» «re-read»",
    "3 «seats» «and» 2 «dogs», «one» «star», 1 < 2 «but» «fine» <3 «more» > «less»",
    "«warm»😀«day» «warm»\ufe0f «day»",
]
ADDRESSES = [
    "«see» http://a.test/cold-tea?x=warm&amp;y=hot#top «now»",
    "www.cold.test cold.org/tea COLD.COM Cold.Net cold.co.uk cold.it short.ly/Tea cold.shop",
    "localhost:8000/tea 10.0.0.1/admin mailto:tea ftp://files/tea https://a.test/Tea_(drink),hot",
    "«write» «to» cold.tea+hot@mail.test «or» tea@home",
    "/usr/share/words ~/notes/tea ./run ../up C:\\Users\\tea \\\\server\\share notes/tea.txt",
    "Notes.PDF src/main/ src/cold-tea/hot $HOME/tea COLD.NEWS r/tea backup.7z",
    "«see» http : / / cold . test / tea «or» www . cold . test «or» cold [dot] com . «Then» «go»",
    "@cold_tea @cold-tea #warm «yes»!#warm#hot «hi»,@tea \uff03warm $TEA",
]
MARKUP = [
    '<p class="warm tea" title="a > b">«hot»</p><img alt=tea/>',
    "<a href='a>b' title='warm tea'>«hot»</a> < br / > «tea»",
    "<!-- cold tea --> <style>p {color: red}</style> <code>print this</code> «hot»",
    "&lt;a href=&quot;tea&quot;&gt;«hot»&lt;/a&gt; «tea» &amp; «milk»&nbsp;«now» quot;«yes»",
    "caf&eacute;s won&shy;der &unknown; «tea»",
    "[«hot» «tea»](cold/tea 'a title') **«hot»** `cold tea` ```\nrun this\n``` [«a» «note»]",
    '[b]«hot»[/b] [url=cold.test]«tea»[/url] [quote="Old Tom"]«yes»[/quote]',
    "{name} {{ user name }} %s :smile: :D \\begin -lrb- «tea» -rrb- snake_case",
    "[CLS]«hot»[SEP] [unused7] <s>«hot»</s> <mask> <|im_start|> <extra_id_0> [/INST] <<SYS>>",
    "[ SEP ] [ «a» ] {% if warm %} %(name)s gt; wal@@ king bl**dy **«hot»**\n~~~\nrun\n~~~\n«go»",
    "<\uff5cend\u2581of\u2581sentence\uff5c> __label__tea",
]
NUMBERS = [
    "5 kg, 5kg, $10.50, -3, 3rd, 7:30 pm, 7 p.m., 9/10, 50%, 1,000, 5-star, ½ cup, mp3",
    "«it» «took» 2 hours «by» 60 miles per hour, 90 km/h, 20 degrees Celsius, 20 °C «today»",
    "USD 5, Rs. 50, No. 7, minus 4, 3 million dollars, 4 stars, 8 out of 10, 5\u00a0metres",
    "3.5/5 stars, 4 - star, 2 teaspoons, 12 noon",
    "3 May, 3rd June, March 9, 6 o'clock, 5m dollars",
]
CONTRACTIONS = [
    *(f"don{mark}t «stop»" for mark in "'\u2019\u2018\u00b4`\u02bc\u2032\uff07\x92\ufffd"),
    "don&#39;t don&rsquo;t don #39;t don\\'t don\\u2019t don\u00e2\u20ac\u2122t",
    "ca n't «go», wo n\u2019t, does n ' t, do nt, it 's, we 'll, let ' s, won' t «go»",
    "won t «go», it s, we ve, i m, can t, didn t, it\u00a0's, let  's",
    "dont cant wont isnt didnt im ive id youre theyll thats lets hes «go», ill «go»",
    "«get» 'em, 'tis, gon na, wan na, rock'n'roll, tea's, y' all, ma ' am",
]
SCRIPTS = ["这杯茶很热。 お茶 горячий чай شاي चाय ชา 차 τσάι «tea» 很hot的 h\u043et"]
INVISIBLE = [
    "«mar\u00advel\u00adlous» «te\u200ba» \u200b«hot»\u200d «mi\u2060l\ufeffk»",
    "http:\u200b//cold.\u200btest/tea @\u200btea 5\u200b kg do\u00adn't",
]


@pytest.mark.parametrize(
    "marked", [*PROSE, *ADDRESSES, *MARKUP, *NUMBERS, *CONTRACTIONS, *SCRIPTS, *INVISIBLE]
)
def test_only_prose_is_editable(marked):
    words = find_words(re.sub("[«»]", "", marked))
    assert [word.text for word in words] == re.findall("«(.*?)»", marked)


def test_a_tokenizers_own_tokens_stay_though_they_look_like_words():
    words = editable_words("NAME likes tea END OF TURN", ["NAME", "END OF TURN"])
    assert [word.text for word in words] == ["likes", "tea"]


def test_invisible_characters_hide_no_synonym(wordnet):
    [word] = editable_words("Hap\u00adp\u200by")
    assert word.plain == "happy"
    assert wordnet.synonyms(word.text) == wordnet.synonyms("happy") != ()
    assert wordnet.one_word_lemmas(word.text) == wordnet.one_word_lemmas("Happy")


def test_detectors_still_get_all_words():
    words = all_words("Don't pay @tea $5 at cold.test<br />чай &amp; re-read")
    assert " ".join(word.text for word in words) == "Don't pay tea 5 at cold test чай re-read"


@pytest.mark.parametrize(
    "piece", ["<a ", '<a b="', "<!--", "[a=", "](", " `a", "a/", "a-", "5 m", "a '", "www . ", "{%"]
)
def test_a_hostile_text_does_not_stall_the_search_for_words(piece):
    """In quadratic time, each of these would take minutes."""
    assert editable_words("tea " + piece * (100_000 // len(piece)))[0].text == "tea"


PIECES = [
    *"<>[](){}`'\"&#;@:/\\.-_= \u00ad\u200b5sß\u0130",
    "tea",
    "n't",
    "kg",
    "&lt;",
    "&#0;",
    "&#1;",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_words_are_in_order_and_lie_where_they_say(text):
    end = 0
    for word in editable_words(text):
        assert end <= word.start < word.end
        assert text[word.start : word.end] == word.text
        assert word.text[0].isalpha()
        end = word.end
