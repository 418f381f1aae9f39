from fasttag._linear_chain.labels.label_tree import LabelTree

class LabelSieve:
    def __init__(self, tree: LabelTree) -> None: ...
