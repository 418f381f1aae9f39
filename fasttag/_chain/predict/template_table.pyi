from fasttag._chain.model.chain_model import ChainModel

class TemplateTable:
    has_classes: bool
    def __init__(self, model: ChainModel) -> None: ...
