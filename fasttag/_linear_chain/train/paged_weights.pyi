from fasttag._learning.perceptron import Perceptron
from fasttag._linear_chain.labels.label_tree import LabelTree
from fasttag._linear_chain.model.weight_matrix import WeightMatrix

class PagedWeights:
    learner: Perceptron
    def __init__(self, tree: LabelTree, start: WeightMatrix) -> None: ...
    def averaged(self, floor: float = 0) -> WeightMatrix: ...
