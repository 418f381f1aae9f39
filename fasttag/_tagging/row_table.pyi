from fasttag._tagging.model import ChainModel

class RowTable:
    def __init__(self, model: ChainModel) -> None: ...
