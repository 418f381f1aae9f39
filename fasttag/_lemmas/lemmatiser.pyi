from fasttag._lemmas.lemma_model import LemmaModel

class Lemmatiser:
    def __init__(self, model: LemmaModel) -> None: ...
