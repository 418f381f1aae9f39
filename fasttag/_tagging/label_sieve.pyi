from fasttag._tagging.label_tree import LabelTree

class LabelSieve:
    def __init__(self, tree: LabelTree) -> None: ...
