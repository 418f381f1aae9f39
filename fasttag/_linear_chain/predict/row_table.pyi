from fasttag._linear_chain.model.chain_model import ChainModel

class RowTable:
    def __init__(self, model: ChainModel, beam: float) -> None: ...
