"""Retrieval: y is an ordered list of three results.

The queries are generated with a seed. A clear query has one meaning and an ambiguous one has
three. A user wants one meaning, and gains 1 / rank from the first useful result that has it.
Usage: python examples/retrieval.py
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from fasttag import StructuredPerceptron


@dataclass(frozen=True)
class Result:
    relevance: float
    """A search engine's noisy score."""
    terms: frozenset[int]
    # The truth, at which only the loss and the scoring may look:
    meaning: int
    share_of_users: float


def similarity(one, other):
    return len(one.terms & other.terms) / len(one.terms | other.terms)


def features(results, ranking):
    first, second, third = ranking
    return {
        "first's relevance": first.relevance,
        "second's relevance": second.relevance,
        "third's relevance": third.relevance,
        "first beats second": first.relevance > second.relevance,
        "second's novelty": 1 - similarity(second, first),
        "third's novelty": 1 - max(similarity(third, first), similarity(third, second)),
    }


def candidates(results):
    return permutations(results, 3)


def reciprocal_rank(ranking):
    """The mean gain of the query's users."""
    gains = {}
    for rank, result in enumerate(ranking, 1):
        if result.share_of_users:
            gains.setdefault(result.meaning, result.share_of_users / rank)
    return sum(gains.values())


def loss(best, ranking):
    return reciprocal_rank(best) - reciprocal_rank(ranking)


def by_relevance(results):
    return sorted(results, key=lambda result: -result.relevance)[:3]


def generate(n_queries, rng, shares):
    """Seven results a query. The engine favours useful results and popular meanings."""
    queries = []
    for _ in range(n_queries):
        results = []
        for meaning in rng.choice(len(shares), 7, p=shares):
            share = shares[meaning] * (rng.random() < 0.75)
            terms = frozenset(rng.choice(12, 8, replace=False) + 9 * meaning)  # topics overlap
            results.append(Result(share**0.5 + rng.normal(0, 0.2), terms, meaning, share))
        queries.append(results)
    return queries


def main(n_queries=200):
    rng = np.random.default_rng(0)
    kinds = {"clear": [1.0], "ambiguous": [0.5, 0.3, 0.2]}
    X = [query for shares in kinds.values() for query in generate(n_queries, rng, shares)]
    y = [max(candidates(query), key=reciprocal_rank) for query in X]

    model = StructuredPerceptron(
        features, candidates=candidates, loss=loss, average=True, shuffle=True
    )
    model.fit(X[::2], y[::2], X[1::2], y[1::2])

    scores = {}
    for kind, shares in kinds.items():
        X_test = generate(n_queries, rng, shares)
        rankers = {
            "relevance alone": map(by_relevance, X_test),
            "perceptron": model.predict(X_test),
        }
        for name, rankings in rankers.items():
            scores[kind, name] = np.mean(list(map(reciprocal_rank, rankings)))
            print(f"{kind:10} {name:16} reciprocal rank {scores[kind, name]:.3f}")
    return scores


if __name__ == "__main__":
    main()
