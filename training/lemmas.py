"""Build the English model's lemmatiser, and leave its other stages as they are.

python -m training.lemmas UD_English-EWT in.model -o out.model
"""

from __future__ import annotations

import argparse
from pathlib import Path

import fasttag
from fasttag._formats.conllu import read_conllu
from fasttag._pipeline.lemma_training import lemma_examples, with_lemmatiser
from fasttag._pipeline.pipeline import Pipeline
from training.lexicons import inflections


def with_english_lemmas(pipeline: Pipeline, treebank: Path) -> Pipeline:
    examples = lemma_examples(read_conllu(treebank / "en_ewt-ud-train.conllu"))
    return with_lemmatiser(pipeline, examples, inflections())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("treebank", type=Path, help="the folder UD_English-EWT")
    parser.add_argument("model", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    tagger = fasttag.load(args.model)
    tagger._adopt(with_english_lemmas(tagger._current(), args.treebank)).save(args.output)


if __name__ == "__main__":
    main()
