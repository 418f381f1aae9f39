from fasttag._tagging.predict.row_table import RowTable

class WordRecords:
    def __init__(self, table: RowTable) -> None: ...
