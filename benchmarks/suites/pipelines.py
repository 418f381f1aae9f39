"""From raw English to tags, beside litsea and spaCy's en_core_web_sm."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import fasttag
from benchmarks.bench import LONG, SHORT, Bench
from benchmarks.report import Table, Target, at_least
from benchmarks.text import spaces_after

NOT_FOR_TAGS = ["parser", "senter", "attribute_ruler", "lemmatizer", "ner"]

TAG_TEXT, WHOLE_TEXT = "fasttag `tag_text`", "fasttag `tag_text`, all in one call"
LITSEA, COMPONENT = "litsea", "spaCy's tokenizer and the fasttag component"
TOKENIZER, PIPELINE = "spaCy's tokenizer alone", "spaCy's tokenizer, tok2vec and tagger"
COLUMNS = {
    "Pipeline": "",
    "Tokens/s, first 10,000": ",.0f",
    "Tokens/s, a million": ",.0f",
    "× litsea": ".2f",
}
NOTE = (
    "The text is joined into paragraphs of five sentences: one for each call, or a stream for "
    "`nlp.pipe`. No result is kept, and every rate counts the text file's tokens. litsea is "
    "trained on EWT for ten epochs with its fast features, and finds no sentences."
)


def run(bench: Bench) -> Iterator[Table | Target]:
    loaders = {
        TAG_TEXT: load_fasttag,
        WHOLE_TEXT: load_fasttag_for_one_call,
        LITSEA: partial(load_litsea, train_litsea(bench)),
        **{name: partial(load_spacy, name) for name in (COMPONENT, TOKENIZER, PIPELINE)},
    }
    short, rate = bench.raw_text_rates(loaders, SHORT), bench.raw_text_rates(loaders, LONG)
    rows = [[name, short[name], rate[name], rate[name] / rate[LITSEA]] for name in rate]
    yield Table("Raw text", COLUMNS, rows, NOTE)
    for goal, ours, peer in [
        (100, TAG_TEXT, PIPELINE),
        (10, COMPONENT, PIPELINE),
    ]:
        yield at_least(goal, f"{ours} ÷ {peer}", rate[ours] / rate[peer])


def train_litsea(bench: Bench) -> Path:
    """Its corpus has a sentence a line, of `word/TAG` between tabs, and each space is a token."""
    from litsea import Extractor, TwoStageTrainer

    if (model := bench.work / "litsea.model").exists():
        return model
    lines = []
    for sentence in fasttag.read_corpus(bench.files("English")["train"])._sentences:
        triples = zip(sentence.words, sentence.tags("upos"), spaces_after(sentence), strict=True)
        tokens = (f"{word}/{tag}" + "\t " * is_spaced for word, tag, is_spaced in triples)
        lines.append("\t".join(tokens).rstrip() + "\n")
    corpus, features = bench.work / "litsea.tsv", bench.work / "litsea"
    corpus.write_text("".join(lines), encoding="utf-8")
    Extractor("english").extract_two_stage(corpus, features, tsv=True)
    TwoStageTrainer(10, features).train(model)
    return model


def load_litsea(model: Path) -> Callable[[list[str]], int]:
    from litsea import Segmenter

    tag = Segmenter.open("english", model).segment_with_pos
    return lambda paragraphs: sum(map(len, map(tag, paragraphs)))


def load_fasttag_for_one_call() -> Callable[[list[str]], int]:
    tagger = fasttag.load_bundled("en")
    return lambda paragraphs: len(tagger.tag_text("\n\n".join(paragraphs)))


def load_fasttag() -> Callable[[list[str]], int]:
    tagger = fasttag.load_bundled("en")
    return lambda paragraphs: sum(map(len, map(tagger.tag_text, paragraphs)))


def load_spacy(pipeline: str) -> Callable[[list[str]], int]:
    import spacy

    if pipeline == PIPELINE:
        nlp = spacy.load("en_core_web_sm", exclude=NOT_FOR_TAGS)
    else:
        nlp = spacy.blank("en")
    if pipeline == COMPONENT:
        import fasttag.integrations.spacy  # noqa: F401 (registers it, even if not installed)

        nlp.add_pipe("fasttag")
    nlp("Load.")
    return lambda paragraphs: sum(map(len, nlp.pipe(paragraphs)))
