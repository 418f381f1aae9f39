"""Find the n best paths, from the scores δ that Viterbi leaves in the lattice.

A state's δ plus the score from there to the end is the best score of any path with that ending.
When a path is found, each predecessor that it did not take becomes a candidate in a heap. The best
candidate is the next path.
"""

from heapq import heappop, heappush, nsmallest

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fasttag._chain.search.lattice cimport LEAD, Lattice
from fasttag._chain.search.transitions cimport Transitions
from fasttag._sparse.interrupts cimport TOKEN_WORK, count_work


def best_paths(Lattice lattice not None, Py_ssize_t n):
    """Return at most n paths as (score, labels), the best first."""
    cdef Py_ssize_t t, last = lattice.length - 1
    if last < 0:
        return [(0.0, [])]
    cdef vector[int32_t] best = vector[int32_t](lattice.length)
    lattice.search(0, lattice.length, best.data())

    cdef const int64_t* starts = &lattice.starts[LEAD]
    cdef int state
    cdef double score, lowest = -INFINITY
    # A candidate: (−score, tie-break, position, state there, a path whose later labels it shares).
    heap, no_labels = [], [0] * lattice.length
    for state in range(count_states(lattice, last)):
        score = lattice.deltas[lattice.state_starts[last] + state]
        if score > lowest:
            heappush(heap, (-score, state, last, state, no_labels))
        count_work(&lattice.work, TOKEN_WORK)
    cdef Py_ssize_t n_pushed = count_states(lattice, last)
    paths = []
    while heap and len(paths) < n:
        cost, _, position, state, ending = heappop(heap)
        path = ending.copy()
        paths.append((-cost, path))
        for t in range(position, -1, -1):
            path[t] = lattice.labels[starts[t] + state % (starts[t + 1] - starts[t])]
            for source, loss in other_sources(lattice, t, state):
                if -cost - loss > lowest:
                    n_pushed += 1
                    heappush(heap, (cost + loss, n_pushed, t - 1, source, path))
            count_work(&lattice.work, 256 * TOKEN_WORK)
            if len(heap) > 4 * n:
                heap = nsmallest(n, heap)
                lowest = -heap[n - 1][0]
            state = lattice.sources[lattice.state_starts[t] + state]
    return paths


cdef int count_states(Lattice lattice, Py_ssize_t t):
    cdef const int64_t* starts = &lattice.starts[LEAD]
    cdef int n_before = starts[t] - starts[t - 1] if lattice.transitions.order == 2 else 1
    return n_before * (starts[t + 1] - starts[t])


cdef list other_sources(Lattice lattice, Py_ssize_t t, int state):
    """Return each predecessor of a state except the best, with the score that it would lose."""
    if t == 0:
        return []
    cdef Transitions transitions = lattice.transitions
    cdef const int64_t* starts = &lattice.starts[LEAD]
    cdef int source, n_b = starts[t] - starts[t - 1], n_y = starts[t + 1] - starts[t]
    cdef int32_t a, b, y = lattice.labels[starts[t] + state % n_y]
    cdef int32_t bigram_row, trigram_row
    cdef double score
    scores = {}
    cdef int first = state // n_y, step = n_b if transitions.order == 2 else 1
    for source in range(first, count_states(lattice, t - 1), step):
        a = lattice.labels[starts[t - 2] + source // n_b]
        b = lattice.labels[starts[t - 1] + source % n_b]
        bigram_row, trigram_row = transitions.bigram_row(b), transitions.trigram_row(a, b)
        score = lattice.deltas[lattice.state_starts[t - 1] + source]  # less any log Z
        score += lattice.table.row(bigram_row, &y, 1)[y]
        score += lattice.table.row(trigram_row, &y, 1)[y]
        scores[source] = score
    top = scores.pop(lattice.sources[lattice.state_starts[t] + state])
    return [(source, max(0.0, top - other)) for source, other in scores.items()]
