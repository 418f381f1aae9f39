"""The layer `value`, and its compiled grammar against Python's own regular expressions."""

import random
import re

import pytest

import fasttag
from fasttag._text.english import values

FORMS = {
    "MONEY": """$5m; £3.2bn; US$40 million; €1,200.50; 5€; Rs 500 crore; N2.5bn; N500 million;
        R1.2 billion; Ksh 40,000; RM5.3mil; USD 5 million; 50p; 20 cents; two million dollars;
        a billion euros; 500 Kenyan shillings; 3bn yuan; millions of pounds; $5-10 million;
        CHF 1'200.50""",
    "PERCENT": "4%; 5-10%; 3.5 per cent; two percentage points; 40 percent; half a per cent",
    "TIME": "5pm; 5 p.m.; 10:30am GMT; 14:00; five o'clock; midnight; last night; two hours ago",
    "DATE": """Monday; Monday, 3 March 2021; March 3, 2021; Jan. 5; the 4th of July; 2021-03-04;
        04/03/2021; May 2020; 2016; the mid-1980s; 2019-20; the 19th century; 300 BC; last week;
        the past two years; three years ago; Q3 2019; next summer; late June; yesterday; mid-2019;
        mid-June; 2024-01-05T10:00:00Z; 2024-01-05T10:00:00+01:00""",
}

WORDS = """3 12 25 2019 2000 1066 3.5 9.30 10:30 4th 5bn N500 1990s Q3 $ USD m million a half and
    five twenty - % per cent dollars pounds cost of the in last year years ago May March june
    Monday , / pm GMT to early century quarter end p people dog"""


def values_in(text):
    return [(span.text, span.label) for span in fasttag.tag_text(text).spans("value")]


@pytest.mark.parametrize(
    ("form", "label"), [(x.strip(), label) for label in FORMS for x in FORMS[label].split(";")]
)
def test_forms(form, label):
    assert values_in(f"They mentioned {form} again.") == [(form, label)]


@pytest.mark.parametrize(
    "text",
    [
        "Theresa May read the Sunday Times.",
        "May I march with you?",
        "I am 5, and he is 34 years old.",
        "The box weighs 20 pounds.",
        "About 2000 people wore N95 masks in room 2015.",
        "It was the last year of school.",
        "See p. 5 and call 555-1234.",
    ],
)
def test_what_is_no_value(text):
    assert values_in(text) == []


def test_a_value_stops_at_a_tab_and_passes_over_emphasis():
    assert values_in("June\t2020") == [("June", "DATE"), ("2020", "DATE")]
    assert values_in("It cost **$5** million.") == [("$5** million", "MONEY")]


def expression(rule, words):
    """Return a rule as a regular expression, over the letter that stands for each of `words`."""

    def translated(part):
        name, repeat = re.fullmatch(r"(.+?)(\?|\{0,\d\})?", part).groups("")
        if part.startswith("(?") or name in ")|":
            return part
        if name in values.RULES:
            return f"(?:{expression(name, words)}){repeat}"
        own = values.WORDS.get(name, name).split()
        own += [word.upper() for word in own if not word.islower()]
        kinds = ({values.kind_of_number(x) or x, x.lower()} for x in words)
        return f"[\0{''.join(chr(256 + i) for i, x in enumerate(kinds) if x & {*own})}]{repeat}"

    return "".join(map(translated, values.RULES[rule].split()))


def test_the_steps_match_as_regular_expressions_do():
    words = WORDS.split()
    choices = (f"(?P<{label}>{expression(label, words)})" for label in values.LABELS)
    pattern, rng = re.compile("|".join(choices)), random.Random(0)
    sentences = [rng.choices(words, k=rng.randrange(12)) for _ in range(3000)]
    english, n_values = fasttag.load_bundled(), 0
    for sentence, rows in zip(
        sentences, english.predict(sentences, layer=("ner", "value", "upos")), strict=True
    ):
        expected = ["O"] * len(sentence)
        for found in pattern.finditer("".join(chr(256 + words.index(x)) for x in sentence)):
            label, (start, stop) = found.lastgroup, found.span()
            expected[start:stop] = [f"B-{label}"] + [f"I-{label}"] * (stop - start - 1)
        if all(name == "O" and upos != "X" for name, _, upos in rows):
            assert [value for _, value, _ in rows] == expected, sentence
            n_values += sum(tag[0] == "B" for tag in expected)
    assert n_values > 1000
