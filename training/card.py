"""The English model's card: its data, credits, licences and figures."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import fasttag
from training.texts import TEXTS


def model_card(tagger: fasttag.PerceptronTagger, test: Path) -> dict[str, Any]:
    accuracy = {}
    for layer in (*tagger.layers_, "feats", "lemma"):
        gold = fasttag.read_corpus(test, layers=layer)
        accuracy[layer] = f"{tagger.score(gold.tokens, gold.labels, layer=layer):.2%}"
    return {
        "language": "English",
        "licence": "CC BY-SA 4.0",
        "treebank": "UD English-EWT (CC BY-SA 4.0), labelled by Silveira, Dozat, Manning, "
        "Schuster, Chi, Bauer, Connor, de Marneffe, Schneider, Bowman, Zhu and Galbraith",
        "model-labelled text": [text.credit for text in TEXTS],
        "teacher": "FacebookAI/roberta-base (MIT), fine-tuned on the treebank",
        "lexicons": [
            "Word clusters and frequencies: spacy-lookups-data (Explosion), MIT",
            "Inflections: lemminflect (Brad Jascob), MIT, from the NIH's SPECIALIST Lexicon",
        ],
        "accuracy on EWT test, gold tokens": accuracy,
    }
