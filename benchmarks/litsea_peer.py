"""Train and load litsea, the peer that cuts and tags raw text."""

from collections.abc import Callable
from pathlib import Path

import fasttag
from benchmarks.bench import Bench
from benchmarks.text import spaces_after


def train_litsea(bench: Bench) -> Path:
    """Train litsea on EWT. Its corpus has `word/TAG` between tabs, and each space is a token."""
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
