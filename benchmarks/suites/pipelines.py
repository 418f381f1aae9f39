"""From raw English to tags, beside spaCy's en_core_web_sm."""

from collections.abc import Callable, Iterator
from functools import partial

import fasttag
from benchmarks.bench import Bench
from benchmarks.report import Table, Target, at_least
from benchmarks.text import as_paragraphs

N_PIPELINE_TOKENS = 40_000
NOT_FOR_TAGS = ["parser", "senter", "attribute_ruler", "lemmatizer", "ner"]

TAG_TEXT, COMPONENT = "fasttag `tag_text`", "spaCy's tokenizer and the fasttag component"
TOKENIZER, PIPELINE = "spaCy's tokenizer alone", "spaCy's tokenizer, tok2vec and tagger"
COLUMNS = {"Pipeline": "", "Tokens/s": ",.0f", "× spaCy's tagger": ".1f", "Load s": ".2f"}
NOTE = (
    "The text is joined into paragraphs of five sentences: one for each call of `tag_text`, or a "
    "stream for `nlp.pipe`. No result is kept, and every rate counts the text file's tokens. "
    f"spaCy's tagger is timed on the first {N_PIPELINE_TOKENS:,}."
)


def run(bench: Bench) -> Iterator[Table | Target]:
    first_pass = partial(bench.first_pass, prepare=as_paragraphs)
    figures = bench.race(
        {
            TAG_TEXT: first_pass(load_fasttag),
            COMPONENT: first_pass(partial(load_spacy, COMPONENT)),
            TOKENIZER: first_pass(partial(load_spacy, TOKENIZER)),
            PIPELINE: first_pass(partial(load_spacy, PIPELINE), N_PIPELINE_TOKENS),
        }
    )
    rate = {name: its["rate"] for name, its in figures.items()}
    rows = [[name, rate[name], rate[name] / rate[PIPELINE], figures[name]["load"]] for name in rate]
    yield Table("Raw text", COLUMNS, rows, NOTE)
    yield at_least(100, f"{TAG_TEXT} ÷ {PIPELINE}", rate[TAG_TEXT] / rate[PIPELINE])
    yield at_least(5, f"{TAG_TEXT} ÷ {TOKENIZER}", rate[TAG_TEXT] / rate[TOKENIZER])
    yield at_least(10, f"{COMPONENT} ÷ {PIPELINE}", rate[COMPONENT] / rate[PIPELINE])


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
