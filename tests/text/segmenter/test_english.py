"""The bundled segmenter. A | is a cut between words, and a ‖ a sentence's end."""

import pickle

import pytest

import fasttag
from fasttag._pipeline.pipeline import pipeline_of
from fasttag._text.segmenter.training import train_segmenter


def cut(text, tagger=fasttag, **options):
    return "‖".join("|".join(t.text for t in s) for s in tagger.tag_text(text, **options))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Its roof lets most travelers in.", "Its|roof|lets|most|travelers|in|."),
        ("The setup works.", "The|setup|works|."),
        ("I dont know, Im gonna go.", "I|do|nt|know|,|I|m|gon|na|go|."),
        ("I shan't, daren't and mayn't.", "I|sha|n't|,|dare|n't|and|may|n't|."),
        ("An mp3 on k8s has HbA1c.", "An|mp3|on|k8s|has|HbA1c|."),
        ("It weighs 5kg.", "It|weighs|5|kg|."),
        ("We use .NET, Node.js and main.py.", "We|use|.NET|,|Node.js|and|main.py|."),
        ("He had a .22 rifle.", "He|had|a|.22|rifle|."),
        ('"Mrs. Vale is out," he said.', '"|Mrs.|Vale|is|out|,|"|he|said|.'),
        ("Ask J. K. Arden now.", "Ask|J.|K.|Arden|now|."),
        ("It is 9 lbs. and fits.", "It|is|9|lbs.|and|fits|."),
        ("We saw Jeopardy! last night.", "We|saw|Jeopardy|!|last|night|."),
        ('"Is it far?" Nora asked.', '"|Is|it|far|?|"|Nora|asked|.'),
        ("I went to the U.S. Nobody followed.", "I|went|to|the|U.S.‖Nobody|followed|."),
        ("It rained. 12 roads shut.", "It|rained|.‖12|roads|shut|."),
        ("Great!We won.", "Great|!‖We|won|."),
        ("Wait…what came;one p<0.05", "Wait|…|what|came|;|one|p|<|0.05"),
        ("**Stop here.** Then _never_ go.", "**|Stop|here|.|**‖Then|_|never|_|go|."),
        ("So good! 😀 We left.", "So|good|!|😀‖We|left|."),
        ("◻️◻️", "◻️|◻️"),
        ("I need more firewood. 🙂", "I|need|more|firewood|.|🙂"),
        ("The rate was 28%. By 2017 it fell.", "The|rate|was|28|%|.‖By|2017|it|fell|."),
        ("We sell nuts and figs.", "We|sell|nuts|and|figs|."),
        ("Em'ly did I/O in the post-freeze build", "Em'ly|did|I/O|in|the|post-freeze|build"),
        ("As was his wont, they wont go.", "As|was|his|wont|,|they|wo|nt|go|."),
        ("It cost 45€ at 20°C.", "It|cost|45|€|at|20|°C|."),
        ("See Sect. 4 and Cal. Civ. Code § 17.", "See|Sect.|4|and|Cal.|Civ.|Code|§|17|."),
        ("See id. at 4 n. 2, 45 Fed. Reg. 33.", "See|id.|at|4|n.|2|,|45|Fed.|Reg.|33|."),
        ("Moreno et al. [2015] found none.", "Moreno|et|al.|[|2015|]|found|none|."),
        ("It binds kinase A. Cells then divide.", "It|binds|kinase|A|.‖Cells|then|divide|."),
        ("The road went on. . . . We turned.", "The|road|went|on|.|.|.|.‖We|turned|."),
        ("but, alas! it was empty.", "but|,|alas|!|it|was|empty|."),
        ("See Fed. R. Evid. 702 on it.", "See|Fed.|R.|Evid.|702|on|it|."),
        ("It is in Art. IV of the pact.", "It|is|in|Art.|IV|of|the|pact|."),
        ("She studied art. I did not.", "She|studied|art|.‖I|did|not|."),
        ("He scored a B. Teachers were glad.", "He|scored|a|B|.‖Teachers|were|glad|."),
        ("It came from A. Baker in Leeds.", "It|came|from|A.|Baker|in|Leeds|."),
        ("It gave one last rev. Smoke rose.", "It|gave|one|last|rev|.‖Smoke|rose|."),
        ("Ask the Rev. Green now.", "Ask|the|Rev.|Green|now|."),
        ("Give it IM or by mouth.", "Give|it|IM|or|by|mouth|."),
        ("IM SO GLAD, I really DONT care", "I|M|SO|GLAD|,|I|really|DO|NT|care"),
        ("'Tis true, 'twas 'tidy'.", "'T|is|true|,|'t|was|'|tidy|'|."),
        ("Are You More Cat Or Dog", "Are|You|More|Cat|Or|Dog"),
    ],
)
def test_english_as_people_write_it(text, expected):
    assert cut(text) == expected


def test_short_lines():
    assert cut("Hi.\nNo.\n", line_sentences=True) == "Hi|.‖No|."


def test_emoji_are_symbols():
    (sentence,) = fasttag.tag_text("That was fun 😀 ❤️ 👍")
    assert [token.tag for token in sentence[3:]] == ["SYM"] * 3


@pytest.mark.parametrize(
    ("text", "verb"),
    [
        ("Dogs bark.", 1),
        ("Where does the bus stop?", 4),
        ("What time does the film start?", 5),
        ("When did the plane land?", 4),
    ],
)
def test_short_sentences_and_questions_have_a_verb(text, verb):
    assert fasttag.tag_text(text)[0][verb].tag == "VERB"


def test_training_further_keeps_the_rules_and_exceptions(treebanks):
    earlier = pipeline_of(fasttag.load_bundled()).segmenter.with_exceptions(["a(b"], None)
    segmented = train_segmenter(treebanks["en"], like=earlier).segment("C++ at AT&T a(b")
    assert segmented.batch.to_lists() == [["C++", "at", "AT&T", "a(b"]]


def test_exceptions_added_one_by_one_are_all_kept_and_the_last_wins(segmenters):
    first = segmenter = segmenters["en"].with_exceptions({"w0": ["w", "0"]}, None)
    words = [f"w{i},x" for i in range(3000)] + ["w0"]
    for word in words:
        segmenter = segmenter.with_exceptions([word], None)
    assert segmenter.segment(" ".join(words), line_sentences=True).batch.to_lists() == [words]
    assert first.segment("w0").batch.to_lists() == [["w", "0"]]


def test_a_users_words_are_saved_with_the_model(tmp_path):
    text = "Use IL-2/b (lemme see) per Mgmt. Office rules."
    tagger = fasttag.load_bundled().add_exceptions(words=["IL-2/b"], abbreviations=["Mgmt."])
    tagger.add_exceptions(words={"lemme": ["lemm", "e"]}).save(tmp_path / "m")
    expected = "Use|IL-2/b|(|lemm|e|see|)|per|Mgmt.|Office|rules|."
    assert cut(text) != expected
    for copy in (tagger, fasttag.load(tmp_path / "m"), pickle.loads(pickle.dumps(tagger))):
        assert cut(text, copy) == expected


@pytest.mark.parametrize(
    "text",
    [
        "“\u200a‘To speak or not to speak,’ a man said.”",
        "...But I never saw it.",
        'Which Person From "The Night Shift" Are You',
    ],
)
def test_marks_and_quoted_titles_make_no_sentence(text):
    assert [sentence.text for sentence in fasttag.tag_text(text)] == [text]
