from fasttag._tagging.search.transitions import Transitions

class Lattice:
    def __init__(self, transitions: Transitions) -> None: ...
