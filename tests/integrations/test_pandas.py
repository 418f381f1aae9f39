import io

import numpy as np
import pytest

import fasttag

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

from fasttag.integrations.pandas import tag_series  # noqa: E402


@pytest.mark.parametrize(
    "dtype", [None, object, "string[python]", "string[pyarrow]", "category", "string_view"], ids=str
)
def test_texts_come_back_aligned(english, texts, dtype):
    rows, index = [None, *texts, np.nan], [7, 7, 5, "x", 3, 2, 1, 0]
    if dtype == "string_view":
        rows[-1], dtype = None, pd.ArrowDtype(pa.string_view())
    frame = pd.DataFrame({"text": pd.Series(rows, index, dtype)})
    frame["tokens"] = tag_series(frame["text"])
    assert frame["tokens"].isna().tolist() == [True, *[False] * len(texts), True]
    for text, tokens in zip(texts, frame["tokens"].dropna(), strict=True):
        expected = [(t.text, t.tag) for sentence in english.tag_text(text) for t in sentence]
        assert [(text[t["start"] : t["end"]], t["tag"]) for t in tokens] == expected


@pytest.mark.parametrize("container", [list, tuple, lambda words: np.array(words, object)])
@pytest.mark.parametrize("missing", [None, np.nan, pd.NA], ids=str)
def test_token_lists_come_back_aligned(english, sentences, container, missing):
    series = pd.Series([missing, *map(container, sentences)], name="words")[::-1]
    tags = tag_series(series, layer="xpos", n_jobs=2)
    assert tags.name == "words" and tags.index.equals(series.index)
    assert tags[0] is pd.NA and series[0] is missing
    assert tags.sort_index().tolist()[1:] == english.predict(sentences, layer="xpos")


def test_rows_may_be_numpys_string_arrays(tiny):
    series = pd.Series([np.array(["dogs", "bark", "."]), np.array(["the", "dog"])])
    assert tag_series(series, tiny).tolist() == [["NOUN", "VERB", "PUNCT"], ["DET", "NOUN"]]


def test_a_missing_token_has_a_missing_tag(tiny):
    series = pd.Series([["dogs", np.nan, "bark", None, "."]])
    assert tag_series(series, tiny)[0] == ["NOUN", None, "VERB", None, "PUNCT"]


def test_tokens_and_tags_explode_together(tiny):
    frame = pd.DataFrame({"text": ["the dog barks", None, "dogs bark ."]})
    frame["word"] = frame["text"].str.split()
    frame["tag"] = tag_series(frame["word"], tiny)
    rows = frame.dropna().explode(["word", "tag"])
    assert rows[rows["tag"] == "NOUN"]["word"].to_dict() == {0: "dog", 2: "dogs"}


def test_tags_survive_parquet(texts, tmp_path):
    frame = pd.DataFrame({"tokens": tag_series(pd.Series([*texts, None]))})
    frame.to_parquet(tmp_path / "tags.parquet")
    read = pd.read_parquet(tmp_path / "tags.parquet", dtype_backend="pyarrow")
    assert read["tokens"].tolist() == frame["tokens"].tolist()


def test_columns_with_no_values(tiny):
    blank = pd.read_csv(io.StringIO("id,text\n1,\n2,\n"))["text"]
    for model in (None, tiny):
        assert tag_series(blank, model).isna().tolist() == [True, True]
        assert tag_series(pd.Series([None]), model).isna().tolist() == [True]
        assert tag_series(pd.Series([], dtype=object), model).empty


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("Dogs bark.", 3),
        ("Dogs bark.", ["dogs"]),
        ("Dogs bark.", b"dogs"),
        ("Dogs bark.", "\ud800"),
        (["dogs"], "Dogs bark."),
        (["dogs"], ["dogs", 3]),
        (["dogs"], [b"dogs"]),
        (["dogs"], [("dogs", "NOUN")]),
        pytest.param(["dogs"], {"dogs", "bark"}, id="set"),  # its order differs between workers
    ],
    ids=ascii,
)
def test_a_bad_row_is_named(good, bad):
    with pytest.raises(TypeError, match="row 'c'"):
        tag_series(pd.Series([good, None, bad], list("abc"), object))


def test_only_a_column_of_text_is_taken():
    with pytest.raises(TypeError, match="Series"):
        tag_series(pd.DataFrame({"text": ["Dogs bark."]}))
    with pytest.raises(TypeError, match="int64"):
        tag_series(pd.Series([1, 2]))


def test_the_plain_calls_take_a_series(english, sentences):
    series = pd.Series(sentences, range(len(sentences), 0, -1))
    assert english.predict(series) == english.predict(sentences)
    assert fasttag.pos_tag_sents(series) == series.map(fasttag.pos_tag).tolist()
    assert fasttag.pos_tag(pd.Series(sentences[0])) == fasttag.pos_tag(sentences[0])
