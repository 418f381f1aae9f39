"""A later stage as a model file holds it, and the kinds of stage that a file may name."""

from __future__ import annotations

import zlib
from importlib import import_module
from typing import Any

import numpy as np

from fasttag._core.model_file import (
    ModelFile,
    Sections,
    as_model_error,
    get_array,
    model_bytes,
    require,
    require_known,
)
from fasttag._core.threads import built_once
from fasttag._pipeline.stages import Stage
from fasttag._text.batch import layer_names

# By name, so that a stage's code too is loaded only when it is needed.
KINDS = {
    "tagger": "fasttag._pipeline.stages:TaggerStage",
    "phrase-tagger": "fasttag._pipeline.stages:PhraseStage",
    "lemmatiser": "fasttag._pipeline.lemma_stage:LemmaStage",
    "names": "fasttag._pipeline.names.stage:NameStage",
    "values": "fasttag._pipeline.value_stage:ValueStage",
    "terms": "fasttag._pipeline.term_stage:TermStage",
}


class StoredStage(Stage):
    """A later stage in a model file, which is opened when its layer is first asked for."""

    def __init__(self, section: Sections) -> None:
        self.reads = layer_names(section["reads"]) if section["reads"] else ()
        self.layers = layer_names(section["layers"])
        self.section = section
        if "sections" not in section:
            self.section = section | {"packed": get_array(section, "packed", np.uint8)}

    def tag_set(self, layer: str) -> list[Any] | None:
        return self._stage.tag_set(layer)

    def opened(self) -> Stage:
        return self._stage

    @built_once
    def _stage(self) -> Stage:
        name = f"the model's stage for {', '.join(self.layers)}"
        kind, sections = self._unpacked(name)
        with as_model_error(name):
            require_known(kind in KINDS, f"a stage of the kind {kind!r}")
            module, _, class_name = KINDS[kind].partition(":")
            stage_class = getattr(import_module(module), class_name)
            stage = stage_class.from_sections(sections, self.reads, self.layers)
            require((stage.reads, stage.layers) == (self.reads, self.layers), "its layers differ")
        return stage

    def _unpacked(self, name: str) -> tuple[str, Sections]:
        with as_model_error(name):
            if "sections" in self.section:
                return self.section["kind"], self.section["sections"]
            packed, unpacker = self.section["packed"].tobytes(), zlib.decompressobj()
            limit = _most_unpacked_bytes(len(packed))
            data = unpacker.decompress(packed, limit)
            require(len(data) < limit, f"it unpacks to more than its limit of {limit >> 20} MB")
        file = ModelFile(data, name)
        return file.kind, file.sections


def stage_section(stage: Stage, *, is_packed: bool) -> Sections:
    """Return a stage with its sections as they are, or packed as a compressed model file."""
    if isinstance(stage, StoredStage):
        return stage.section
    require(stage.kind in KINDS, f"add {stage.kind!r} to KINDS, or it will not open")
    section = {"reads": list(stage.reads), "layers": list(stage.layers)}
    if not is_packed:
        return section | {"kind": stage.kind, "sections": stage.to_sections()}
    data = model_bytes(stage.kind, stage.to_sections())
    packed = zlib.compress(data)
    if len(data) >= _most_unpacked_bytes(len(packed)):  # so that whatever is saved will open
        packed = zlib.compress(data, level=0)
    return section | {"packed": np.frombuffer(packed, np.uint8)}


def _most_unpacked_bytes(n_packed: int) -> int:
    """Return the limit on a stage's size. Real stages unpack to two or three times theirs."""
    return max(64 << 20, 50 * n_packed)
