"""What the subcommands need in order to open a model and choose its layers."""

from fasttag._languages.opening import open_tagger as open_tagger
from fasttag._languages.opening import open_word_tagger as open_word_tagger
from fasttag._taggers.interface import Pipeline
from fasttag._taggers.layer_matching import match_layers as match_layers


def require_segmenter(pipeline: Pipeline, advice: str) -> None:
    if pipeline.segmenter is None:
        raise ValueError(f"this model has no segmenter, so it needs tokens, not raw text: {advice}")
