"""The taggers: their features, training problems, decoders and compiled predictor."""
