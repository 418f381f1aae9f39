from fasttag._sparse.arena import Arena
from fasttag._tagging.model.chain_model import ChainModel

class WeightRows:
    def __init__(self, model: ChainModel, arena: Arena) -> None: ...
