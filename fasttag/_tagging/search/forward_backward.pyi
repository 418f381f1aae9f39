from fasttag._tagging.search.transitions import Transitions

class ForwardBackward:
    def __init__(self, transitions: Transitions) -> None: ...
