import pytest

blob = pytest.importorskip("textblob.blob")

from fasttag.integrations.textblob import NounPhraseExtractor, Tagger  # noqa: E402

TEXT = "She fed the grey geese."


def test_a_blob_takes_the_tagger_and_the_extractor():
    options = {"pos_tagger": Tagger(), "np_extractor": NounPhraseExtractor()}
    assert blob.TextBlob(TEXT, **options).noun_phrases == ["the grey geese"]
    tags = blob.Sentence(TEXT, **options).tags
    assert tags == list(zip(TEXT[:-1].split(), ["PRP", "VBD", "DT", "JJ", "NNS"], strict=True))
