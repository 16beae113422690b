r"""The words that an attack may change: plain prose in Latin letters, and nothing else.

Whatever must stay is blanked out, kind by kind, and the words that are left are editable. A word
wrongly left alone costs an attack little, while an edited link is a wrong result, so doubt blanks.

A text may be hostile. So each pattern starts only where a word or a bracket does, and stops at the
next place where it could start again, which keeps the time linear.
"""

import html
from collections.abc import Collection

import regex

from residue.text.words import FUNCTION_WORDS, INVISIBLE, Word, visible


def _either(*patterns: str) -> regex.Pattern[str]:
    return regex.compile("|".join(patterns), regex.IGNORECASE | regex.DOTALL)


def _any_of(words: str) -> str:
    return rf"(?:{'|'.join(words.split())})\b"


# Scraped news often loses the ampersand.
_ENTITY = _either(r"&#?\w+;", r"#\d+;", r"\b(?:quot|amp|nbsp|[lg]t);")
# Also as an escape, and as UTF-8 that was read as Windows-1252.
_APOSTROPHE = _either(
    r"[`\u00b4\u2018\u2019\u201b\u2032\u02b9\u02bb-\u02bd\uff07\x92]",
    r"(?<=\w)\ufffd(?=\w)",
    r"\\'|\\u2019|\u00e2\u20ac\u2122",
)

_MARKUP = _either(
    r"<(script|style|code)\b[^<>]*+>.*?(?:</\1>|\Z)",
    r"<!--.*?(?:-->|\Z)",
    r"```.*?```|(?<![^\n])~~~\w*+\n.*?(?:\n~~~|\Z)",  # Markdown's blocks of code
    r"(?<![\w`])`[^\s`][^`\n]*+(?<!\s)`(?![\w`])",  # And its code within a line
    r"""<[\p{L}/!?|\uff5c_%](?:="[^"<]*+"|='[^'<]*+'|[^<>])*+>""",  # HTML, </s>, <|end|>
    r"< /? ?\w++ /? ?>|\[ (?-i:[A-Z]++) \]",  # A tag that a tokenizer has taken apart, or a link:
    r"\b(?:https? : ?/ ?/|www \.)(?: ?[\w-]++ ?[./])*+ ?[\w-]*+",
    r"(?<![\w-])[\w-]++ (?:\.|[\[(]dot[\])]) (?:com|org|edu|gov)\b",
    r"\[[^\s\[\]]++\](?!\()|\[\w++(?: \w++)?=[^\[\]]*+\]",  # [SEP], [/b], [quote=a b]
    r"\]\([^()]*+\)",  # The target of a Markdown link, whose text is prose
    r"\{[{%][^{}]*+\}|\{[^\s{}]++\}|%\(\w++\)|(?<![\w:]):\w++:(?!\w)",  # Templates, :emoji:
    r"-[lr][rsc]b-",  # The Penn Treebank's brackets
)

# A stretch without spaces is a link, an address or a path if it has one of these signs.
_STRETCH = regex.compile(r'[^\s<>"]+')
_SENTENCE_STARTS = " ".join(word for word in FUNCTION_WORDS if len(word) != 2)
_ADDRESS = _either(
    r":[/\\]|\bwww\.|\w@\w|\b(?:mailto|tel|data|urn|doi):\w|[?&]\w++=",
    r"(?:^|[(\[{'~.:=])[/\\]++[\w.]|\w/[\w-]++/|^(?:[ru]|\$\w++)/\w|\w\\\w++\\\w",
    r"\w\.\w++(?:/\w|:\d)|\w:\d++/|\p{L}\.\d",
    # "good.The" and "good.the" lack a space. "good.movie" and "good.it" are domains.
    rf"\w\.(?!{_any_of(_SENTENCE_STARTS)})(?-i:\p{{Ll}}|\p{{Lu}}{{2}})",
    r"\w\." + _any_of("com org net edu gov io co uk txt pdf docx? exe jpe?g png html? csv zip"),
)

_UNITS = _any_of(
    "[kmcdnµ]?[mglswvj] [kmgt]i?b [kmg]?(?:hz|bps|wh) mah mph kph rpm fps dpi psi px pt db hp cc "
    "k?cal mol mins? secs? hrs? yrs? in ft yds? mi oz lbs? st sq cu fl tb?sp gal ha per "
    "(?:kilo|centi|milli|mega|giga|tera)?(?:met(?:er|re)|lit(?:er|re)|gram|byte|bit|watt|volt)s? "
    "(?:milli)?seconds? (?:minute|hour|day|week|month|year|decade)s? centur(?:y|ies) am pm "
    "inch(?:es)? f(?:oo|ee)t (?:yard|mile|acre|ounce|pound|stone|kilo|ton|tonne|pint|gallon)s? "
    "(?:t(?:ea|able)spoon|quart|hectare|joule|newton|ohm|carat|lakh|crore)s? hertz noon midnight "
    "(?:cup|knot|amp|calorie|pixel|degree|point|star)s? square cubic celsius fahrenheit kelvin "
    "percent pct (?:dollar|buck|cent|euro|rupee|peso|franc)s? pence quid yen yuan usd eur gbp "
    "hundred thousand [mb]illion trillion [mb]l?n th nd rd ad bce? utc gmt [ecmp][sd]t"
)
_MONTHS = _any_of(
    "jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sept?(?:ember)? "
    "oct(?:ober)? nov(?:ember)? dec(?:ember)?"
)
_BEFORE_A_NUMBER = _any_of("minus plus us usd eur gbp jpy inr chf cad aud rs")
_CLITICS = _any_of("s t d m ll re ve")
_GAP = r"\h{0,3}+'*+\h{0,3}+"  # Where an apostrophe stands, or stood.
_NOT_PROSE = _either(
    r"(?<![\w&])[@#$%\\\uff03\uff20]\w[\w-]*+|(?<=\w)#\w++",  # @handle, #tag, $TICKER, %s, \macro
    r"(?<!\w)[:;=]-?[dpox]\b|\b(?:\p{L}\.){2,}+",  # :D and U.S.A.
    r"\b\w++(?:\*++\w++)++|\b\w++@@(?: \w++)?",  # Words in pieces: "d*mn", "wal@@ king"
    rf"\b(?:{_BEFORE_A_NUMBER}|{_MONTHS}|no(?=\.))(?=\.? ?\p{{Sc}}?\d)",
    rf"(?<=\p{{N}}) out of(?= \d)|(?<=\p{{N}}(?:st|nd|rd|th)?) {_MONTHS}",
    rf"(?<=\p{{N}}\p{{L}}{{0,2}})(?:[\p{{Zs}}\t/°-]{{1,3}}{_UNITS})++",
    # Contractions that spaces split: "ca n't", "it 's", "don ' t", "we ll", "gon na".
    rf"(?<![\w-])[\w-]++(?:{_GAP}\b{_CLITICS}(?![-']\w)|\h{{1,3}}n{_GAP}t\b)",
    r"(?<![\w'])'++" + _any_of("em tis twas til cause bout n"),
    r"\b(?:(?:gon|wan) na|got ta|o ?'++ ?clock|y ?'++ ?all|ma ?'++ ?am)\b",
    # And those that lost their apostrophe, unless that leaves a common word such as "well".
    r"\b(?:do|does|did|is|are|was|were|has|have|had|[cw]ould|should|must|need|ai)n'*+t?\b",
    r"\b" + _any_of("cant wont shant im id lets its hes shes hed [wc]ouldve shouldve yall"),
    r"\b(?:(?:you|they|it|that|there|what)(?:s|d|ve|re|ll)|who(?:s|d|ve|ll)|ive|weve)\b",
    r"\bill(?= (?!and\b|or\b|but\b|with\b|at\b)\p{L})",
)

_TOKEN = regex.compile(r"[\w\p{N}]++(?:(?:'++|[-\u2010\u2011])[\w\p{N}]++)*+")
_PROSE = regex.compile(r"[aAiI]|\p{Latin}[\p{Latin}\p{M}\u2010\u2011-]+")


def editable_words(text: str, tokens: Collection[str] = ()) -> list[Word]:
    """In order. `tokens` are a tokenizer's own, for those that do not look like markup.

    Invisible characters inside a word belong to it.
    """
    hidden = {found.start() for found in INVISIBLE.finditer(text)}
    places = [at for at in range(len(text)) if at not in hidden]
    rest = visible(text)
    for token in tokens:
        rest = rest.replace(token, regex.sub(r"\w", "_", token)) if token in rest else rest
    rest = _MARKUP.sub(_blank, _ENTITY.sub(_decoded, rest))
    rest = _APOSTROPHE.sub(lambda found: "'" * len(found[0]), rest)
    kept = {at for found in _NOT_PROSE.finditer(rest) for at in range(*found.span())}
    rest = _STRETCH.sub(
        lambda found: _blank(found) if _ADDRESS.search(found[0]) else found[0], rest
    )
    words = []
    for found in _TOKEN.finditer(rest):
        if _PROSE.fullmatch(found[0]) and kept.isdisjoint(range(*found.span())):
            start, end = places[found.start()], places[found.end() - 1] + 1
            words.append(Word(start, end, text[start:end]))
    return words


def _blank(found: regex.Match[str]) -> str:
    return " " * len(found[0])


def _decoded(entity: regex.Match[str]) -> str:
    """Its character, repeated to its length. One that is part of a word makes that no prose."""
    character = html.unescape("&" + entity[0].removeprefix("&"))[:1]
    return ("_" if character.isalnum() or not visible(character) else character) * len(entity[0])
