import math
import random
from collections import Counter

import pytest
from scipy.stats import chi2_contingency

import fasttag

TEXTS = ["The geese flew to the café. A goose saw the old dogs.", "", "The old dog slept."]


@pytest.mark.parametrize("by", ["word", "lemma", "xpos"])
def test_counts_agree_with_a_loop(by):
    docs = list(fasttag.tag_texts(TEXTS))
    assert fasttag.count(iter(docs), by=by) == Counter(x for d in docs for x in d.column(by))
    phrases = (phrase.tokens for doc in docs for phrase in doc.noun_phrases)
    items = (" ".join(t.text if by == "word" else t.layer(by) for t in x) for x in phrases)
    assert fasttag.count(docs, "<np/>", by) == Counter(items)


def test_one_doc_or_sentence_is_counted():
    doc = fasttag.tag_text(TEXTS[0])
    assert fasttag.count(doc)["goose"] == 2
    assert fasttag.count(doc[1], fasttag.Pattern('[upos="NOUN"]')) == {"goose": 1, "dog": 1}
    with pytest.raises(TypeError, match="tag_text"):
        fasttag.count(TEXTS)
    with pytest.raises(ValueError, match="no layer 'stem'"):
        fasttag.count(doc, by="stem")


@pytest.mark.parametrize("totals", [None, (10**6, 10**4)])
def test_keyness_agrees_with_scipy(totals):
    rng = random.Random(0)
    one, other = (Counter(int(rng.expovariate(x)) for _ in range(900)) for x in (0.1, 0.2))
    m, n = totals or (900, 900)
    keywords = fasttag.keyness(one, other, totals=totals)
    assert {x.item for x in keywords} == {*one, *other}
    assert [x.g2 for x in keywords] == sorted((x.g2 for x in keywords), reverse=True)
    for item, a, b, log_ratio, g2 in keywords:
        assert (a, b) == (one[item], other[item])
        table = [[a, m - a], [b, n - b]]
        assert g2 == pytest.approx(chi2_contingency(table, False, "log-likelihood")[0], abs=1e-8)
        assert log_ratio == pytest.approx(math.log2((a or 0.5) / m * n / (b or 0.5)))


def test_keyness_at_the_edges():
    assert fasttag.keyness({}, {}) == []
    assert fasttag.keyness({"a": 2}, {"a": 5}) == [("a", 2, 5, 0, 0)]
    for other in ({}, {"a": -1, "b": 3}):
        with pytest.raises(ValueError, match=r"counted in each|from 0"):
            fasttag.keyness({"a": 1}, other)
