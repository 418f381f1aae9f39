from fasttag._linear_chain.search.transition_table import TransitionTable

class Lattice:
    def __init__(self, table: TransitionTable) -> None: ...
