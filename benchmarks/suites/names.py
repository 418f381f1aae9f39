"""The bundled model's names beside spaCy's en_core_web_sm, and terms beside its PhraseMatcher."""

import gzip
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
from fasttag._pipeline.pipeline import pipeline_of
from fasttag._text.batch import Column, TokenBatch, find_spans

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
    "PhraseMatcher's quickest form gives every match as a tuple. With `as_spans` and "
    "`filter_spans` it gives what fasttag does."
)

MakeTerms = Callable[[int], list[str]]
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
    yield from terms(bench, "phrases", partial(own_phrases, bench.text))
    if lists := sorted(bench.names.glob("lists/*.tsv.gz")):
        yield from terms(bench, "organisations", partial(organisations, lists))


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
    together = scores(gold, trimmed(names_of_one_text(sentences), words), TYPES)[-1]
    yield at_least(GOALS[title], f"Names in {title}, read as one text, F1", together)


def names_of_one_text(sentences: Sentences) -> set[Name]:
    batch = TokenBatch(sentences)
    batch.set_texts([0, len(batch)])
    column = pipeline_of(fasttag.load_bundled("en")).column(batch, "ner")
    return find_spans(column, batch.sentence_offsets()).as_set()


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


def terms(bench: Bench, title: str, make: MakeTerms) -> Iterator[Table | Target]:
    systems = {
        OURS: match_with_fasttag,
        "PhraseMatcher, tuples": match_with_spacy,
        "PhraseMatcher, longest spans": partial(match_with_spacy, as_spans=True),
    }
    listed = make(bench.size(N_TERMS))
    jobs = {name: partial(fresh, match, bench.text, listed) for name, match in systems.items()}
    figures = bench.race(jobs, rounds=3)
    columns = {"System": "", "Seconds to add": ".2f", "Tokens/s": ",.0f", "Matches": ",.0f"}
    rows = [[name, *its.values()] for name, its in figures.items()]
    yield Table(f"{len(listed):,} {title}", columns, rows, TERMS_NOTE)
    ours = figures.pop(OURS)
    yield at_most(1, f"Seconds to add the {title}", ours["adding"])
    for name, theirs in figures.items():
        yield at_least(10, f"Rate of matching {title} ÷ {name}", ours["rate"] / theirs["rate"])


def own_phrases(text: Path, n_terms: int) -> list[str]:
    """Return terms of one to four of the text's words, which match often."""
    tokens, listed, rng = [*chain(*read_text(text, LONG))], {}, random.Random(0)
    words = sorted({word for word in tokens if word.isalpha()})
    while len(listed) < n_terms:
        start, length = rng.randrange(len(tokens)), rng.randint(1, 4)
        is_real = rng.random() < 0.1 and length > 1
        own = tokens[start : start + length] if is_real else rng.choices(words, k=length)
        if all(map(str.isalpha, own)):
            listed[" ".join(own)] = None
    return list(listed)


def organisations(paths: list[Path], n_terms: int) -> list[str]:
    """Return a sample of listed names, which seldom match."""
    lines = (line for x in paths for line in gzip.decompress(x.read_bytes()).decode().splitlines())
    return random.Random(0).sample(sorted({line.partition("\t")[0] for line in lines}), n_terms)


def paragraphs_of(text: Path) -> tuple[list[str], int]:
    sentences = read_text(text, LONG)
    return as_paragraphs(sentences), sum(map(len, sentences))


def match_with_fasttag(text: Path, listed: list[str]) -> Figures:
    paragraphs, n_tokens = paragraphs_of(text)
    tagger = fasttag.load_language("en")
    tagger.tag_text("Load.")
    _, adding = timed(tagger.add_terms, {"TERM": listed})
    docs = list(tagger.tag_texts(paragraphs))
    n_found, seconds = timed(lambda: sum(len(doc.spans("term")) for doc in docs))
    return {"adding": adding, "rate": n_tokens / seconds, "found": n_found}


def match_with_spacy(text: Path, listed: list[str], as_spans: bool = False) -> Figures:
    import spacy
    from spacy.matcher import PhraseMatcher
    from spacy.util import filter_spans

    paragraphs, n_tokens = paragraphs_of(text)
    nlp = spacy.blank("en")
    matcher = PhraseMatcher(nlp.vocab)
    _, adding = timed(lambda: matcher.add("TERM", list(nlp.tokenizer.pipe(listed))))
    docs = list(nlp.tokenizer.pipe(paragraphs))
    find = (lambda doc: filter_spans(matcher(doc, as_spans=True))) if as_spans else matcher
    n_found, seconds = timed(lambda: sum(len(find(doc)) for doc in docs))
    return {"adding": adding, "rate": n_tokens / seconds, "found": n_found}
