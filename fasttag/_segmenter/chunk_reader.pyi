from fasttag._sparse.name_index import NameIndex

class ChunkReader:
    def __init__(self, endings: NameIndex, unspaced_kinds: str) -> None: ...
