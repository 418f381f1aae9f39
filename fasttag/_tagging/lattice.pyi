from fasttag._tagging.transitions import Transitions

class Lattice:
    def __init__(self, transitions: Transitions) -> None: ...
