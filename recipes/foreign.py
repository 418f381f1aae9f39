"""Train the English model's test of language, and put it in a model.

It is a logistic regression over sentences, whose features are sums over their words. So each word
has one weight, and a sentence is foreign if its words' weights add up to more than a threshold.
"""

from __future__ import annotations

import random
import sysconfig
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from faker import Faker
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import fasttag
from fasttag._chain.features import TemplateFeatures
from fasttag._models import catalogue
from fasttag._pipeline.pipeline import Pipeline
from fasttag._text.english.gates import FEATURE_SET, EnglishRules
from fasttag._text.english.rules import N_FEATURES, word_features
from fasttag._text.folding import fold
from recipes.jargon import CLINICAL, DISHES, JARGON
from recipes.lexicons import inflections, spacy_table
from recipes.texts import TEXTS, key_of, sentences_of

# All are under CC BY-SA 4.0. Czech, Welsh, Galician, Turkish, Hebrew and Tamil are left to measure.
TREEBANKS = {
    "Chinese-GSDSimp": "dev",
    "French-GSD": "dev",
    "German-GSD": "dev",
    "Japanese-GSD": "dev",
    "Korean-Kaist": "dev",
    "Portuguese-Bosque": "dev",
    "Spanish-GSD": "dev",
    "Thai-TUD": "dev",
    "Vietnamese-VTB": "dev",
}
LOCALES = ["de_DE", "es_ES", "fr_FR", "it_IT", "nl_NL", "pl_PL", "pt_BR"]
PARTICLES = ["", "von", "von der", "van", "van den", "de", "de la", "del", "da", "dos", "di", "le"]
LINKS = ["and", "or", "in", "to", "with"]
MAX_SENTENCES = 1000  # of each
TEXT_SHARE = 0.5  # of the English that the tagger learns from
MIN_WORDS = 4
RARE = -15  # the log probability of an English word
N_CODE_LINES, N_JARGON_LINES = 20_000, 3000
PIECE_WORDS = 7  # treebanks' sentences are long, and the short ones are the hard ones

# A feature with a small value is strongly regularised, so that the test leans on what holds in any
# language: that its words are short, and yet rare in English.
OWN_VALUE, PAIR_VALUE, LENGTH_VALUE = 0.5, 0.15, 0.3
REGULARISATION = 0.3  # scikit-learn's C
LEANING = 0.5  # log-odds for another language, as the English examples are so many
COMMA_WEIGHT = -4  # log-odds, in a line with no stop. The treebanks' dev sets lose 0.03% by it
SCALE = 16  # stored weights are integers, in this many parts of a unit of log-odds
N_LENGTHS = 16
# As `LinearLanguageTest` numbers the kinds of word.
FIRST_CODE, FIRST_OTHER_SCRIPT, N_KINDS = (n * N_LENGTHS for n in (4, 6, 8))

SLANG = """
    u ur r y k ya yu n im ive dont cant didnt thats whats gonna wanna gotta dunno lemme gimme ima
    imma lol lmao lmfao rofl haha hehe omg omfg wtf wth smh tbh imo imho idk idc ikr ngl btw fyi irl
    rn af fr brb ttyl nvm jk np ty thx tnx plz pls ok okay yea yeh yup nah nope cuz coz bc tho thru
    ppl bf gf bro bruh dude sis fam bae luv wat wut wen da dat dis dem sum1 2day tmrw tmr nite gud
    prob prolly def rly sry srsly kinda sorta lil sus meh ugh hmm ew yay aww xo xoxo msg pic pics
    vid
"""

Features = dict[str, float]


def with_english_rules(pipeline: Pipeline, treebanks: Path, texts: Path, names: Path) -> Pipeline:
    """Return the pipeline with the English rules on all its layers, and their credits.

    `treebanks` holds the folders UD_English-EWT and those of `TREEBANKS`, `texts` the untagged
    texts, and `names` the training files of the layer `ner`.
    """
    treebank = _read(treebanks, "English-EWT", "train")
    sentences = treebank.tokens
    features = pipeline.first.model.features
    assert isinstance(features, TemplateFeatures)
    english = list(_english_sentences(pipeline, treebanks, texts, names))
    english += [*_pieces_with_rare_words(english), *_with_foreign_names(pipeline, sentences)]
    english += [*_in_slang(sentences), *_with_names_swapped(treebank)]
    english += [*_lines_of_code(pipeline), *_in_jargon(english)]
    foreign = list(_foreign_sentences(pipeline, treebanks))
    test = train_test(english, foreign, list(features.attributes.lexicon_words))
    section = {"layers": [*pipeline.layers, *pipeline.derived_layers], "language_test": test}
    card = {**(pipeline.card or {}), "lang": "en", "test of language": _credits()}
    words = pipeline.first.model.features.attributes.lexicon_words
    return replace(pipeline, english=EnglishRules.from_section(section, words), card=card)


def _in_slang(sentences: list[list[str]]) -> Iterator[list[str]]:
    """Yield short pieces in lower case, in which half the words are as people type them in chat."""
    rng, slang = random.Random(0), SLANG.split()
    for words in rng.sample(sentences, len(sentences) // 4):
        first = rng.randrange(len(words))
        piece = words[first : first + PIECE_WORDS]
        yield [rng.choice(slang) if rng.random() < 0.5 else word.lower() for word in piece]


def _lines_of_code(pipeline: Pipeline) -> list[list[str]]:
    """Return lines of Python's standard library, without those that their signs decide."""
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = {line.strip() for path in paths for line in path.read_text("utf-8").splitlines()}
    code = sorted(line for line in lines if line.isascii() and not {*line} & {*"#={}"})
    text = "\n".join(random.Random(0).sample(code, min(N_CODE_LINES, len(code))))
    return pipeline.segment(text, line_sentences=True).batch.to_lists()


def _in_jargon(sentences: list[list[str]]) -> Iterator[list[str]]:
    """Yield lines as notes and menus have them: jargon and longer words, with no small ones."""
    rng = random.Random(0)
    words = [word for word in chain(*sentences) if word.islower() and len(word) > 3]
    for jargon in (CLINICAL.split(), DISHES.split()):
        for _ in range(N_JARGON_LINES):
            yield [rng.choice(rng.choice([jargon, jargon, words])) for _ in range(PIECE_WORDS)]


def train_test(
    english: list[list[str]], foreign: list[list[str]], lexicon_words: list[str]
) -> dict[str, Any]:
    """Fit the regression, and return it as the model file's section."""
    listed_words = {word for word in lexicon_words if _is_listed(word)}
    by_word, by_feature = DictVectorizer(), DictVectorizer()
    counts = by_word.fit_transform(
        Counter(word for word in sentence if any(map(str.isalpha, word)))
        for sentence in english + foreign
    )
    words = by_feature.fit_transform(
        _features(fold(word), listed_words) for word in by_word.feature_names_
    )
    regression = LogisticRegression(C=REGULARISATION, solver="liblinear", intercept_scaling=10)
    sentences = counts @ words
    sentences.indices, sentences.indptr = (
        x.astype(np.int32) for x in (sentences.indices, sentences.indptr)
    )
    regression.fit(sentences, [False] * len(english) + [True] * len(foreign))
    weights = dict(zip(by_feature.feature_names_, regression.coef_[0].tolist(), strict=True))

    def weigh(features: Features) -> int:
        return round(SCALE * sum(weights.get(name, 0) * x for name, x in features.items()))

    listed = np.zeros((len(lexicon_words), 2), np.int8)
    for i, word in enumerate(lexicon_words):
        if word in listed_words:
            pair = [weigh(_listed_features(word, has_capital)) for has_capital in (False, True)]
            listed[i] = np.clip(pair, -127, 127) if any(pair) else (-1, 0)  # zeros mean unlisted
    return {
        "feature_set": FEATURE_SET,
        "threshold": round(-SCALE * (float(regression.intercept_[0]) + LEANING)),
        "comma_weight": round(SCALE * COMMA_WEIGHT),
        "listed": listed,
        "jargon": " ".join(sorted(JARGON - listed_words)),
        "weights": np.array([weigh(_spelling_features([i])) for i in range(N_FEATURES)], np.int16),
    }


def _is_listed(word: str) -> bool:
    """Return True if a lexicon's word is in lower case, with letters and no digits or signs."""
    lower, (kind, *_) = word_features(word)
    return lower == word and kind < FIRST_CODE and any(map(str.isalpha, word))


def _features(word: str, listed_words: set[str]) -> Features:
    lower, numbers = word_features(word)
    if lower in listed_words:
        return _listed_features(lower, word[0].isupper())
    return {} if lower in JARGON else _spelling_features(numbers)


def _spelling_features(numbers: list[int]) -> Features:
    """Return the features behind `word_features`' numbers. Kinds of one script share weights."""
    features: dict[str, float] = {}
    for number in numbers:
        if number >= N_KINDS:
            features[f"pair {number}"] = features.get(f"pair {number}", 0) + PAIR_VALUE
            continue
        case, length = divmod(number, N_LENGTHS)
        features |= {f"script {case // 2}": 1, f"case {case}": 1}
        features |= {f"case {case}, over {n}": LENGTH_VALUE for n in range(1, length)}
    return features


def _listed_features(word: str, has_capital: bool) -> Features:
    log_probabilities = spacy_table("en_lexeme_prob")
    rarity, as_name = (-log_probabilities.get(form, -20) for form in (word, word.title()))
    kind = f"capital {has_capital}, inflected {word in _inflected_forms()}"
    features = {
        kind: 1,
        f"{kind}, length {min(len(word), 7)}": 1,
        f"{kind}, name {as_name < rarity}": 1,
        f"{kind}, ascii {word.isascii()}": 1,
        f"{kind}, jargon": word in JARGON,
        f"word {word}": OWN_VALUE / (1 + has_capital),
    }
    features |= {f"{kind}, rarer than {n}": LENGTH_VALUE for n in range(4, int(rarity))}
    if not has_capital and word not in _inflected_forms():
        features |= _spelling_features(word_features(word)[1][1:])
    return features


@cache
def _inflected_forms() -> frozenset[str]:
    return frozenset(form for form, _, _ in inflections())


def _english_sentences(
    pipeline: Pipeline, treebanks: Path, texts: Path, names: Path
) -> Iterator[list[str]]:
    train, dev, test = (
        _read(treebanks, "English-EWT", part).tokens for part in ("train", "dev", "test")
    )
    held_out = {key_of("".join(sentence)) for sentence in (*dev, *test)}
    yield from train
    for path in sorted(names.glob("*.iob2")):
        sentences = fasttag.read_corpus(path).tokens
        yield from (words for words in sentences if key_of("".join(words)) not in held_out)
    for text in (text for text in TEXTS if text.path.startswith(("genres", "masc"))):
        text = replace(text, n_tokens=int(text.n_tokens * TEXT_SHARE))
        yield from sentences_of(text, texts, pipeline.require_segmenter(), held_out)


def _pieces_with_rare_words(sentences: list[list[str]]) -> list[list[str]]:
    """Return the hard cases of English: jargon and misspellings, with few words around them."""
    log_probabilities = spacy_table("en_lexeme_prob")
    pieces = (
        sentence[start : start + MIN_WORDS]
        for sentence in sentences
        for start in range(0, len(sentence), MIN_WORDS)
    )
    return [
        piece
        for piece in pieces
        if all(map(str.isascii, piece))
        and any(word.islower() and log_probabilities.get(word, -20) < RARE for word in piece)
    ]


def _with_foreign_names(pipeline: Pipeline, sentences: list[list[str]]) -> Iterator[list[str]]:
    """Yield short English sentences, each with made-up people or an address from abroad."""
    faker = Faker(LOCALES)
    faker.seed_instance(0)
    for i, sentence in enumerate(s for s in sentences if 3 <= len(s) <= PIECE_WORDS):
        local = faker[LOCALES[i % len(LOCALES)]]
        text = f"{local.name()}, {local.name()}" if i % 2 else local.address().replace("\n", ", ")
        yield [*chain(*pipeline.segment(text).batch.to_lists()), *sentence]


def _with_names_swapped(corpus: fasttag.Corpus) -> Iterator[list[str]]:
    """Yield the words around each name or subject, with long names from abroad in its place."""
    faker, rng = Faker(LOCALES), random.Random(0)
    faker.seed_instance(1)

    def name() -> list[str]:
        local = faker[rng.choice(LOCALES)]
        particles = rng.choice(PARTICLES).split()
        return [*local.first_name().split(), *particles, *local.last_name().split()]

    for words, tags in zip(corpus.tokens, corpus.labels, strict=True):
        for i, (tag, after) in enumerate(pairwise(tags)):
            if tag == "PROPN" and after == "VERB":
                yield [*name(), *words[i + 1 : i + 1 + rng.randint(1, 3)], *name()]
                yield [words[i + 1].title(), *name(), ",", *name(), rng.choice(LINKS), *name()]


def _foreign_sentences(pipeline: Pipeline, treebanks: Path) -> Iterator[list[str]]:
    """Yield each sentence as its treebank cuts it, as English is cut, and in short pieces."""
    for name, part in TREEBANKS.items():
        for sentence in _read(treebanks, name, part)._sentences[:MAX_SENTENCES]:
            if len(sentence.words) < MIN_WORDS:
                continue
            yield sentence.words
            text = sentence.text or ""
            words = [word for cut in pipeline.segment(text).batch.to_lists() for word in cut]
            yield words
            if text and " " not in text and word_features(words[0])[1][0] >= FIRST_OTHER_SCRIPT:
                yield [text[:PIECE_WORDS]]  # without spaces, a short sentence is one token
            for start in range(0, len(words), PIECE_WORDS):
                piece = words[start : start + PIECE_WORDS]
                if sum(word.islower() for word in piece) >= MIN_WORDS:
                    yield list(map(_without_accents, piece)) if start % 2 else piece


def _without_accents(word: str) -> str:
    """Return the word as it is often typed, and as many languages would spell it."""
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _read(treebanks: Path, name: str, part: str) -> fasttag.Corpus:
    (path,) = (treebanks / f"UD_{name}").glob(f"*-ud-{part}.conllu")
    return fasttag.read_corpus(path)


def _credits() -> list[str]:
    treebanks = (catalogue.matching(name)[0] for name in TREEBANKS)
    credits = [f"UD {t.name} ({'; '.join(t.contributors)}): {t.licence}" for t in treebanks]
    code = "Lines of code: Python's standard library (Python Software Foundation), PSF-2.0"
    return [*credits, "Names and addresses: Faker (Daniele Faraglia), MIT", code]
