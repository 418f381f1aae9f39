"""What a file means is settled once, and where two readings differ an error names both."""

import csv
import json
import random

import pytest

import fasttag
from fasttag._io import delimited


def saved(path, content):
    text = content if isinstance(content, str) else "".join(json.dumps(x) + "\n" for x in content)
    path.write_text(text, "utf-8", newline="")
    return path


def marked(path, content=None, **options):
    """Return each word that has a tag other than O, with its tag."""
    path = path if content is None else saved(path, content)
    corpus = fasttag.read_corpus(path, tagger=fasttag.load_bundled(), **options)
    pairs = (zip(*x, strict=True) for x in zip(corpus.tokens, corpus.labels, strict=True))
    return [f"{word}/{tag}" for sentence in pairs for word, tag in sentence if tag != "O"]


def test_only_our_own_tables_lose_an_apostrophe(tmp_path):
    path = saved(tmp_path / "a.csv", "id,text\n1,'-ing' is a suffix\n")
    assert list(fasttag.read_texts(path, "text")) == [(1, "'-ing' is a suffix")]
    assert marked(tmp_path / "b.csv", "word,tag\n'-ing,X\n") == ["'-ing/X"]


def test_a_late_quote_does_not_merge_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_SAMPLE_SIZE", 100)
    start = 'id\ttext\n1\t"A ""fine"" day"\n' + "2\tplain\n" * 40
    path = saved(tmp_path / "a.tsv", start + '3\t"Never again\n4\tfine\n5\tit was 12"\n')
    with pytest.raises(ValueError, match=r"line 43: .*quoting="):
        list(fasttag.read_texts(path, "text"))


def test_rows_above_a_seeming_header_do_not_vanish(tmp_path):
    path = saved(tmp_path / "a.csv", "1,Good\n2,Bad\n3,Text\n4,Fine\n")
    with pytest.raises(ValueError, match="line 1: this may be a row or a title"):
        list(fasttag.read_texts(path, "text"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "#FORMAT=WebAnno TSV 3.3\n\n#Text=Ana\n1-1\t0-3\tAna\tPER\n", "WebAnno"),
        ("a.csv", "id,tokens,ner_tags\n0,['Ana' 'left'],[1 0]\n", "Hugging Face"),
        ("a.csv", "text,label\nIt was very good,pos\nIt was not good,neg\n", "whole texts"),
        ("a.txt", "Hà_Nội B_LOC\nViệt_Nam B_LOC\n", r"wordtag.*columns"),
        ("a.txt", "Ana\tB-PER\tO\nleft\tO\tO\n", "no spans, and column 2"),
        ("a.txt", "A\tB-ORG\tO\nB\tI-ORG\tB-LOC\nC\tB-LOC\tO\n", "fewer spans, and column 2"),
        ("a.txt", "Ana\tNNP\t_\nleft\tVBD\t_\n", "no tags, and column 2"),
        ("a.txt", "Ana NNP --\nleft VBD --\n", "no tags, and column 2"),
    ],
    ids=range(8),
)
def test_nonsense_is_refused_by_name(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        marked(tmp_path / name, content)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "Hà_Nội B_LOC\nViệt_Nam B_LOC\nthủ_đô O\n", ["Hà_Nội/B_LOC", "Việt_Nam/B_LOC"]),
        ("a.tsv", "aspirin\tB-Drug name\nhelps\tO\n", ["aspirin/B-Drug name"]),
        ("a.json", '[["Ana left.", {"entities": [[0, 3, " PER "]]}]]', ["Ana/B-PER"]),
        (
            "a.jsonl",
            [{"text": "We left."}] * 300 + [{"text": "Ana left.", "label": [[0, 3, "PER"]]}],
            ["Ana/B-PER"],
        ),
        (
            "a.jsonl",
            [{"text": "Ana left.", "tokens": ["Ana", "left", "."], "label": [[0, 3, "PER"]]}],
            ["Ana/B-PER"],
        ),
        (
            "a.jsonl",
            [
                {"tokens": ["Go"], "tags": ["O"], "links": []},
                {"tokens": ["Ana"], "tags": ["B-PER"], "links": [[0, 1]]},
            ],
            ["Ana/B-PER"],
        ),
        (
            "a.jsonl",
            [{"text": "Ana saw Anabel and Ana.", "entities": [{"text": "Ana", "label": "PER"}]}],
            ["Ana/B-PER"] * 2,
        ),
    ],
    ids=range(7),
)
def test_ordinary_files_are_read(tmp_path, name, content, expected):
    assert marked(tmp_path / name, content) == expected


def test_one_key_of_spans_is_read(tmp_path):
    record = {"text": "Ana saw Bob.", "label": [[0, 3, "PER"]]}
    record |= {"predictions": [[4, 7, "X"]], "spans": [[8, 11, "Y"]]}
    with pytest.warns(UserWarning, match="under 'label', and not 'predictions', 'spans'"):
        assert marked(tmp_path / "a.jsonl", [record]) == ["Ana/B-PER"]
    assert marked(tmp_path / "a.jsonl", layers="spans") == ["Bob/B-Y"]


def test_one_unit_of_offsets_holds_for_a_file(tmp_path):
    path, doubtful = tmp_path / "a.jsonl", {"text": "😀😀😀😀 Ann and Bob left."}
    doubtful["label"] = [[9, 12, "PER"]]
    with pytest.raises(ValueError, match=r"'and' with .*characters.*'Ann' with .*utf16"):
        marked(path, [doubtful])
    assert marked(path, offsets="utf16") == ["Ann/B-PER"]
    clear = {"text": "😀 Maria left.", "label": [[3, 8, "PER"]]}
    assert marked(path, [doubtful, clear]) == ["Ann/B-PER", "Maria/B-PER"]
    graphemes = {"text": "Hi.\r\nHo.\r\nMaria left.", "label": [[8, 13, "PER"]]}
    assert marked(path, [graphemes]) == ["Maria/B-PER"]


def studio_span(start, end, text, label):
    return {"start": start, "end": end, "text": text, "labels": [label]}


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_label_studios_short_exports_give_the_newest_annotation(tmp_path, suffix):
    task = {"id": 1, "url": "https://example.org/Ana/a-long-address", "body": "Ana saw Bob."}
    rows = [
        task | {"annotator": i, "annotation_id": i, "updated_at": f"2026-0{month}", "label": [span]}
        for i, month, span in [
            (1, 5, studio_span(0, 3, "Ana", "PER")),
            (2, 4, studio_span(8, 11, "Bob", "OLD")),
        ]
    ]
    with open(path := tmp_path / f"a.{suffix}", "w", newline="") as file:
        if suffix == "json":
            json.dump(rows, file)
        else:
            cells = [(x | {"label": json.dumps(x["label"])}).values() for x in rows]
            csv.writer(file).writerows([rows[0], *cells])
    with pytest.warns(UserWarning, match="older annotations"):
        assert marked(path) == ["Ana/B-PER"]


def test_one_of_label_studios_sets_of_labels_is_read(tmp_path):
    results = [
        {"from_name": name, "to_name": "body", "type": "labels", "value": span}
        for name, span in {
            "who": studio_span(0, 3, "Ana", "PER"),
            "what": studio_span(4, 7, "saw", "ACT"),
        }.items()
    ]
    data = {"title": "Ana saw something far longer", "body": "Ana saw Bob."}
    path = saved(tmp_path / "a.json", [{"data": data, "annotations": [{"result": results}]}])
    with pytest.raises(ValueError, match="'who', 'what': choose one"):
        marked(path)
    assert marked(path, layers="what") == ["saw/B-ACT"]
    corpus = fasttag.read_corpus(path, layers="who", tagger=fasttag.load_bundled())
    assert corpus.tokens == [["Ana", "saw", "Bob", "."]]


WORDS = ["The", "dogs", "don't", "Ada Byron", '"', "=A1", "'-x", "a&b", "<", "1/2", "é", "#", "."]


@pytest.mark.parametrize(
    "format", ["conllu", "vrt", "tsv", "csv", "jsonl", "json", "parquet", "inline"]
)
@pytest.mark.parametrize("seed", range(4))
def test_what_tag_writes_is_read_back(tmp_path, format, seed):
    if format == "parquet":
        pytest.importorskip("pyarrow")
    rng = random.Random(seed)
    text = " ".join(rng.choices([*WORDS, ".", "\n\n"], k=300))
    layers = ("upos", *rng.sample(["xpos", "lemma", "np", "ner"], seed))
    path = tmp_path / f"tagged.{format}"
    fasttag.tag_file(saved(tmp_path / "a.txt", text), path, layers=layers, to=format)
    corpus, doc = fasttag.read_corpus(path, layers=layers), fasttag.tag_text(text)
    assert corpus.tokens == [[token.text for token in sentence] for sentence in doc]
    assert corpus.labels == [[tuple(map(x.layer, layers)) for x in sentence] for sentence in doc]
