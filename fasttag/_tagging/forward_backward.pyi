from fasttag._tagging.transitions import Transitions

class ForwardBackward:
    def __init__(self, transitions: Transitions) -> None: ...
