"""The language model's baseline: a trigram model with linear interpolation.

    p(w | u, v) = λ₃ c(u, v, w) / c(u, v) + λ₂ c(v, w) / c(v) + λ₁ c(w) / c()

The λ are fitted on held-out text by EM. Histories never seen have λ of their own, so that every
distribution sums to 1. With `bucketed`, so does each octave of c(u, v) and c(v): a stronger model.
"""

from collections import Counter

import numpy as np

END, UNKNOWN = "</s>", "<unk>"


class InterpolatedTrigram:
    def __init__(self, train, held_out, vocabulary, *, bucketed=False):
        self.vocabulary, self.bucketed = set(vocabulary) - {END}, bucketed
        self.ngrams, self.histories = Counter(), Counter()
        for trigram in self._trigrams(train):
            for start in range(3):
                self.ngrams[trigram[start:]] += 1
                self.histories[trigram[start:2]] += 1
        if not self.ngrams[UNKNOWN,]:
            raise ValueError("the training text has no unknown word to learn their rate from")
        estimates, buckets = self._estimates(self._trigrams(held_out))
        self.lambdas = {b: _fit_lambdas(estimates[buckets == b], b) for b in set(buckets.tolist())}

    def probabilities(self, trigrams):
        estimates, buckets = self._estimates(trigrams)
        lambdas = [self.lambdas.get(b, _even_lambdas(b)) for b in buckets.tolist()]
        return (estimates * lambdas).sum(axis=1)

    def perplexity(self, sentences):
        return float(np.exp(-np.log(self.probabilities(self._trigrams(sentences))).mean()))

    def _trigrams(self, sentences):
        for sentence in sentences:
            words = [END, END, *(w if w in self.vocabulary else UNKNOWN for w in sentence), END]
            yield from zip(words, words[1:], words[2:], strict=False)

    def _estimates(self, trigrams):
        """For each trigram, its three relative frequencies and its history's bucket."""
        trigrams = list(trigrams)
        counts = np.array([[self.ngrams[t[i:]] for i in range(3)] for t in trigrams])
        totals = np.array([[self.histories[t[i:2]] for i in range(3)] for t in trigrams])
        octaves = np.minimum(np.frexp(totals)[1], 10 if self.bucketed else 1)
        # A bucket is the octave of c(u, v) or, where that count is 0, minus the octave of c(v).
        buckets = np.where(octaves[:, 0] > 0, octaves[:, 0], -octaves[:, 1])
        return counts / np.maximum(totals, 1), buckets


def _even_lambdas(bucket):
    is_seen = np.array([bucket > 0, bucket != 0, True])
    return is_seen / is_seen.sum()


def _fit_lambdas(estimates, bucket):
    """EM, with one extra observation so that a small bucket gives no estimate a weight of 0."""
    lambdas = prior = _even_lambdas(bucket)
    for _ in range(200):
        shares = estimates * lambdas
        shares /= shares.sum(axis=1, keepdims=True)
        lambdas = (shares.sum(axis=0) + prior) / (len(estimates) + 1)
    return lambdas
