from fasttag._learning.perceptron import Perceptron, Problem
from fasttag._tagging.training_data import TrainingData
from fasttag._tagging.weights import Weights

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
    def weights(self, averaged: bool, floor: float = 0) -> Weights: ...
