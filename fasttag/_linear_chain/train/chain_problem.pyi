from fasttag._learning.perceptron import Problem
from fasttag._linear_chain.train.paged_weights import PagedWeights
from fasttag._linear_chain.train.training_data import TrainingData

class ChainProblem(Problem):
    weights: PagedWeights
    widening: float
    def __init__(
        self,
        data: TrainingData,
        *,
        margin: float,
        dropout: float,
        beam: float,
        limit: int,
        max_rescue_rate: float,
        history_rate: float,
        seed: int,
        known_rate: float,
    ) -> None: ...
