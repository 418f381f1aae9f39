from fasttag._sparse.key_index import KeyIndex
from fasttag._sparse.name_index import NameIndex

def index_by_hash(names: NameIndex) -> KeyIndex: ...
