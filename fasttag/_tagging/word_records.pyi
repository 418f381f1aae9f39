from fasttag._tagging.row_table import RowTable

class WordRecords:
    def __init__(self, table: RowTable) -> None: ...
