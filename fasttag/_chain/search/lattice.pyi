from fasttag._chain.search.transition_table import TransitionTable

class Lattice:
    def __init__(self, table: TransitionTable) -> None: ...
