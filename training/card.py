"""The English model's card: its data, credits, licences and figures."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import fasttag

# By the start of the file's name.
TEXTS = {
    "masc": "MASC (American National Corpus, Nancy Ide): commercial use included",
    "reviews": "Product reviews and comparative sentences (Bing Liu and colleagues): CC BY 4.0",
    "state-union": "State of the Union addresses: public domain",
    "wordnet-examples": "WordNet's examples (Princeton University): the WordNet licence",
}


def model_card(
    tagger: fasttag.PerceptronTagger, labelled: list[Path], test: Path
) -> dict[str, Any]:
    names = [path.name.partition(".")[0] for path in labelled]
    accuracy = {}
    for layer in tagger.layers_:
        gold = fasttag.read_corpus(test, layers=layer)
        accuracy[layer] = f"{tagger.score(gold.tokens, gold.labels, layer=layer):.2%}"
    return {
        "language": "English",
        "licence": "CC BY-SA 4.0",
        "treebank": "UD English-EWT (CC BY-SA 4.0), labelled by Silveira, Dozat, Manning, "
        "Schuster, Chi, Bauer, Connor, de Marneffe, Schneider, Bowman, Zhu and Galbraith",
        "model-labelled text": [TEXTS.get(name, name) for name in names],
        "teacher": "FacebookAI/roberta-base (MIT), fine-tuned on the treebank" if names else None,
        "lexicons": [
            "Word clusters and frequencies: spacy-lookups-data (Explosion), MIT",
            "Inflections: lemminflect (Brad Jascob), MIT, from the NIH's SPECIALIST Lexicon",
        ],
        "accuracy on EWT test, gold tokens": accuracy,
    }
