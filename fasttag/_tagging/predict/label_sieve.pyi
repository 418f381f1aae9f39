from fasttag._tagging.labels.label_tree import LabelTree

class LabelSieve:
    def __init__(self, tree: LabelTree) -> None: ...
