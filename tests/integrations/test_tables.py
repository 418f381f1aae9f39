"""`tag_table` and `tag_frame`, and that every entry point gives the same result."""

import ast

import pytest

import fasttag

pa = pytest.importorskip("pyarrow")
pd = pytest.importorskip("pandas")

from fasttag.integrations.arrow import tag_column, tag_table  # noqa: E402
from fasttag.integrations.pandas import tag_frame, tag_series  # noqa: E402

TEXTS = [
    "Ada Byron didn't feed the grey geese. They flew <b>away</b>.",
    "",
    "😀 The café's owners were identiﬁed in São Paulo.\n\nShe's gone.",
]
LAYERS = ("upos", "xpos", "feats", "lemma", "np", "ner")


def numbered_sentences(texts):
    sentences = [(i, s) for i, text in enumerate(texts) if text for s in fasttag.tag_text(text)]
    return [(i, number, s) for number, (i, s) in enumerate(sentences, 1)]


def rows(table):
    return [tuple(row.values()) for row in table.to_pylist()]


@pytest.mark.parametrize("container", [list, iter, pa.array, pd.Series])
@pytest.mark.parametrize("n_copies", [1, 2500])
def test_the_table_of_words_is_that_of_the_docs(container, n_copies):
    texts = [None, *TEXTS] * n_copies
    table = tag_table(container(texts), layers=LAYERS, n_jobs=2)
    table.validate(full=True)
    assert table.column_names == ["id", "sentence", "word", *LAYERS, "start", "end"]
    expected = [
        (i + len(texts) - 4, n + 4 * (n_copies - 1), t.text, *map(t.layer, LAYERS), t.start, t.end)
        for i, n, sentence in numbered_sentences(texts[-4:])
        for t in sentence
    ]
    assert len(table) == n_copies * len(expected) and rows(table[-len(expected) :]) == expected


@pytest.mark.parametrize("layer", ["np", "ner"])
def test_the_table_of_spans_is_that_of_the_docs(layer):
    table = tag_table(TEXTS, spans=layer)
    assert table.column_names == ["id", "sentence", "text", "label", "start", "end"]
    assert rows(table) == [
        (i, number, span.text, span.label, span.start, span.end)
        for i, number, sentence in numbered_sentences(TEXTS)
        for span in sentence.spans(layer)
    ]


@pytest.mark.parametrize("options", [{"layers": LAYERS}, {"spans": "np"}])
def test_it_is_the_commands_table(tmp_path, options):
    pd.DataFrame({"n": range(3), "text": TEXTS}).to_parquet(source := tmp_path / "in.parquet")
    fasttag.tag_file(source, tmp_path / "o.parquet", text_column="text", id_column="n", **options)
    written = pd.read_parquet(tmp_path / "o.parquet")
    pd.testing.assert_frame_equal(tag_frame(pd.Series(TEXTS), **options), written)


def test_the_other_entry_points_agree():
    spacy_load = pytest.importorskip("fasttag.integrations.spacy").load
    analyzer = pytest.importorskip("fasttag.integrations.sklearn").LemmaAnalyzer
    lemmas = [fasttag.tag_text(text).column("lemma") for text in TEXTS]
    column = tag_column(pa.array(TEXTS), layer="lemma").to_pylist()
    assert [[token["tag"] for token in row] for row in column] == lemmas
    assert list(map(analyzer(None, lowercase=False), TEXTS)) == lemmas
    docs = spacy_load().pipe(TEXTS)
    assert [[token.lemma_ for token in doc if not token.is_space] for doc in docs] == lemmas


def test_lists_of_tokens_have_no_offsets():
    column = pa.array([["The", None, "geese", "flew"], None, [], ["We", "ran"]])
    assert rows(tag_table(column, layers="lemma")[2:4]) == [
        (0, 1, "flew", "fly"),
        (3, 2, "We", "we"),
    ]
    assert rows(tag_table(column, spans="np")) == [(0, 1, "The geese", "NP"), (3, 2, "We", "NP")]


@pytest.mark.parametrize("texts", [[], [None], [float("nan"), pd.NA, ""]])
def test_missing_values_give_no_rows(texts):
    table = tag_table(texts, layers=("upos", "lemma"))
    assert len(table) == 0 and table.schema == tag_table(["a"], layers=("upos", "lemma")).schema


def test_half_an_emoji_is_replaced():
    assert tag_table(["Cut \ud83d"])["word"].to_pylist() == ["Cut", "\ufffd"]


@pytest.mark.parametrize(
    ("texts", "options", "error", "message"),
    [
        (["a", 3], {}, TypeError, "text 1"),
        (["a", None, b"b"], {}, TypeError, "text 2"),
        ("a", {}, TypeError, "tag_text"),
        (["a"], {"layers": "stem"}, ValueError, "no layer 'stem'"),
        (["a"], {"spans": "upos"}, ValueError, "no spans"),
        (["a"], {"spans": "np", "layers": "upos"}, ValueError, "not both"),
    ],
)
def test_bad_input(texts, options, error, message):
    with pytest.raises(error, match=message):
        tag_table(texts, **options)


def test_a_frame_has_the_index_for_ids():
    frame = tag_frame(pd.Series(["We ran.", None, "Go"], index=["x", "y", "x"]), layers="lemma")
    assert frame[["id", "sentence", "lemma"]].values.tolist() == [
        ["x", 1, "we"],
        ["x", 1, "run"],
        ["x", 1, "."],
        ["x", 2, "go"],
    ]


def test_a_view_of_strings_may_have_a_bad_row():
    column = pa.array([b"Go", b"\xff", b"Run"], pa.binary_view()).view(pa.string_view())
    assert tag_table(column, errors="null")["id"].to_pylist() == [0, 2]
    assert tag_column(column, errors="null").is_null().to_pylist() == [False, True, False]


@pytest.mark.parametrize("row", ["Dogs bark. " * 400, ["Dogs", "bark", "."] * 400])
def test_a_tagged_series_is_stored_whole(tmp_path, row):
    frame = pd.DataFrame({"tags": tag_series(pd.Series([row, None, row]))})
    expected = frame["tags"][0]
    for own in (frame, pd.concat([frame, frame])[:3], frame.iloc[[0, 1]].copy()):
        own.to_csv(tmp_path / "tags.csv")
        own.to_parquet(tmp_path / "tags.parquet")
        assert ast.literal_eval(pd.read_csv(tmp_path / "tags.csv")["tags"][0]) == expected
        assert pd.read_parquet(tmp_path / "tags.parquet")["tags"][0].tolist() == expected
