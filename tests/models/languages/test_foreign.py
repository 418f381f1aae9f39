"""The English model gives X to a sentence in another language, whichever way it is called."""

import sysconfig
from pathlib import Path

import pytest
from click.testing import CliRunner

import fasttag
from fasttag._cli.group import fasttag as command

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TEXT = "Los gatos de María duermen en la casa."
WORDS = ["Los", "gatos", "de", "María", "duermen", "en", "la", "casa", "."]
TAGS = [*["X"] * 8, "PUNCT"]


@pytest.fixture(scope="module")
def english():
    return fasttag.load_bundled()


def test_every_layer():
    doc = fasttag.tag_text(f"{TEXT} The cats slept in Paris.")
    assert doc.column("upos")[:11] == [*TAGS, "DET", "NOUN"]
    assert doc.column("xpos")[:8] == ["FW"] * 8
    assert doc.column("feats")[:8] == ["Foreign=Yes"] * 8
    assert doc.column("lemma")[:11] == [*WORDS, "the", "cat"]
    assert [span.text for span in doc.noun_phrases] == ["The cats", "Paris"]
    assert [span.text for span in doc.entities] == ["Paris"]


@pytest.mark.parametrize(
    "text",
    [
        "Ik heb gisteren een nieuwe fiets gekocht.",
        "Il pacco è arrivato in ritardo.",
        "Jag vill inte åka hem i dag.",
        "Saya tidak suka makanan di sini.",
        "Мы вчера ходили в кино.",
        "我今天很高兴。",
        "Ο σκύλος κοιμάται στον κήπο.",
    ],
)
def test_other_languages(text):
    assert set(fasttag.tag_text(text).column("upos")[:-1]) == {"X"}


@pytest.mark.parametrize(
    "text",
    [
        "Ursula von der Leyen spoke with José Luis Rodríguez Zapatero.",
        "Write to 12 Rue de la Paix, Paris.",
        "Call os.path.join(base_dir, fname) first.",
        "We had gnocchi and tiramisu.",
        "marisol",
        "Let α, β, γ and δ be angles.",
        "Salade niçoise, seared ahi, haricots verts",
        "propofol + fentanyl gtts, rass -2",
        "We ate arroz con pollo, frijoles negros and dulce de leche.",
        "Visit Playa del Carmen, Puerto de la Cruz or Santiago de Compostela.",
        "The houſes were ſold laſt ſummer.",
        "pt c/o sob, hx of chf, dm2, htn",
        "Lamb kofta, hummus, tabbouleh, pita",
        "val = atol + maxS * rtol",
    ],
)
def test_english_with_foreign_names_and_code(text):
    assert "FW" not in fasttag.tag_text(text).column("xpos")


def test_lines_of_code_are_english():
    paths = Path(sysconfig.get_path("stdlib"), "xml").rglob("*.py")  # which the model never saw
    text = "\n".join(path.read_text("utf-8") for path in paths)
    lines = fasttag.tag_text(text, layer="feats", line_sentences=True)
    n_foreign = sum(2 * sum(t.tag == "Foreign=Yes" for t in line) > len(line) for line in lines)
    assert n_foreign < 0.005 * len(lines)


def test_token_lists(english):
    assert english.predict([WORDS], layer="upos") == [TAGS]
    assert english.predict([WORDS], layer="lemma") == [WORDS]
    assert english.predict([WORDS], layer="np") == [["O"] * 9]
    assert [tag for _, tag in fasttag.pos_tag(WORDS)][:8] == ["FW"] * 8


@pytest.mark.parametrize("options", [[], ["--confidence"], ["--from", "tokens"]])
def test_the_command(options):
    arguments = ["tag", "--to", "tsv", "--layers", "upos,lemma", *options]
    result = CliRunner().invoke(command, arguments, " ".join(WORDS))
    rows = [line.split("\t")[:3] for line in result.stdout.strip().splitlines()]
    assert rows == [[word, tag, word] for word, tag in zip(WORDS, TAGS, strict=True)]
    assert not result.stderr


def test_arrow():
    pa = pytest.importorskip("pyarrow")
    from fasttag.integrations.arrow import tag_column, tag_table

    assert tag_column(pa.array([WORDS])).to_pylist() == [TAGS]
    assert tag_table([TEXT], layers="lemma")["lemma"].to_pylist() == WORDS
    assert len(tag_table([TEXT], spans="ner")) == 0


def test_spacy():
    pytest.importorskip("spacy")
    from fasttag.integrations.spacy import load

    doc = load()(TEXT)
    assert [(token.pos_, token.lemma_) for token in doc] == list(zip(TAGS, WORDS, strict=True))
    assert not list(doc.noun_chunks)
    assert not doc.ents


def test_handles_are_proper_nouns():
    doc = fasttag.tag_text("@CityBuses still no reply, so I will @complain")
    assert [token.tag for token in doc.tokens if token.text[0] == "@"] == ["PROPN"] * 2


def test_a_constraint_overrules_it(english):
    allowed = [[None, {"NOUN"}, *[None] * 7]]
    assert english.predict([WORDS], layer="upos", allowed=allowed)[0][:3] == ["X", "NOUN", "X"]


def test_an_adapted_model_is_not_second_guessed():
    labels = [("NOUN", "NN")] * 8 + [("PUNCT", ".")]
    tagger = fasttag.load_bundled().partial_fit([WORDS] * 20, [labels] * 20)
    assert tagger.predict([WORDS], layer="upos")[0][1] == "NOUN"


@pytest.mark.parametrize("layer", ["animals", "ner"])
def test_a_users_layer_is_not_second_guessed(layer):
    labels = ["O", "B-CAT", *["O"] * 7]
    tagger = fasttag.load_bundled()
    tagger.fit_layer(layer, [WORDS] * 20, [labels] * 20)
    assert tagger.predict([WORDS], layer=layer) == [labels]
    assert tagger.predict([WORDS], layer="upos") == [TAGS]


@pytest.mark.parametrize("layer", ["np", "ner"])
def test_teaching_one_layer_leaves_the_others_their_rule(layer, tmp_path):
    tagger = fasttag.load_bundled().partial_fit([["Go", "on"]], [["O", "O"]], layer=layer)
    tagger.save(tmp_path / "taught.model")
    for each in (tagger, fasttag.load(tmp_path / "taught.model")):
        assert each.tag_text(TEXT).column("upos") == TAGS
        assert each.tag_text(TEXT).column("feats")[:8] == ["Foreign=Yes"] * 8
