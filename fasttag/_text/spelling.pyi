from fasttag._sparse.name_index import NameIndex

class Spelling:
    def __init__(self, endings: NameIndex, unspaced_kinds: str) -> None: ...
