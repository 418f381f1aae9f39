from fasttag._tagging.predict.row_table import RowTable

class RowAdder:
    def __init__(self, table: RowTable) -> None: ...
