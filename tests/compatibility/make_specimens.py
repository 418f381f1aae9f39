"""Add to format-1/ each model below that it lacks, with its answers.

A file that is there stands for the models that users have saved, so it is never made again.
"""

import json
import random
import tempfile
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import specimens

import fasttag
from fasttag import Template
from fasttag._chain.attributes import Attributes
from fasttag._chain.extraction import OTHER, TagTrigrams
from fasttag._chain.model import TrainingLog
from fasttag._pipeline.names.model import NameLists, NameModel
from fasttag._pipeline.names.stage import NameStage
from fasttag._pipeline.value_stage import ValueStage
from fasttag._text.batch import TokenBatch
from fasttag._text.english.gates import EnglishRules
from fasttag._text.english.rules import N_FEATURES, word_features
from fasttag._text.segmenter.outlines import known_words
from fasttag._text.segmenter.training import train_model
from fasttag._text.segmenter.word_lists import WordClasses

# Nouns and verbs share their spellings, so that context has to count.
STEMS = ["duck", "guard", "bark", "train", "paint"]
LAYERS = ("upos", "xpos", "feats")
AGES = {"old": "late", "young": "early", "Ada": "early"}


def rows(rng):
    """A sentence as (word, UPOS, XPOS, features), with n't and the fused form du."""
    noun, verb, thing = rng.choices(STEMS, k=3)
    the, adjective = ("The", "DET", "DT", "_"), rng.choice(["old", "green", "well-fed", "17"])
    name, negation = (rng.choice(["Ada", "Chloé"]), "PROPN", "NNP", "_"), ("n't", "PART", "RB", "_")
    subjects = [
        [the, (noun + "s", "NOUN", "NNS", "Number=Plur"), (verb, "VERB", "VBP", "Number=Plur")],
        [name, ("does", "AUX", "VBZ", "Number=Sing|Person=3"), negation, (verb, "VERB", "VB", "_")],
        [name, (verb + "s", "VERB", "VBZ", "Number=Sing|Person=3")],
    ]
    objects = [
        [("de", "ADP", "IN", "_"), ("le", "DET", "DT", "_"), (thing, "NOUN", "NN", "Number=Sing")],
        [(adjective, "ADJ", "JJ", "_"), (thing + "s", "NOUN", "NNS", "Number=Plur")],
        [],
    ]
    return [*rng.choice(subjects), *rng.choice(objects), (rng.choice(".!"), "PUNCT", ".", "_")]


def treebank_text(n_sentences, seed):
    rng, lines = random.Random(seed), []
    for index in range(n_sentences):
        sentence = rows(rng)
        lines += ["# newpar"] * (index % 4 == 0) + [f"# sent_id = {index}"]
        for number, (word, *tags) in enumerate(sentence, 1):
            lines += [f"{number}-{number + 1}\tdu" + "\t_" * 8] * (word == "de")
            misc = "SpaceAfter=No" if word == "does" or number == len(sentence) - 1 else "_"
            lines.append("\t".join([str(number), word, "_", *tags, "_", "_", "_", misc]))
        lines.append("")
    return "\n".join(lines) + "\n"


def treebank(layers, seed=0):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "toy.conllu")
        path.write_text(treebank_text(24, seed), encoding="utf-8")
        return fasttag.read_corpus(path, layers=layers)


def perceptron_tagger():
    """Every built-in attribute, three layers, a lexicon, a function, a dev set and a segmenter."""
    train, dev = treebank(LAYERS), treebank(LAYERS, seed=1)
    tagger = fasttag.PerceptronTagger(
        layers=LAYERS,
        lexicons={"age": AGES},
        functions={"doubled": specimens.has_double_letter},
        max_iter=5,
    )
    return tagger.fit(train.tokens, train.labels, dev.tokens, dev.labels).fit_segmenter(train)


def loglinear_tagger():
    """Its own templates, weights of one byte, and a segmenter."""
    train = treebank("upos")
    templates = [
        Template(),
        Template(("suffix2", 0)),
        Template(("age", -1), ("lower", 0)),
        Template(("casing", 0), ("shape", 8), ("ambiguity", 1)),
    ]
    tagger = fasttag.LogLinearTagger(templates=templates, lexicons={"age": AGES}, max_features=90)
    return tagger.fit(train.tokens, train.labels).fit_segmenter(train)


def with_lemmas_and_trees(text):
    """A lemma loses its last s, and a determiner or an adjective depends on the next word."""
    lines = [line.split("\t") for line in text.split("\n")]
    for row in (row for row in lines if row[0].isdigit()):
        relation = {"DET": "det", "ADJ": "amod"}.get(row[3])
        row[2] = row[1].removesuffix("s")
        row[6:8] = (str(int(row[0]) + 1), relation) if relation else ("0", "root")
    return "\n".join(map("\t".join, lines))


def staged_tagger():
    """Each kind of stage, the nearest word of a class, English rules, exceptions and a card."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "toy.conllu")
        path.write_text(with_lemmas_and_trees(treebank_text(24, 0)), encoding="utf-8")
        train, phrases = (fasttag.read_corpus(path, layers=layer) for layer in ("upos", "np"))
    templates = [Template(("lower", 0)), Template(("suffix1", 0), ("nearest:age", -3))]
    tagger = fasttag.PerceptronTagger(layers="upos", templates=templates, lexicons={"age": AGES})
    tagger.fit(train.tokens, train.labels).fit_lemmas(train)
    names = [["B-PER" if tag == "PROPN" else "O" for tag in tags] for tags in train.labels]
    for layer, y in [("np", phrases.labels), ("ner", names)]:
        own = [Template(("upos", offset)) for offset in (-1, 0, 1)]
        tagger.fit_layer(layer, train.tokens, y, templates=own)
    classes = WordClasses.of({"title": ["mr"], "starter": ["the"], "unit": ["kg"]})
    segmenter = train_model(train._sentences, 0, lexicon=STEMS, classes=classes)
    tagger._adopt(replace(tagger._current(), segmenter=segmenter, card={"licence": "MIT"}))
    return tagger.add_exceptions(words=["well-fed"], abbreviations=["bark."], lemmas={"42": "n"})


def english_tagger():
    """The English model's section, with a test that takes a word like ZEBRAS for foreign."""
    train = treebank("upos")
    tagger = fasttag.PerceptronTagger(layers="upos", lexicons={"age": AGES})
    tagger.fit([*train.tokens, ["zut"]], [*train.labels, ["X"]])
    pipeline = tagger._current()
    listed = np.zeros((len(pipeline.first.model.features.attributes.lexicon_words), 2), np.int8)
    weights = np.zeros(N_FEATURES, np.int16)
    weights[word_features("ZEBRAS")[1][0]] = 9
    test = {"feature_set": "foreign@1", "threshold": 5, "listed": listed, "weights": weights}
    rules = EnglishRules.from_section(
        {"layers": ["upos"], "language_test": test},
        pipeline.first.model.features.attributes.lexicon_words,
    )
    return tagger._adopt(replace(pipeline, english=rules))


def ready_tagger():
    """Ready words, for a segmenter and each kind of stage, and narrow candidates."""
    tagger = staged_tagger()
    pipeline = tagger._current()
    model = pipeline.first.model
    model = replace(model, decoding=replace(model.decoding, candidate_beam=2))
    pipeline = replace(pipeline, first=replace(pipeline.first, model=model))
    words = [".", ",", *dict.fromkeys(filter(str.isalpha, chain(*treebank("upos").tokens)))]
    usual = pipeline.predict([words], list(range(len(tagger.classes_))))[0]
    labels = {word: [label, 0][: 1 + (label > 0)] for word, label in zip(words, usual, strict=True)}
    opened = replace(pipeline, later=tuple(stage.opened() for stage in pipeline.later))
    return tagger._adopt(opened.with_ready_words(labels))


def trigram_tagger():
    """Tag trigrams, by which any proper noun with a capital is a name."""
    tagger = staged_tagger()
    stage = tagger._current().require_tagger("ner", "trigrams")
    labels = np.zeros((3, 3, 3), np.uint8)
    labels[:, 2] = 1 + stage.model.labels.tags("ner").index("B-PER")
    model = replace(stage.model, trigrams=TagTrigrams({("PROPN",): (OTHER, 2)}, labels))
    return tagger._adopt(tagger._current().with_stage(replace(stage, model=model)))


def leads_tagger():
    """Leads for each label, and outlines for the words that are not ready."""
    tagger = staged_tagger()
    pipeline, classes = tagger._current(), WordClasses.of({"title": ["mr"], "starter": ["the"]})
    leads = np.arange(2 * len(tagger.classes_), dtype=np.int32).reshape(2, -1) * 100
    first = replace(pipeline.first, model=replace(pipeline.first.model, leads=leads))
    model = train_model(treebank("upos")._sentences, 0, classes=classes)
    pipeline = replace(pipeline, first=first, later=(), segmenter=replace(model, fusions={}))
    words = [".", ",", "'s", "(", ")", *known_words(model)]
    return tagger._adopt(pipeline.with_ready_words({word: [0] for word in words}))


def names_tagger():
    """Names as wholes, with lists and free candidates; values; and terms."""
    people = [["Ada", "Vale"], ["Ada"], ["Bank", "of", "Ghana"]]
    X = [[*name, "watches", "the", "ducks", "."] for name in people]
    tagger = fasttag.PerceptronTagger(layers="xpos", templates=[Template(("lower", 0))])
    tagger.fit(X, [["NNP"] * len(name) + ["VBZ", "DT", "NNS", "."] for name in people])
    lexicons = {f"name_{x}": {"ada": "1", "the": "-2"} for x in ("kind", "cluster", "capitals")}
    attributes = Attributes.start(["shape", *lexicons], lexicons, {}, ())
    model = NameModel(
        types=("ORG", "PER"),
        attributes=attributes,
        distances=dict.fromkeys(attributes.tables, 2),
        templates=[
            "lists[span]",
            "lower[span]",
            "shape[span] & xpos[+1]",
            "kind[head] & lower[-1]",
        ],
        n_early=1,
        free_templates=["lower[span]", "suffix3[last] & length[span]"],
        lists=NameLists.of({"firms": TokenBatch(people[2:])}),
        word_rows={
            x: np.zeros((attributes.n_values(x), 8, 2), np.int16) for x in attributes.tables
        },
        span_keys=np.zeros(0, np.uint32),
        span_rows=np.zeros((0, 2), np.int16),
        scale=0.02,
        free_bias=-0.5,
    )
    stage = NameStage(model, TrainingLog(0, 0, 0, True, {}))
    tagger._adopt(tagger._current().with_stage(stage).with_stage(ValueStage()))
    names = [["B-PER", "I-PER"], ["B-PER"], ["B-ORG", "I-ORG", "I-ORG"]]
    tagger.partial_fit(X, [[*name, "O", "O", "B-BIRD", "O"] for name in names], layer="ner")
    return tagger.add_terms({"JOB": ["CAFÉ guard"]}, ignore_case=True).add_terms({"PET": ["ducks"]})


def crf_tagger():
    """Its own features, integer tags and forbidden transitions."""
    train = treebank("upos")
    y = [[len(tag) for tag in tags] for tags in train.labels]
    tagger = fasttag.CRFTagger(l1=0.05, forbidden_transitions=[(5, 3), (None, 4)])
    return tagger.fit(map(specimens.token_features, train.tokens), y)


PHRASES = ["old ducks", "green train", "green ducks", "old paint", "a guard", "a café"]
KINDS = ["animal", "thing"] * 3


def loglinear_model():
    model = fasttag.LogLinearModel(specimens.phrase_features, l2=[0.1, 1], cv=3)
    return model.fit(PHRASES, KINDS)


def structured_perceptron():
    functions = {"features": specimens.phrase_features, "candidates": specimens.kinds_of}
    model = fasttag.StructuredPerceptron(**functions, average=True)
    return model.fit(PHRASES, KINDS, PHRASES, KINDS)


def language_model():
    """Every template."""
    train = treebank("upos")
    tags = dict(zip(sum(train.tokens, []), sum(train.labels, []), strict=True))  # noqa: RUF017
    model = fasttag.LogLinearLanguageModel(context="document", tagger=tags)
    return model.fit([train.tokens[start : start + 3] for start in range(0, len(train), 3)])


RECIPES = [
    perceptron_tagger,
    loglinear_tagger,
    staged_tagger,
    english_tagger,
    ready_tagger,
    trigram_tagger,
    leads_tagger,
    names_tagger,
    crf_tagger,
    loglinear_model,
    structured_perceptron,
    language_model,
]

if __name__ == "__main__":
    for recipe in RECIPES:
        path = specimens.FOLDER / f"{recipe.__name__}.model"
        if not path.exists():
            model = recipe()
            model.save(path)
            lines = [
                f"{json.dumps(k)}: {json.dumps(v)}" for k, v in specimens.answers(model).items()
            ]
            path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
            print(f"Wrote {path}")
