from fasttag._learning.perceptron import Perceptron, Problem
from fasttag._tagging.model.weight_matrix import WeightMatrix
from fasttag._tagging.train.training_data import TrainingData

class ChainProblem(Problem):
    learner: Perceptron
    def __init__(
        self,
        data: TrainingData,
        *,
        margin: float,
        dropout: float,
        beam: float,
        limit: int,
        seed: int,
        known_rate: float,
    ) -> None: ...
    def weights(self, averaged: bool, floor: float = 0) -> WeightMatrix: ...
