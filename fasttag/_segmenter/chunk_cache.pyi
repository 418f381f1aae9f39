from fasttag._sparse.name_index import NameIndex

class HashedNames:
    def __init__(self, names: NameIndex) -> None: ...
