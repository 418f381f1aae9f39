from fasttag._tagging.predict.weight_rows import WeightRows

class RowAdder:
    def __init__(self, weights: WeightRows) -> None: ...
