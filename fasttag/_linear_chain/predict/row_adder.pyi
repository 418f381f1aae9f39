from fasttag._linear_chain.predict.weight_rows import WeightRows

class RowAdder:
    def __init__(self, weights: WeightRows) -> None: ...
