from fasttag._chain.model.chain_model import ChainModel

class TemplateTable:
    def __init__(self, model: ChainModel) -> None: ...
