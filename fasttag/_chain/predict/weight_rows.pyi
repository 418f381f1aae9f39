from fasttag._chain.model.chain_model import ChainModel
from fasttag._sparse.arena import Arena

class WeightRows:
    def __init__(self, model: ChainModel, arena: Arena) -> None: ...
