from fasttag._batches.batch import TokenBatch
from fasttag._formats.model_file import Sections
from fasttag._lemmas.lemma_model import LemmaModel
from fasttag._stages.annotator import Annotator
from fasttag._words.vocab import Vocab

class LemmaAnnotator(Annotator):
    def __init__(
        self, model: LemmaModel, reads: tuple[str, ...], vocab: Vocab, ready: Sections | None = None
    ) -> None: ...
    def ready_section(self, words: TokenBatch) -> Sections: ...
