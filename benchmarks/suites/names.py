"""The bundled model's names beside spaCy's en_core_web_sm, and terms beside its PhraseMatcher."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, chain
from pathlib import Path

import numpy as np

import fasttag
from benchmarks.bench import LONG, Bench
from benchmarks.processes import Figures, fresh, timed
from benchmarks.report import Table, Target, at_least, at_most
from benchmarks.systems import Sentences
from benchmarks.text import as_paragraphs, read_text
from fasttag._text.batch import Column, find_spans

TYPES = ("PER", "ORG", "LOC")
SPACY_TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}
OURS, THEIRS = "fasttag", "en_core_web_sm"
GOALS = {"test/ewt": 79.5, "dev/redocred": 86}
N_TERMS = 100_000
SCORES_NOTE = (
    "Exact spans, on gold tokens. spaCy's PERSON is PER, and its GPE, LOC and FAC are LOC. A "
    "leading `the` and a trailing `'s` or stop are trimmed, for gold and both systems."
)
RATES_NOTE = "From raw paragraphs, first pass. spaCy runs only its tokenizer and `ner`."
TERMS_NOTE = (
    "A call for each paragraph, which is already cut. fasttag gives the longest matches as spans. "
    "PhraseMatcher's quickest form gives every match as a tuple, and the target is set against "
    "that. With `as_spans` and `filter_spans` it gives what fasttag does."
)

Name = tuple[str, int, int]
"""A name's type, and its start and stop among all the tokens of a file."""


def run(bench: Bench) -> Iterator[Table | Target]:
    if bench.names is None:
        return
    for title in GOALS:
        corpus = fasttag.read_corpus(bench.names / f"{title}.iob2")
        n_sentences = bench.size(len(corpus.tokens))
        yield from accuracies(title, corpus.tokens[:n_sentences], corpus.labels[:n_sentences])
    yield from rates(bench)
    yield from terms(bench)


def accuracies(title: str, sentences: Sentences, tags: Sentences) -> Iterator[Table | Target]:
    words = [*chain(*sentences)]
    gold = trimmed(marked_names(tags), words)
    ours = marked_names(fasttag.load_bundled("en").predict(sentences, layer="ner"))
    found = trimmed(ours, words), trimmed(spacy_names(sentences), words)
    rows = [
        [label, *(figure for names in found for figure in scores(gold, names, types))]
        for label, types in {**{label: [label] for label in TYPES}, "All three": TYPES}.items()
    ]
    measures = (f"{system} {measure}" for system in (OURS, THEIRS) for measure in ("P", "R", "F1"))
    columns = {"Type": "", **dict.fromkeys(measures, ".1f")}
    yield Table(f"Names in {title}", columns, rows, SCORES_NOTE)
    yield at_least(GOALS[title], f"Names in {title}, F1", rows[-1][3])


def scores(gold: set[Name], found: set[Name], types: Sequence[str]) -> list[float]:
    """Return the precision, recall and F1 of the names of these types, in percent."""
    n_right, n_found, n_gold = (
        sum(label in types for label, _, _ in names) for names in (gold & found, found, gold)
    )
    return [100 * n_right / (n or 1) for n in (n_found, n_gold, (n_found + n_gold) / 2)]


def trimmed(names: Iterable[Name], words: list[str]) -> set[Name]:
    result = set()
    for label, start, stop in names:
        start += stop > start + 1 and words[start].lower() == "the"
        stop -= stop > start + 1 and words[stop - 1] in ("'s", "’s", ".")
        result.add((label, start, stop))
    return result


def marked_names(tags: Sentences) -> set[Name]:
    return find_spans(Column.of(chain(*tags)), np.cumsum([0, *map(len, tags)])).as_set()


def spacy_names(sentences: Sentences) -> Iterator[Name]:
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.load(THEIRS)
    docs = nlp.pipe(Doc(nlp.vocab, words) for words in sentences)
    for offset, doc in zip(accumulate(map(len, sentences), initial=0), docs, strict=False):
        for name in doc.ents:
            yield SPACY_TYPES.get(name.label_, "MISC"), offset + name.start, offset + name.end


def rates(bench: Bench) -> Iterator[Table | Target]:
    fast, slow = bench.raw_text_rates({OURS: load_fasttag, THEIRS: load_spacy}, LONG).values()
    columns, rows = {"System": "", "Tokens/s": ",.0f"}, [[OURS, fast], [THEIRS, slow]]
    yield Table("Names alone", columns, rows, RATES_NOTE)
    yield at_least(150, f"Rate, {OURS} ÷ {THEIRS}", fast / slow)


def load_fasttag() -> Callable[[list[str]], int]:
    tagger = fasttag.load_bundled("en")

    def names(text: str) -> list[list[fasttag.Span]]:
        return [sentence.spans("ner") for sentence in tagger.tag_text(text)]

    names("Load.")
    return lambda paragraphs: sum(len(found) for text in paragraphs for found in names(text))


def load_spacy() -> Callable[[list[str]], int]:
    import spacy

    nlp = spacy.load(THEIRS, enable=["ner"])
    nlp("Load.")
    return lambda paragraphs: sum(len(doc.ents) for doc in nlp.pipe(paragraphs))


def terms(bench: Bench) -> Iterator[Table | Target]:
    systems = {
        OURS: match_with_fasttag,
        "PhraseMatcher, tuples": match_with_spacy,
        "PhraseMatcher, longest spans": partial(match_with_spacy, as_spans=True),
    }
    jobs = {name: partial(fresh, f, bench.text, bench.size(N_TERMS)) for name, f in systems.items()}
    ours, theirs, _ = (figures := bench.race(jobs, rounds=3)).values()
    columns = {"System": "", "Seconds to add": ".2f", "Tokens/s": ",.0f", "Matches": ",.0f"}
    rows = [[name, *its.values()] for name, its in figures.items()]
    yield Table(f"{N_TERMS:,} terms", columns, rows, TERMS_NOTE)
    yield at_most(1, "Seconds to add the terms", ours["adding"])
    yield at_least(10, "Rate of matching ÷ PhraseMatcher", ours["rate"] / theirs["rate"])


def terms_and_texts(text: Path, n_terms: int) -> tuple[list[str], list[str], int]:
    """Return terms of one to four of the text's words, its paragraphs, and its number of tokens."""
    sentences, rng = read_text(text, LONG), random.Random(0)
    tokens, listed = [*chain(*sentences)], {}
    words = sorted({word for word in tokens if word.isalpha()})
    while len(listed) < n_terms:
        start, length = rng.randrange(len(tokens)), rng.randint(1, 4)
        is_real = rng.random() < 0.1 and length > 1
        own = tokens[start : start + length] if is_real else rng.choices(words, k=length)
        if all(map(str.isalpha, own)):
            listed[" ".join(own)] = None
    return list(listed), as_paragraphs(sentences), len(tokens)


def match_with_fasttag(text: Path, n_terms: int) -> Figures:
    listed, paragraphs, n_tokens = terms_and_texts(text, n_terms)
    tagger = fasttag.load_language("en")
    tagger.tag_text("Load.")
    _, adding = timed(tagger.add_terms, {"TERM": listed})
    docs = list(tagger.tag_texts(paragraphs))
    n_found, seconds = timed(lambda: sum(len(doc.spans("term")) for doc in docs))
    return {"adding": adding, "rate": n_tokens / seconds, "found": n_found}


def match_with_spacy(text: Path, n_terms: int, as_spans: bool = False) -> Figures:
    import spacy
    from spacy.matcher import PhraseMatcher
    from spacy.util import filter_spans

    listed, paragraphs, n_tokens = terms_and_texts(text, n_terms)
    nlp = spacy.blank("en")
    matcher = PhraseMatcher(nlp.vocab)
    _, adding = timed(lambda: matcher.add("TERM", list(nlp.tokenizer.pipe(listed))))
    docs = list(nlp.tokenizer.pipe(paragraphs))
    find = (lambda doc: filter_spans(matcher(doc, as_spans=True))) if as_spans else matcher
    n_found, seconds = timed(lambda: sum(len(find(doc)) for doc in docs))
    return {"adding": adding, "rate": n_tokens / seconds, "found": n_found}
